"""A notebook while it is being repaired. Nothing outside this package sees one."""

from dataclasses import dataclass, field
from typing import Any

from gridlab.lab.model import Cell
from gridlab.notes import AnyFlag, AnyRepair, CellAction, CellRepair
from gridlab.repair.cells import Versions, is_students, name_of


@dataclass(eq=False)
class DraftCell:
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
