"""The cells of a notebook under repair, and what repair comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gridlab.lab.model import Cell
from gridlab.notes import AnyFlag, AnyRepair, CellAction, CellName, CellRepair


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


@dataclass(eq=False)
class DraftCell:
    """A piece while it can still be changed. Nothing outside this package sees one."""

    kind: str
    source: str
    origin: Cell | None = None
    runs: bool = True
    attachments: Any = None
    copy_of: Cell | None = None
    parts: int = 1
    was_missing: bool = False

    def __post_init__(self) -> None:
        self.runs = self.runs and self.kind == "code"

    @property
    def is_students(self) -> bool:
        return is_students(self.origin)


@dataclass
class Draft:
    """`intact` means that the lab's cells came back once each, with their ids and in order.

    `elsewhere` has the cells that hold an answer whose own cell does not.
    """

    intact: bool
    repairs: list[AnyRepair]
    flags: list[AnyFlag]
    pieces: list[DraftCell] = field(default_factory=list)
    elsewhere: dict[Cell, list[DraftCell]] = field(default_factory=dict)
    versions: dict[str, Versions] = field(default_factory=dict)

    def piece_of(self, cell: Cell | None) -> DraftCell | None:
        return next((piece for piece in self.pieces if piece.origin is cell), None) if cell else None

    def did(self, action: CellAction, cell: Cell | None) -> None:
        self.repairs.append(CellRepair(action, name_of(cell) if cell else None))
