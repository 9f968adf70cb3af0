"""Rebuild a submitted notebook so that every answer is found, and every test is the lab's own."""

import re
from dataclasses import dataclass, field
from typing import Any

from gridlab.grading.lab import Cell, Notebook
from gridlab.grading.matching import Match
from gridlab.grading.notebook_file import SubmittedCell
from gridlab.grading.source_text import (
    bound_names,
    definitions,
    global_names,
    same,
    statements,
    without_writefile,
    words,
    written_file,
)

_FENCED = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?:[ \t]+[^\s#]|(?:else|elif|except|finally)\b|[)\]}])")


@dataclass(eq=False)
class Piece:
    """A cell of the repaired notebook. Each of the lab's cells is the `origin` of one piece at most."""

    kind: str
    source: str
    origin: Cell | None = None
    runs: bool = True
    attachments: Any = None

    def __post_init__(self) -> None:
        self.runs = self.runs and self.kind == "code"

    @property
    def is_students(self) -> bool:
        return not self.origin or self.origin.is_answer


@dataclass
class Repaired:
    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def piece_of(self, cell: Cell | None) -> Piece | None:
        return next((piece for piece in self.pieces if cell and piece.origin is cell), None)


def repair(notebook: Notebook, match: Match) -> Repaired:
    """Mend the cells one by one. `ordering.arrange` then puts them in order."""
    file = match.file
    done = Repaired(notes=list(file.notes), flags=list(match.flags))
    if file.name.rpartition("/")[2] != f"{notebook.name}.ipynb":
        done.notes.append(f"Read {file.name} as {notebook.name}.ipynb.")
    if file.kernel and file.kernel != (kernel := notebook.metadata.get("kernelspec", {}).get("name", file.kernel)):
        done.notes.append(f"Ran the notebook on the kernel {kernel}, not {file.kernel[:60]}.")
    labelled = {cell.grade_id for cell in file.cells}
    if lost := [c.grade_id for c in notebook.cells if c.grade_id not in labelled and c.grade_id and c in match.origins]:
        which = ", ".join(lost) if len(lost) < 4 else f"{len(lost)} cells"
        done.notes.append(f"Recognised {which} by content or position, as the metadata was missing.")
    previous: Cell | None = None
    for cell, origin in zip(file.cells, match.origins):
        if origin and not origin.is_answer:
            _add_provided(done, cell, origin)
        elif not _rejoin(done, cell, origin is not None and origin is previous):
            _add_students(done, cell, origin)
        previous = origin
    if notebook.uses_labkit:
        _borrow_from_demonstrations(done)
    return done


def describe(cell: Cell) -> str:
    """A cell's name in a note."""
    if cell.is_answer or cell.is_test:
        return f"the {'answer' if cell.is_answer else 'test'} cell of {cell.task_id}"
    return f"the cell {cell.grade_id or cell.id or repr(cell.source[:30])}"


def _add_students(done: Repaired, cell: SubmittedCell, answer: Cell | None) -> None:
    if not answer:
        # A pristine cell that the lab does not know is a test that was withdrawn after the release.
        withdrawn = cell.pristine and not definitions(cell.source)
        done.pieces.append(Piece(cell.kind, cell.source, None, not cell.skipped and not withdrawn, cell.attachments))
        return
    if done.piece_of(answer):
        done.notes.append(f"Found {describe(answer)} more than once.")
        if cell.kind != "code":
            if not same(cell.source, answer.source):
                done.flags.append(f"A further version of {describe(answer)} stands in a text cell.")
            done.pieces.append(Piece(cell.kind, cell.source, attachments=cell.attachments))
            return
    source = cell.source
    if cell.kind != answer.kind:
        done.notes.append(f"Turned {describe(answer)} from {cell.kind} back into {answer.kind}.")
        source = "\n".join(_FENCED.findall(source)) or source if answer.kind == "code" else source
    if (name := written_file(answer.source)) and written_file(source) != name and not done.piece_of(answer):
        done.notes.append(f"Restored the line %%writefile {name}.")
        source = f"%%writefile {name}\n" + re.sub(r"^\s*#? *%%?(writefile|file)\b.*\n", "", source, flags=re.MULTILINE)
    done.pieces.append(Piece(answer.kind, source, None if done.piece_of(answer) else answer, True, cell.attachments))


def _rejoin(done: Repaired, cell: SubmittedCell, same_answer: bool) -> bool:
    """Add the cell to the one before it if it is the rest of that cell."""
    last = done.pieces[-1] if done.pieces else None
    if not last or not last.is_students or last.kind != cell.kind or not cell.source.strip():
        return False
    if cell.kind != "code":
        is_rest = same_answer and not same(cell.source, last.source)
    elif cell.source.lstrip().startswith(("%", "!")) or (cell.grade_id and not same_answer):
        is_rest = False
    elif last.origin and written_file(last.source):
        # A program is one file, so its second half is of no use on its own.
        unfinished = not re.search(r"^[^#\n]*\bprint\(", without_writefile(last.source), re.MULTILINE)
        is_rest = same_answer or unfinished or bool(_INDENTED.match(cell.source))
    else:
        # IPython also accepts a cell that is indented as a whole, such as a pasted function.
        is_rest = bool(_INDENTED.match(cell.source)) and bool(definitions(last.source))
        is_rest = is_rest and (same_answer or not re.match(r"\s*(def|class|import|from)\b", cell.source))
    if is_rest:
        last.source = last.source.rstrip("\n") + "\n" + cell.source
        done.notes.append(f"Joined the parts of {describe(last.origin) if last.origin else 'a split cell'}.")
    return is_rest


def _add_provided(done: Repaired, cell: SubmittedCell, origin: Cell) -> None:
    """Add a test, a locked cell, a demonstration or prose, and keep what the student defined in it."""
    is_ours = origin.is_locked or origin.is_demonstration
    edited = (cell.source != origin.source or cell.kind != origin.kind) and not cell.pristine
    again = done.piece_of(origin) is not None
    if is_ours and edited and cell.kind == "code":
        ours = {tuple(statement.split()) for statement in statements(origin.source)}
        added = [s for s in statements(cell.source) if tuple(s.split()) not in ours and _is_definition(s)]
        if added:
            done.pieces.append(Piece("code", "\n".join(statement.rstrip() for statement in added)))
            if origin.is_locked:
                done.notes.append(f"Kept the imports and definitions typed into {describe(origin)}.")
    if origin.is_locked:
        if again or (edited and (not same(cell.source, origin.source) or cell.kind != origin.kind)):
            done.notes.append(f"{'Dropped a copy of' if again else 'Undid changes to'} {describe(origin)}.")
        if not again:
            done.pieces.append(Piece(origin.kind, origin.full, origin, not origin.is_demonstration, cell.attachments))
    else:
        done.pieces.append(Piece(cell.kind, cell.source, None if again else origin, not is_ours, cell.attachments))


def _is_definition(statement: str) -> bool:
    return bool(bound_names(statement)) and "Check(" not in statement or statement.startswith("from ")


def _borrow_from_demonstrations(done: Repaired) -> None:
    """Graders skip demonstrations, but in Jupyter an answer may well lean on an import or a function from one."""
    running = [piece for piece in done.pieces if piece.runs and not (piece.origin and piece.origin.is_test)]
    bound = frozenset().union(*(bound_names(piece.source) for piece in running))
    for piece in [piece for piece in done.pieces if piece.origin and piece.origin.is_demonstration]:
        offered = bound_names(piece.source) - bound
        users = [p for p in running if p.is_students and offered & words(p.source)] if offered else []
        if wanted := offered & frozenset().union(*(global_names(user.source) for user in users)):
            needed = [s for s in statements(piece.source) if bound_names(s) & wanted]
            done.pieces.insert(done.pieces.index(piece), Piece("code", "".join(needed)))
            bound |= wanted
