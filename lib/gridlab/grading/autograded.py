"""The marked notebook that the formgrader shows. It holds no hidden test, and nothing that can run as script."""

import re
from collections.abc import Mapping, Sequence

from gridlab.lab.model import Notebook
from gridlab.notes import Note
from gridlab.render.markdown import safe_markdown, with_pictures
from gridlab.render.notebooks import CellData, new_cell, notebook_bytes
from gridlab.render.outputs import terminal_html
from gridlab.repair.cells import Piece
from gridlab.sandbox.outputs import Output
from labkit.checks.card import card
from labkit.checks.verdict import Verdict

_ACTIVE = re.compile(r"[<$]|\\begin|\]\s*[(:]")
_MAX_LEFT_TO_NBCONVERT = 3000  # Its parser can take minutes over a long text.


def autograded_notebook(
    notebook: Notebook, pieces: list[Piece], outputs: Mapping[Piece, list[Output]], notes: Sequence[Note | str]
) -> bytes:
    if notes:
        pieces = [Piece("markdown", "**Notes from the grader**\n\n" + "\n".join(f"- {n}" for n in notes)), *pieces]
    return notebook_bytes([_cell(piece, outputs.get(piece, [])) for piece in pieces], notebook.metadata)


def blank_notebook(notebook: Notebook, note: Note | str) -> bytes:
    return autograded_notebook(notebook, [Piece(cell.kind, cell.full, cell) for cell in notebook.cells], {}, [note])


def card_outputs(verdict: Verdict, points: float) -> list[Output]:
    """What a labkit test cell shows in a kernel."""
    shown = {"text/plain": verdict.text(), "text/html": card(verdict)}
    number = {"text/plain": repr(verdict.points(points)), "text/html": "<span></span>"}
    return [
        {"output_type": "display_data", "data": shown, "metadata": {}},
        {"output_type": "execute_result", "data": number, "metadata": {}, "execution_count": None},
    ]


def _cell(piece: Piece, outputs: list[Output]) -> CellData:
    origin = piece.origin
    metadata = origin.metadata if origin else {}
    if piece.kind == "code":
        source = origin.source if origin and origin.is_test else piece.source
        return new_cell("code", source, metadata=metadata, outputs=list(map(_in_colour, outputs)))
    text = with_pictures(piece.source, piece.attachments)
    is_ours = origin and piece.source in (origin.source, origin.full)
    if not is_ours and (len(text) > _MAX_LEFT_TO_NBCONVERT or _ACTIVE.search(text)):
        # On one line, so that nbconvert takes it as one block of finished HTML.
        text = "<div>" + safe_markdown(text, links=True, files=True).replace("\n", "&#10;") + "</div>"
    return new_cell("markdown", text, metadata=metadata)


def _in_colour(output: Output) -> Output:
    """The formgrader has no styles for terminal colours."""
    text = output.get("text", "")
    if output.get("name") != "stdout" or "\x1b" not in text:
        return output
    data = {"text/plain": text, "text/html": terminal_html(text)}
    return {"output_type": "display_data", "data": data, "metadata": {}}
