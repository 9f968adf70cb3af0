"""Which files student code may use, enforced by Linux's Landlock."""

import functools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import labkit

_PACKAGE = Path(__file__).resolve().parents[1]
_SYSTEM = (
    *("/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/nix/store", "/sys/devices/system/cpu"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/alternatives", "/etc/fonts", "/etc/mime.types", "/etc/matplotlibrc"),
    *("/dev/urandom", "/dev/random", "/dev/zero", "/proc/cpuinfo", "/proc/meminfo"),
    *("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # How many kinds of file access each version knows; 16 later.
GUARDS_FILES_FROM = 3
_NETWORK_FROM = 4
_SIGNALS_FROM = 6
_BIND_AND_CONNECT = _SOCKETS_AND_SIGNALS = 0b11


@functools.cache
def version() -> int:
    """The kernel's Landlock version, or 0 if it has none."""
    try:
        import py_landlock
    except ImportError:
        return 0
    try:
        return int(py_landlock.get_abi_version())
    except py_landlock.LandlockError:
        return 0


def missing_protections() -> list[str]:
    found = version()
    if not found:
        return ["student code can read and change your files and signal other processes (no Landlock)"]
    gaps = []
    if found < _SIGNALS_FROM:
        gaps.append("student code can signal other processes (needs Linux 6.12)")
    if found < GUARDS_FILES_FROM:
        gaps.append("student code can empty your files (needs Linux 6.2)")
    return gaps


class Ruleset:
    """The template keeps those for one course. A fork binds itself to them."""

    def __init__(self, scratch: str, startup: str) -> None:
        self._scratch, self._startup = Path(scratch), Path(startup)
        self._private: Sequence[str] | None = None
        self._ruleset: Any = None

    def hide(self, private: Sequence[str]) -> None:
        if version() and private != self._private:
            if self._private is not None:
                os.close(self._ruleset)
            self._ruleset, self._private = _ruleset(self._scratch, self._startup, private), private

    def bind(self) -> None:
        if version():
            from py_landlock import restrict_self

            restrict_self(self._ruleset, None)
            os.close(self._ruleset)


def _ruleset(scratch: Path, startup: Path, private: Sequence[str]) -> int:
    from py_landlock import PathBeneathAttr, RulesetAttr, add_rule, create_ruleset

    found = version()
    everything = (1 << _RIGHTS_BY_VERSION.get(found, 16)) - 1
    network = _BIND_AND_CONNECT if found >= _NETWORK_FROM else 0
    scopes = _SOCKETS_AND_SIGNALS if found >= _SIGNALS_FROM else 0
    ruleset = create_ruleset(RulesetAttr(everything, network, scopes))
    own = [(scratch, everything), (startup, _READ_FILE | _READ_DIR), (Path(os.devnull), _FOR_FILES)]
    for path, access in [*own, *_readable(private)]:
        with suppress(OSError):
            descriptor = os.open(path, os.O_PATH)
            add_rule(
                ruleset,
                PathBeneathAttr(access & (everything if path.is_dir() else everything & _FOR_FILES), descriptor),
            )
            os.close(descriptor)
    return ruleset


def _readable(private: Sequence[str]) -> Iterator[tuple[Path, int]]:
    """The system, Python and its packages, less the private folders even where they lie among those."""
    hidden = [_PACKAGE, *(Path(folder).resolve() for folder in private)]
    if (_PACKAGE.parents[1] / "source").is_dir():  # A checkout, which holds the model answers.
        hidden.append(_PACKAGE.parents[1])
    prefixes = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
    python = [prefix / part for prefix in prefixes for part in ("bin", "lib", "share", "pyvenv.cfg")]
    packages = [Path(entry).resolve() for entry in sys.path if entry]
    # An environment may well lie inside the course folder. Nothing else in there is readable.
    inside = [p for p in packages if p.name.endswith("-packages") or not any(map(p.is_relative_to, hidden))]

    def without_hidden(path: Path) -> Iterator[tuple[Path, int]]:
        below = [folder for folder in hidden if folder.is_relative_to(path)]
        if not below:
            yield path, _EXECUTE | _READ_FILE | _READ_DIR
        elif path not in below:
            if path in packages and below == [_PACKAGE]:
                yield path, _READ_DIR  # Imports list the folder. That shows names, never contents.
            with suppress(OSError):
                for child in path.iterdir():
                    if not child.is_symlink():
                        yield from without_hidden(child)

    for root in {*map(Path, _SYSTEM), *python, *inside, Path(labkit.__file__).parent}:
        yield from without_hidden(root.resolve())
