"""Packages from pip and npm, fetched once into the user's cache folder."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from gridlab.errors import GridlabError


def wheels(pins: Sequence[str], python: str) -> list[Path]:
    """Just these pure wheels. Their dependencies are left out, since pip would choose those for this machine."""
    options = ["--no-deps", "--only-binary", ":all:", "--platform", "any", "--python-version", python]
    command = ["-m", "pip", "download", "--quiet", "--disable-pip-version-check", *options, *pins]
    return _fetched("pip", sys.executable, command)


def npm_package(pin: str) -> Path:
    """The package's .tgz file."""
    [archive] = _fetched("npm", "npm", ["pack", "--ignore-scripts", "--loglevel=error", pin])
    return archive


def _fetched(tool: str, program: str, arguments: list[str]) -> list[Path]:
    """The files that a command leaves in its working folder."""
    folder = user_cache_path("gridlab") / f"{tool}-{hashlib.sha256(' '.join(arguments).encode()).hexdigest()[:16]}"
    if not any(folder.glob("*")):
        if not (found := shutil.which(program)):
            raise GridlabError(
                f"The first build of a site needs {tool}, which is not on PATH. "
                "Install Node.js, which brings it, then try again."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as draft:
            done = subprocess.run([found, *arguments], cwd=draft, capture_output=True, text=True, errors="replace")
            if done.returncode:
                said = "\n".join(done.stderr.strip().splitlines()[-4:])
                raise GridlabError(
                    f"{tool} could not fetch the browser's Python. Check the network and {tool}'s own settings, "
                    f"then try again. It said:\n{said}"
                )
            if not any(folder.glob("*")):  # Another build may have been quicker.
                folder.rmdir()
                Path(draft).rename(folder)
    return sorted(folder.iterdir())
