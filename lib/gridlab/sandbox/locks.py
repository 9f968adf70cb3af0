"""Locks for multiprocessing that are kept in the scratch folder. The system's are in /dev/shm, which all users share.

Every Python that a session starts loads a copy of this file, so it imports nothing of gridlab.
"""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import os
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
_SIZE = 128  # Room for any C library's sem_t.
_Base: Any = _multiprocessing.SemLock


def keep_locks_in(folder: str) -> None:
    """Make each named semaphore an unnamed one in a shared file. All else about it is Python's own."""
    kept = []  # Dropping one would close it as if it had a name.

    def path(name: str) -> str:
        return os.path.join(folder, ".lock-" + name.lstrip("/"))

    class SemLock(_Base):  # type: ignore[misc]
        name: str | None = None

        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            address = _map(path(name), os.O_CREAT | os.O_EXCL)
            if _libc.sem_init(ctypes.c_void_p(address), 1, value):
                raise _error()
            lock = cls._rebuild(address, kind, maxvalue, None)
            if unlink:
                os.unlink(path(name))
            else:
                lock.name = name
            return lock

        @classmethod
        def _rebuild(cls, address: int, kind: int, maxvalue: int, name: str | None) -> Any:
            lock = super()._rebuild(_map(path(name)) if name else address, kind, maxvalue, None)
            lock.name = name
            kept.append(lock)
            return lock

    vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=lambda name: os.unlink(path(name)))


def _map(path: str, flags: int = 0) -> int:
    """The address of a file's bytes. Python's mmap would hold on to a descriptor."""
    with open(os.open(path, os.O_RDWR | flags, 0o600), "r+b", buffering=0) as file:
        if flags:
            file.write(bytes(_SIZE))
        address: int = _libc.mmap(None, _SIZE, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise _error()
    return address


def _error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
