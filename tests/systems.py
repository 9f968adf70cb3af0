"""What the sandbox can do on the system that runs the tests."""

import subprocess
import sys
from functools import cache

import pytest

from gridlab.sandbox import landlock


@cache
def has_seccomp():
    """A filter cannot be taken off again, so another process tries."""
    trial = "from gridlab.sandbox import seccomp; raise SystemExit(seccomp.install() is None)"
    return sys.platform == "linux" and not subprocess.run([sys.executable, "-c", trial]).returncode


def protects_files():
    return landlock.version() >= landlock.GUARDS_FILES_FROM and has_seccomp()


needs_whole_sandbox = pytest.mark.skipif(
    bool(landlock.missing_protections()) or not has_seccomp(), reason="this system lacks Landlock or seccomp"
)
