"""What the marking desk adds to a lab's source: hints for the class's mistakes, and inputs that were withdrawn."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import msgspec

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.lab.model import Lab
from labkit.checks.cases import Case
from labkit.checks.plan import Group


class ClassHint(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A hint for one group of wrong answers. It holds digests of what they do, and nothing that a student wrote."""

    task: str
    group: str
    hint: str
    behaviour: str = ""  # On the check's inputs, as a `behaviour_text`,
    practice: str = ""  # and on the practice cases.
    fails_on: tuple[str, ...] = ()  # Small inputs that practice needs in order to show it.
    only: tuple[str, ...] = ()  # Where the results are not telling: digests of the answers that it is for,
    why: str = ""  # and the reason. Such a hint stays in the gradebook.

    @property
    def name(self) -> str:
        return f"class mistake {self.group[:6]}"


class WithdrawnInput(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`key` is the case's, and `input` is only for reading."""

    task: str
    input: str
    key: str


_Entry = TypeVar("_Entry", ClassHint, WithdrawnInput)


class _Content(msgspec.Struct, Generic[_Entry], forbid_unknown_fields=True):
    version: Literal[1]
    entries: tuple[_Entry, ...]


class DeskFile(Generic[_Entry]):
    """`name` is its path in the lab's folder."""

    def __init__(self, name: str, entry: type[_Entry]) -> None:
        self.name = name
        self._decoder: msgspec.json.Decoder[_Content[_Entry]] = msgspec.json.Decoder(_Content[entry])  # type: ignore[valid-type]
        self._parsed: Callable[[str, bytes], tuple[_Entry, ...]] = functools.lru_cache(4)(self._parse)

    def of(self, lab: Lab, task: str) -> list[_Entry]:
        return [entry for entry in self._parsed(lab.name, lab.hidden.get(self.name, b"")) if entry.task == task]

    def read(self, folder: Path) -> list[_Entry]:
        path = folder / self.name
        return list(self._parsed(folder.name, path.read_bytes() if path.exists() else b""))

    def write(self, folder: Path, entries: list[_Entry]) -> None:
        """Without entries there is no file, so that undoing leaves the lab as it was."""
        if entries:
            content = msgspec.json.encode(_Content(1, tuple(entries)))
            write_if_changed(folder / self.name, msgspec.json.format(content) + b"\n")
        else:
            (folder / self.name).unlink(missing_ok=True)

    def _parse(self, lab: str, content: bytes) -> tuple[_Entry, ...]:
        try:
            return self._decoder.decode(content.decode("utf-8-sig")).entries if content.strip() else ()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise GridlabError(f"{self.name} of {lab} cannot be read: {error}. Correct it, or delete it.") from None


HINTS = DeskFile("hidden/desk/hints.json", ClassHint)  # No mark depends on it.
WITHDRAWN = DeskFile("hidden/desk/withdrawn.json", WithdrawnInput)


def without_withdrawn(groups: list[Group], lab: Lab, task: str) -> list[Group]:
    """A group that loses all its cases goes too, and the others share its points."""
    keys = {entry.key for entry in WITHDRAWN.of(lab, task)}

    def unless_withdrawn(make: Callable[[tuple[Any, ...]], Case], arguments: tuple[Any, ...]) -> Case:
        if (case := make(arguments)).key in keys:
            raise ValueError("withdrawn")  # So that no failure is shrunk to it.
        return case

    def fair(group: Group) -> Group:
        cases, practice = ([case for case in own if case.key not in keys] for own in (group.cases, group.practice))
        make = group.case and functools.partial(unless_withdrawn, group.case)
        return replace(group, cases=cases, practice=tuple(practice), case=make)

    return [group for group in map(fair, groups) if group.cases] if keys else groups
