"""What Landlock leaves open, closed with a Linux system call filter: sockets, file metadata, new processes."""

import ctypes
import errno
import fcntl
import os
import platform
import signal
import socket
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

# Per machine: its audit number, and its column in the tables below. None is a call that the machine lacks.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_SECCOMP, _SOCKET, _SOCKETPAIR, _PRLIMIT = (317, 277), (41, 198), (53, 199), (302, 261)
_SPAWNING = {"clone": (56, 220), "fork": (57, None), "vfork": (58, None), "clone3": (435, 435)}
_REFUSED = {
    "connect": (42, 203),
    "bind": (49, 200),
    "io_uring_setup": (425, 425),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "setpriority": (141, 140),
    "ioprio_set": (251, 30),
    "sched_setaffinity": (203, 122),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semctl": (66, 191),
    "msgget": (68, 186),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "memfd_create": (319, 279),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "fallocate": (285, 47),
    "unshare": (272, 97),
    "setns": (308, 268),
    "ptrace": (101, 117),
    "file_setattr": (469, 469),
}
# These succeed and do nothing, since shutil.copy and Path.touch use them in good faith.
_IGNORED = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_PARENT_DEATH_SIGNAL, _NO_NEW_PRIVILEGES, _CHILD_SUBREAPER, _NEW_LISTENER = 1, 38, 36, 8

MISSING = (
    "student code can use the network and change file permissions, and its processes are counted late (no seccomp)"
)

_libc = ctypes.CDLL(None, use_errno=True)


def install() -> int | None:
    """Filter this process and its forks. Gives the descriptor on which each new thread or process asks for leave."""
    if sys.platform != "linux":
        return None
    _libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _libc.prctl(_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans stay below this process, where they can be found.
    release = tuple(int(part) for part in platform.release().replace("-", ".").split(".")[:2] if part.isdigit())
    if platform.machine() not in _MACHINES or sys.maxsize < 2**32 or release < (5, 5):
        return None
    audit, column = _MACHINES[platform.machine()]
    refuse = _FAIL | errno.EPERM
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, audit), (_RETURN, 0, 0, refuse)]
    code += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, 0x40000000), (_RETURN, 0, 0, refuse)]
    for calls, action in [(_SPAWNING, _ASK), (_REFUSED, refuse), (_IGNORED, _FAIL)]:
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                code += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, action)]
    # Allowed with one value of an argument: a stream pair (asyncio needs one), and a process's own limits.
    # An internet socket is refused by the grader, which so learns of it. The C library tries other kinds unasked.
    for numbers, offset, mask, value, action in [
        (_SOCKETPAIR, 24, 0xF, socket.SOCK_STREAM, _ALLOW),
        (_PRLIMIT, 16, 0xFFFFFFFF, 0, _ALLOW),
        (_SOCKET, 16, 0xFFFFFFFF, socket.AF_INET, _ASK),
    ]:
        code += [(_IF_EQUAL, 0, 5, numbers[column]), (_LOAD, 0, 0, offset), (_AND, 0, 0, mask)]
        code += [(_IF_EQUAL, 1, 0, value), (_RETURN, 0, 0, refuse), (_RETURN, 0, 0, action)]
    code.append((_RETURN, 0, 0, _ALLOW))
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in code))
    program = struct.pack("HP", len(code), ctypes.addressof(instructions))
    listener: int = _libc.syscall(_SECCOMP[column], 1, _NEW_LISTENER, program)
    return listener if listener >= 0 else None


class SystemCall(NamedTuple):
    """A system call that waits for leave. Any but a spawn is for an internet socket."""

    id: bytes
    is_spawn: bool


def waiting_call(listener: int) -> SystemCall | None:
    request = bytearray(80)
    try:
        fcntl.ioctl(listener, _RECEIVE, request)
    except OSError:  # Whoever asked has died meanwhile.
        return None
    column = _MACHINES[platform.machine()][1]
    [number] = struct.unpack_from("i", request, 16)
    return SystemCall(bytes(request[:8]), any(number == numbers[column] for numbers in _SPAWNING.values()))


def answer(listener: int, call: SystemCall) -> None:
    """Let a thread or process start, and refuse anything else."""
    error, go_on = (0, 1) if call.is_spawn else (-errno.EPERM, 0)
    with suppress(OSError):
        fcntl.ioctl(listener, _SEND, call.id + struct.pack("qiI", 0, error, go_on))


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def drop_capabilities() -> None:
    """Leave root with no more power than any other user."""
    if sys.platform == "linux" and _libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
