"""What repair comes to: the cells to run, and what was found and done on the way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gridlab.lab.model import Cell
from gridlab.notes import AnyFlag, AnyRepair, CellName


@dataclass(frozen=True, eq=False)
class Piece:
    """A cell of the repaired notebook. Each of the lab's cells is the `origin` of one piece at most."""

    kind: str
    source: str
    origin: Cell | None = None
    runs: bool = False
    attachments: Any = None

    @property
    def is_students(self) -> bool:
        return is_students(self.origin)


@dataclass(frozen=True)
class Versions:
    """The sources of an answer that a marker may choose between, the one that counts, and the flags that they raise."""

    sources: tuple[str, ...]
    counted: int
    flags: tuple[AnyFlag, ...]


@dataclass(frozen=True)
class AddedCell:
    kind: str
    source: str


@dataclass(frozen=True)
class Added:
    """The student's other cells around an answer. They `may_be_the_answer` if they hold code, and its stub does not."""

    cells: tuple[AddedCell, ...] = ()
    may_be_the_answer: bool = False


@dataclass(frozen=True)
class Repaired:
    """`code` has each answer as its marker reads it, with the student's other cells that belong to it.

    `versions` is by grade_id.
    """

    pieces: list[Piece]
    repairs: tuple[AnyRepair, ...]
    flags: tuple[AnyFlag, ...]
    code: Mapping[Cell, str]
    added: Mapping[Cell, Added]
    unanswered: tuple[Cell, ...]
    versions: Mapping[str, Versions]

    def piece_of(self, cell: Cell | None) -> Piece | None:
        return next((piece for piece in self.pieces if piece.origin is cell), None) if cell else None


def is_students(origin: Cell | None) -> bool:
    """Whether the student was free to write in a cell."""
    return not origin or not (origin.is_locked or origin.is_demonstration)


def name_of(cell: Cell) -> CellName:
    if cell.is_answer or cell.is_test:
        return CellName("answer" if cell.is_answer else "test", cell.task_id)
    return CellName("supplied", cell.source.strip().partition("\n")[0][:40].replace("`", ""))
