"""The folder in which a session may write: where it lies, how full it is, and emptying it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from gridlab.sandbox.messages import SandboxError

MAX_FILES = 2000
MAX_BYTES = 200_000_000
_LEAST_ROOM = 128_000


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
