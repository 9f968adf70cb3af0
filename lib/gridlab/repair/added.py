"""The cells that a student added around an answer. Nothing marks them, so a marker must be able to see them."""

from collections import defaultdict
from collections.abc import Collection

from gridlab.lab.model import Cell, Notebook
from gridlab.render.markdown import with_pictures
from gridlab.repair.cells import Added, AddedCell
from gridlab.repair.draft import Draft, DraftCell
from labkit.source import essence, is_stub, same


def added_cells(notebook: Notebook, draft: Draft, in_answers: Collection[DraftCell]) -> dict[Cell, Added]:
    """By answer, the student's cells in its part of the notebook, but for those that are part of some answer."""
    stubs = [cell.source for cell in notebook.cells if cell.is_answer]
    found: dict[Cell, list[DraftCell]] = defaultdict(list)
    above: Cell | None = None  # The last answer, until a heading ends its part.
    leading: list[DraftCell] | None = None  # What follows the lab's last text, and so may belong to the next answer.
    for piece in draft.pieces:
        origin = piece.origin
        if origin and origin.is_answer:
            above = origin
            found[origin] += leading or []
            leading = None
        elif origin and origin.kind == "markdown":
            above, leading = None if origin.headings or origin.is_task else above, []
        elif _is_written(piece) and piece not in in_answers and not any(same(piece.source, stub) for stub in stubs):
            if above:
                found[above].append(piece)
            if leading is not None:
                leading.append(piece)
    return {answer: _added(draft, answer, pieces) for answer, pieces in found.items() if pieces}


def _is_written(piece: DraftCell) -> bool:
    if piece.origin:
        return piece.is_students and not same(piece.source, piece.origin.source)
    return bool(piece.source.strip()) and (piece.runs or piece.kind != "code")


def _added(draft: Draft, answer: Cell, pieces: list[DraftCell]) -> Added:
    own = draft.piece_of(answer)
    assert own, "every answer cell is restored"
    is_empty = is_stub(own.source, answer.source) or (answer.kind == "code" and not essence(own.source))
    has_code = any(piece.kind == "code" and not piece.origin and essence(piece.source) for piece in pieces)
    cells = (AddedCell(piece.kind, with_pictures(piece.source, piece.attachments)) for piece in pieces)
    return Added(tuple(cells), is_empty and has_code and answer not in draft.elsewhere)
