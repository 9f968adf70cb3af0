"""The folder in which a submission's notebooks run: what is laid out in it, how full it is, and emptying it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gridlab.lab.model import Lab, Notebook
from gridlab.render.notebooks import new_cell, notebook_bytes
from gridlab.repair.cells import Piece
from gridlab.sandbox.messages import SandboxError

# Contents by relative path. An empty folder's name ends in a slash.
Files = Mapping[str, bytes]

_PROGRAM_STARTS = (b"#!", b"\x7fELF")
MAX_FILES = 2000
MAX_BYTES = 200_000_000
_LEAST_ROOM = 128_000


def first_files(lab: Lab, submitted: Files) -> dict[str, bytes]:
    """The student's files other than notebooks, under those of the lab's that are not theirs to edit.

    A submitted labkit is never used. A notebook without tasks is there to be read or run by the others, so it is
    supplied even if it was not handed in.
    """
    taken = {name.partition("/")[0] for name in lab.hidden_folder} | {"labkit", "labkit.py", "gridlab", "gridlab.py"}
    theirs = {
        n: c for n, c in submitted.items() if not n.lower().endswith(".ipynb") and n.partition("/")[0] not in taken
    }
    files = theirs | {n: content for n, content in lab.files.items() if n not in lab.editable}
    for notebook in lab.notebooks:
        if not any(cell.is_graded for cell in notebook.cells):
            files |= notebook_file(notebook, [Piece(cell.kind, cell.source, cell) for cell in notebook.cells])
    return files


def notebook_file(notebook: Notebook, pieces: Sequence[Piece]) -> dict[str, bytes]:
    """A notebook as it joins the folder when its turn comes. A labkit check is as released, without its hidden part."""
    cells = []
    for piece in pieces:
        origin = piece.origin
        source = origin.source if origin and origin.checked_name else piece.source
        cells.append(new_cell(piece.kind, source, metadata=origin.metadata if origin else {}))
    return {f"{notebook.name}.ipynb": notebook_bytes(cells, notebook.metadata)}


def lay_out(folder: Path, files: Files) -> None:
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        path = folder / name
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(_PROGRAM_STARTS):
            path.chmod(0o755)


def left_in(top: Path, folder: Path) -> dict[str, bytes]:
    """What a notebook left below `top`, named from `folder`. A link is never followed: it could lead anywhere."""
    files = {}
    for parent, folders, names in os.walk(top):
        if not folders and not names:
            files[Path(os.path.relpath(parent, folder)).as_posix() + "/"] = b""
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink() and path.is_file():
                    files[Path(os.path.relpath(path, folder)).as_posix()] = path.read_bytes()
    return files


def make_root() -> Path:
    """Programs are run on hundreds of small files, which is much quicker in memory."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 10 * MAX_BYTES
    return Path(tempfile.mkdtemp(prefix="gridlab-", dir="/dev/shm" if roomy else None)).resolve()


def disk_full(root: Path) -> SandboxError:
    return SandboxError(f"the scratch disk is full: make room in {root.parent}")


def check_room(root: Path) -> None:
    """A write that failed for want of room may look like any other error, or like none."""
    disk = os.statvfs(root)
    if (disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_ROOM) or (disk.f_files and not disk.f_favail):
        raise disk_full(root)


def hand_over(folder: Path, owner: tuple[int, int]) -> None:
    folder.parent.chmod(0o711)
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, *owner)


def exceeds(folder: Path, files: int, size: int) -> bool:
    waiting = [str(folder)]
    while waiting and files >= 0 and size >= 0:
        try:
            for entry in os.scandir(waiting.pop()):
                files -= 1
                size -= entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:  # Unreadable, or nested past all reason.
            return True
    return files < 0 or size < 0


def remove(path: str) -> None:
    if os.path.islink(path) or not os.path.isdir(path):
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # Folders without permissions, or nested too deep for Python.
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        subprocess.run(["rm", "-rf", path], check=True)
