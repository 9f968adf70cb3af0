"""The marked notebook that the formgrader shows. It holds no hidden test, and nothing that can run as script."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gridlab.grading.markup import safe_markdown
from gridlab.lab.model import Notebook
from gridlab.notes import Note
from gridlab.repair.cells import Piece
from gridlab.sandbox.drawings import terminal_html
from gridlab.sandbox.outputs import Output, is_base64
from labkit.checks.card import card
from labkit.checks.verdict import Verdict

_ACTIVE = re.compile(r"<|\]\s*[(:]")
_MAX_LEFT_TO_NBCONVERT = 3000  # Its parser can take minutes over a long text.


def autograded_notebook(
    notebook: Notebook, pieces: list[Piece], outputs: Mapping[Piece, list[Output]], notes: Sequence[Note | str]
) -> bytes:
    if notes:
        pieces = [Piece("markdown", "**Notes from the grader**\n\n" + "\n".join(f"- {n}" for n in notes)), *pieces]
    cells = [_cell(piece, f"cell-{n}", outputs.get(piece, [])) for n, piece in enumerate(pieces)]
    return json.dumps({"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 5}).encode()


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


def _cell(piece: Piece, cell_id: str, outputs: list[Output]) -> dict[str, Any]:
    origin = piece.origin
    cell: dict[str, Any] = {"id": cell_id, "metadata": origin.metadata if origin else {}}
    if piece.kind == "code":
        source = origin.source if origin and origin.is_test else piece.source
        outputs = list(map(_in_colour, outputs))
        return {**cell, "cell_type": "code", "source": source, "outputs": outputs, "execution_count": None}
    text = with_pictures(piece.source, piece.attachments)
    is_ours = origin and piece.source in (origin.source, origin.full)
    if not is_ours and (len(text) > _MAX_LEFT_TO_NBCONVERT or _ACTIVE.search(text)):
        # On one line, so that nbconvert takes it as one block of finished HTML.
        text = "<div>" + safe_markdown(text, links=True, files=True).replace("\n", "&#10;") + "</div>"
    return {**cell, "cell_type": "markdown", "source": text}


def _in_colour(output: Output) -> Output:
    """The formgrader has no styles for terminal colours."""
    text = output.get("text", "")
    if output.get("name") != "stdout" or "\x1b" not in text:
        return output
    data = {"text/plain": text, "text/html": terminal_html(text)}
    return {"output_type": "display_data", "data": data, "metadata": {}}


def with_pictures(markdown: str, attachments: Any) -> str:
    """The text with its attached pictures written into it."""
    for name, data in attachments.items() if isinstance(attachments, dict) else ():
        for kind in ("image/png", "image/jpeg", "image/gif"):
            if isinstance(data, dict) and is_base64(data.get(kind)):
                markdown = markdown.replace(
                    f"attachment:{name}", f"data:{kind};base64,{''.join(data[kind].split())}", 1
                )
    return markdown
