"""A submission's files become the lab's notebooks, with every answer found and every test the lab's own."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from gridlab.disk import to_text
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.notes import AnswersInFile, AnyFlag, BlankNotebook
from gridlab.render.markdown import with_pictures
from gridlab.repair.cells import Added, AddedCell, Draft, DraftCell, Piece, Repaired
from gridlab.repair.matching import Match, holds_answer, match_notebooks
from gridlab.repair.ordering import arrange
from gridlab.repair.restoring import restore_cells
from gridlab.repair.versions import answer_cells, is_untouched
from labkit.source import essence, is_stub, same, written_file

_SCRIPTS = (".py", ".pyw", ".txt", ".md")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".html", ".htm", ".jpg", ".jpeg", ".heic", ".r")
_LONGEST = 200_000
_MOST = 50


def repair(lab: Lab, files: Mapping[str, bytes], chosen: Mapping[str, str] | None = None) -> dict[Notebook, Repaired]:
    """Each notebook that was handed in. `chosen` has the versions that a marker picked, by `notebook/grade_id`.

    Raises Ungradable if none can be read.
    """
    matches = match_notebooks(lab, files)
    handed_in = [notebook for notebook in lab.notebooks if notebook.name in matches]
    return {notebook: _repaired(lab, notebook, matches[notebook.name], files, chosen or {}) for notebook in handed_in}


def _repaired(
    lab: Lab, notebook: Notebook, match: Match, files: Mapping[str, bytes], chosen: Mapping[str, str]
) -> Repaired:
    draft = restore_cells(notebook, match)
    arrange(notebook, draft, chosen)
    answers = [cell for cell in notebook.cells if cell.is_answer]
    unanswered = [answer for answer in answers if is_untouched(draft, answer)]
    parts = {answer: answer_cells(draft, answer) for answer in answers}
    return Repaired(
        pieces=[Piece(p.kind, p.source, p.origin, p.runs, p.attachments) for p in draft.pieces],
        repairs=tuple(draft.repairs),
        flags=(*draft.flags, *_answers_in_other_files(lab, notebook, unanswered, files)),
        code={
            answer: "\n\n".join(with_pictures(cell.source, cell.attachments) for cell in cells)
            for answer, cells in parts.items()
        },
        added=_added_cells(notebook, draft, {cell for cells in parts.values() for cell in cells}),
        unanswered=tuple(unanswered),
        versions=draft.versions,
    )


def _added_cells(notebook: Notebook, draft: Draft, in_answers: Collection[DraftCell]) -> dict[Cell, Added]:
    """By answer, the student's cells in its part of the notebook that nothing marks, so that a marker can see them."""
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


def _answers_in_other_files(
    lab: Lab, notebook: Notebook, unanswered: list[Cell], files: Mapping[str, bytes]
) -> list[AnyFlag]:
    """A flag for each file that may hold what the notebook lacks."""
    if not unanswered:
        return []
    theirs = [name for name, content in files.items() if content.strip() and lab.files.get(name) != content]
    released = {written_file(cell.source): cell for cell in notebook.cells}
    is_blank = len(unanswered) == sum(cell.is_answer for cell in notebook.cells)
    flags: list[AnyFlag] = []
    for name in [name for name in theirs if name.lower().endswith(_SCRIPTS + _DOCUMENTS)][:_MOST]:
        code = _as_cell(name, files[name], released) if name.lower().endswith(_SCRIPTS) else ""
        writer = released.get(written_file(code)) if written_file(code) else None
        if writer and is_stub(code, writer.source):
            continue
        held = [a.task_id for a in unanswered if holds_answer(code, a) and not is_stub(code, a.source)]
        if held:
            flags.append(AnswersInFile(tuple(held), name))
        elif is_blank and name.lower().endswith((".py", *_DOCUMENTS)):
            flags.append(BlankNotebook(notebook.name, name))
    return flags


def _as_cell(name: str, content: bytes, released: Mapping[str, Cell]) -> str:
    """A script as the cell that would have held it."""
    text = to_text(content[:_LONGEST]).replace("\r\n", "\n")
    name = PurePosixPath(name).name
    return f"%%writefile {name}\n{text}" if name in released else text
