"""The courses in fixtures/, which releases wrote. Never make one again: add another when a stored format changes."""

import zipfile
from pathlib import Path

KEPT = Path(".gridlab/before-upgrade")


def unpack(name, folder):
    with zipfile.ZipFile(Path(__file__).parent / "fixtures" / f"{name}.zip") as archive:
        archive.extractall(folder)
    return folder
