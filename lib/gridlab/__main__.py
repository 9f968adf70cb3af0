"""`python -m gridlab`."""

import sys

from gridlab.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
