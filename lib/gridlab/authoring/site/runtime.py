"""The browser's Python: Pyodide, the wheels that the site carries, and the lock file that lists them."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_PYTHON_VERSION, PYODIDE_VERSION
from platformdirs import user_cache_path

import labkit
from gridlab.authoring.site.bytecode import compiled
from gridlab.disk import list_files
from gridlab.errors import GridlabError
from gridlab.render.zips import zipped

FOLDER = "pyodide"
_PYODIDE = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
# These come in the versions of Pyodide's own distribution, so that whatever loads from there fits them.
_AS_IN_PYODIDE = [
    *("asttokens", "decorator", "executing", "ipython", "matplotlib-inline", "micropip"),
    *("pure-eval", "pygments", "stack-data", "traitlets"),
]
_PINNED = ["comm==0.2.3", "ipython-pygments-lexers==1.1.1", "ipywidgets==8.1.9"]
_KERNEL = ["ipykernel", "piplite", "pyodide_kernel"]


def runtime(kernel_extension: Path, per_lab: Mapping[str, bytes]) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files of FOLDER, and the kernel's settings. `per_lab` holds each lab's own part of labkit, as lab/name."""
    with tarfile.open(npm_package(f"pyodide@{PYODIDE_VERSION}")) as archive:
        pyodide = {Path(entry.name).name: file.read() for entry in archive if (file := archive.extractfile(entry))}
    lock = json.loads(pyodide["pyodide-lock.json"])
    pins = [f"{name}=={lock['packages'][name]['version']}" for name in _AS_IN_PYODIDE] + _PINNED
    paths = wheels(pins, PYODIDE_PYTHON_VERSION)
    paths += [path for name in _KERNEL for path in kernel_extension.glob(f"static/pypi/{name}-*.whl")]
    carried = {path.name: path.read_bytes() for path in paths}
    carried |= _wheel("jedi", {})  # The kernel insists on this name, but works without its 1.5 MB.
    carried |= _wheel("labkit", _our_files(per_lab))
    scripts = {"load.mjs": asset("load.js"), "compile.mjs": asset("compile.mjs")}
    pyodide["python_stdlib.zip"], bytecode = compiled(pyodide | carried | scripts)
    carried |= _wheel("gridlab_bytecode", bytecode)

    for package in lock["packages"].values():
        package["file_name"] = f"{PYODIDE_CDN_URL}/{package['file_name']}"
    entries = [_lock_entry(name, content) for name, content in carried.items()]
    lock["packages"] |= {entry["name"]: entry for entry in entries}
    options = {
        "packages": [entry["name"] for entry in entries],
        "env": {"PYTHONSTARTUP": f"/lib/python{PYODIDE_PYTHON_VERSION}/site-packages/gridlab_site/start.py"},
    }
    made = {"pyodide-lock.json": json.dumps(lock).encode(), "load.js": asset("load.js")}
    settings = {"pyodideUrl": f"./{FOLDER}/load.js", "loadPyodideOptions": options}
    return {name: pyodide[name] for name in _PYODIDE} | carried | made, settings


def asset(name: str) -> bytes:
    return (files("gridlab.authoring.site") / "assets" / name).read_bytes()


def _our_files(per_lab: Mapping[str, bytes]) -> dict[str, bytes]:
    found = list_files(Path(labkit.__file__).parent, ["__pycache__", "py.typed"])
    return {
        **{f"labkit/{name}": path.read_bytes() for name, path in found},
        **{f"gridlab_site/labs/{name}": content for name, content in per_lab.items()},
        "gridlab_site/__init__.py": asset("kernel.py"),
        "gridlab_site/start.py": b"__import__('gridlab_site').start(get_ipython())\n",
    }


def _wheel(name: str, contents: Mapping[str, bytes]) -> dict[str, bytes]:
    about = {
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n".encode(),
        f"{name}-1.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return {f"{name}-1-py3-none-any.whl": zipped({**contents, **about})}


def _lock_entry(file_name: str, content: bytes) -> dict[str, Any]:
    name, version = file_name.split("-")[:2]
    checksum = hashlib.sha256(content).hexdigest()
    return {
        "name": name.replace("_", "-").lower(),
        "version": version,
        "file_name": f"{file_name}?{checksum[:12]}.whl",  # Gets past caches. Pyodide goes by the ending.
        "sha256": checksum,
        "install_dir": "site",
        "package_type": "package",
        "depends": [],
        "imports": [],
    }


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
