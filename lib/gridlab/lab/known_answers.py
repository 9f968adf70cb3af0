"""A task's known answers: mistakes with their hints, guesses, and right answers in many styles."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

import msgspec

from gridlab.errors import GridlabError
from gridlab.lab.model import Lab


class AnswerKind(StrEnum):
    WRONG = auto()
    GUESS = auto()
    RIGHT = auto()
    MUTANT = auto()  # Of the model answer. The audit makes these, and slips.
    SLIP = auto()  # A mutant of another right answer.


@dataclass(frozen=True)
class Known:
    """`spellings` are versions of the answer cell. A mistake's first one is what students are compared with."""

    kind: AnswerKind
    name: str
    hint: str
    spellings: tuple[str, ...]


class _KnownAnswer(msgspec.Struct):
    name: str
    code: str | tuple[str, ...]
    hint: str = ""


class _KnownAnswersFile(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    wrong: tuple[_KnownAnswer, ...] = ()
    guess: tuple[_KnownAnswer, ...] = ()
    right: tuple[_KnownAnswer, ...] = ()


def known_answers(lab: Lab, task: str) -> list[Known]:
    """The entries of hidden/<task>.toml, if the lab has that file."""
    name = f"hidden/{task}.toml"
    try:
        file = msgspec.toml.decode(lab.hidden.get(name, b"").decode("utf-8-sig"), type=_KnownAnswersFile)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GridlabError(
            f"{name} of {lab.name} cannot be read: {error}. "
            "It may hold version = 1, and [[wrong]], [[guess]] and [[right]] entries, each with a name and code."
        ) from None
    by_kind = {AnswerKind.WRONG: file.wrong, AnswerKind.GUESS: file.guess, AnswerKind.RIGHT: file.right}
    return [
        Known(kind, entry.name, entry.hint, (entry.code,) if isinstance(entry.code, str) else entry.code)
        for kind, entries in by_kind.items()
        for entry in entries
    ]


def cells_of(spelling: str) -> list[str]:
    """A line `# %%` starts a further cell."""
    return [cell.strip("\n") for cell in re.split(r"^# %%\n", spelling, flags=re.MULTILINE) if cell.strip()]
