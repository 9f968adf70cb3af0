"""Notice work that was handed in beside the notebook, rather than in it."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from gridlab.disk import to_text
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.notes import AnswersInFile, AnyFlag, BlankNotebook
from gridlab.repair.draft import DraftCell
from gridlab.repair.matching import holds_answer
from labkit.source import is_stub, written_file

_SCRIPTS = (".py", ".pyw", ".txt", ".md")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".html", ".htm", ".jpg", ".jpeg", ".heic", ".r")
_LONGEST = 200_000
_MOST = 50


def answers_in_other_files(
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
        code = _as_cell(name, files[name], released) if name.lower().endswith(_SCRIPTS) else DraftCell("code", "")
        writer = released.get(written_file(code.source)) if written_file(code.source) else None
        if writer and is_stub(code.source, writer.source):
            continue
        held = [a.task_id for a in unanswered if holds_answer(code.source, a) and not is_stub(code.source, a.source)]
        if held:
            flags.append(AnswersInFile(tuple(held), name))
        elif is_blank and name.lower().endswith((".py", *_DOCUMENTS)):
            flags.append(BlankNotebook(notebook.name, name))
    return flags


def _as_cell(name: str, content: bytes, released: Mapping[str, Cell]) -> DraftCell:
    """A script as the cell that would have held it."""
    text = to_text(content[:_LONGEST]).replace("\r\n", "\n")
    name = PurePosixPath(name).name
    return DraftCell("code", f"%%writefile {name}\n{text}" if name in released else text)
