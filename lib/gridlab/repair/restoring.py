"""Restore a submitted notebook's cells one by one: their kind, their parts, and the lab's own tests."""

import re

from gridlab.lab.model import Cell, Notebook
from gridlab.notes import AnyRepair, KindRestored, LabelsMissing, OtherKernel, OtherName, WritefileRestored
from gridlab.repair.cells import Draft, DraftCell, name_of
from gridlab.repair.matching import Match, as_code, fills_in, holds_answer, in_order, matters
from gridlab.repair.notebook_file import SubmittedCell
from labkit.source import (
    bare,
    bindings,
    checks_in,
    commands,
    definitions,
    essence,
    global_names,
    is_cut_short,
    same,
    statements,
    with_writefile,
    without_writefile,
    words,
    written_file,
)

_MAX_PARTS = 12
_BROWSER_KERNEL = "python"
_COPY_NUMBERS = r"(?:[ _+]?\(\d+\)|-\d{1,3}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}){0,4}"
_LONGEST = 20_000
_MID_STATEMENT = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_INSIDE = re.compile(r"[ \t]+(?:return\b|def \w+\(self\b|@)")
_PRINTS = re.compile(r"\bprint *\(|\bstdout\b")


def restore_cells(notebook: Notebook, match: Match) -> Draft:
    draft = Draft(_is_intact(notebook, match), _repairs_to_file(notebook, match), list(match.flags))
    cells, origins = match.file.cells, match.origins
    # Of a supplied cell's copies, the one in its place is kept. Of an answer's, the first.
    kept = {origin: place for place, origin in reversed(list(enumerate(origins)))}
    if len(kept) < len(origins):
        kept |= {o: place for place in in_order(notebook, origins) if (o := origins[place]) and not o.is_answer}
    for place, (cell, origin) in enumerate(zip(cells, origins)):
        is_copy = kept[origin] != place
        if origin and not origin.is_answer:
            _add_supplied(draft, cell, origin, is_copy)
        elif (origin and not is_copy) or not _rejoin(notebook, draft, cell, origin):
            draft.pieces.append(_answer(draft, cell, origin, is_copy) if origin else _own(notebook, cell))
    for piece in draft.pieces:
        if piece.origin and piece.origin.is_answer and written_file(piece.origin.source):
            _restore_writefile(draft, piece, piece.origin)
    if notebook.uses_labkit:
        _borrow_from_demonstrations(draft)
    return draft


def _is_intact(notebook: Notebook, match: Match) -> bool:
    pairs = zip(match.file.cells, match.origins)
    labelled = [o for cell, o in pairs if o and o.grade_id and (cell.grade_id == o.grade_id or cell.id == o.id != "")]
    return labelled == [cell for cell in notebook.cells if cell.grade_id]


def _repairs_to_file(notebook: Notebook, match: Match) -> list[AnyRepair]:
    file = match.file
    repairs = list(file.repairs)
    if not _is_named_for(notebook, file.name):
        repairs.append(OtherName(file.name, notebook.name))
    kernel = notebook.metadata.get("kernelspec", {}).get("name", file.kernel)
    if file.kernel not in ("", kernel, _BROWSER_KERNEL):
        repairs.append(OtherKernel(kernel, file.kernel[:60]))
    labels, found = {cell.grade_id for cell in file.cells}, set(match.origins)
    if lost := [cell for cell in notebook.cells if cell.grade_id and cell.grade_id not in labels and cell in found]:
        repairs.append(LabelsMissing(tuple(map(name_of, lost))))
    return repairs


def _is_named_for(notebook: Notebook, path: str) -> bool:
    """By its own name, as a browser or an LMS numbers a second copy, or as its standalone form."""
    name, parts = path.rpartition("/")[2], map(re.escape, f"{notebook.name}.ipynb".split("."))
    return bool(re.fullmatch(rf"{_COPY_NUMBERS}\.".join(parts), name)) or f"{notebook.name}_standalone" in name


def _own(notebook: Notebook, cell: SubmittedCell) -> DraftCell:
    # A pristine cell that the lab does not know is a test that was withdrawn after the release.
    withdrawn = cell.pristine and not definitions(cell.source)
    # A cell that was split off a demonstration has its tag, which the student cannot see.
    skipped = cell.skipped and not (notebook.uses_labkit and bindings(cell.source))
    return DraftCell(cell.kind, cell.source, None, not withdrawn and not skipped, cell.attachments)


def _answer(draft: Draft, cell: SubmittedCell, answer: Cell, is_copy: bool) -> DraftCell:
    if is_copy:
        draft.did("read copies", answer)
        return DraftCell(cell.kind, cell.source, None, True, cell.attachments, copy_of=answer)
    source = answer.source if cell.pristine else cell.source  # The stub may be that of an older release.
    if cell.kind != answer.kind:
        draft.repairs.append(KindRestored(name_of(answer), cell.kind, answer.kind))
        source = as_code(cell) if answer.kind == "code" else source
    return DraftCell(answer.kind, source, answer, True, cell.attachments)


def _rejoin(notebook: Notebook, draft: Draft, cell: SubmittedCell, copy_of: Cell | None) -> bool:
    """Add the cell to the one before it if it is the rest of that cell."""
    last = draft.pieces[-1] if draft.pieces else None
    if not last or not last.runs or not last.is_students or cell.kind != "code" or last.parts >= _MAX_PARTS:
        return False
    answer = last.origin or last.copy_of
    if copy_of not in (None, answer) or not _continues(last.source, cell.source, certain=bool(copy_of)):
        return False
    # A pasted answer may be indented as a whole.
    answers = [c for c in notebook.cells if c.is_answer and definitions(c.source)]
    is_indented = not re.search(r"^\S", bare(cell.source), re.MULTILINE)
    if is_indented and any(holds_answer(cell.source, c) for c in answers):
        return False
    last.source, last.parts = last.source.rstrip("\n") + "\n" + cell.source, last.parts + 1
    draft.did("joined", answer)
    return True


def _restore_writefile(draft: Draft, piece: DraftCell, answer: Cell) -> None:
    name = written_file(answer.source)
    if written_file(piece.source) == name:
        return
    writers = [other.source for other in draft.pieces if other.runs and name in definitions(other.source)]
    if all(essence(source) == essence(answer.source) for source in writers):
        draft.repairs.append(WritefileRestored(name_of(answer), name))
        piece.source = with_writefile(piece.source, name)


def _add_supplied(draft: Draft, cell: SubmittedCell, origin: Cell, is_copy: bool) -> None:
    """Add a test, a locked cell, a demonstration or prose, and keep what the student defined in it."""
    changed = cell.kind != origin.kind or not same(cell.source, origin.source)
    pieces = []
    if not origin.is_locked:
        runs = not origin.is_demonstration
        pieces.append(DraftCell(cell.kind, cell.source, None if is_copy else origin, runs, cell.attachments))
        if matters(origin) and origin.kind == "code" and cell.kind != "code" and not is_copy:
            draft.repairs.append(KindRestored(name_of(origin), cell.kind, "code"))
            pieces = [DraftCell("code", as_code(cell), origin)]
    elif is_copy:
        draft.did("dropped copy", origin)
    else:
        pieces.append(DraftCell(origin.kind, origin.full, origin, not origin.is_demonstration, cell.attachments))
        if changed and not cell.pristine and not fills_in(cell.source, origin):
            draft.did("undone", origin)
    is_replaced = origin.is_locked or origin.is_demonstration
    if is_replaced and changed and not cell.pristine and (typed := _typed_into(cell, origin)):
        # A test may need what was typed, whereas what was typed may need any other cell.
        pieces.insert(0 if origin.is_test else len(pieces), DraftCell("code", typed))
        if origin.is_locked:
            draft.did("kept typed", origin)
    draft.pieces += pieces


def _typed_into(cell: SubmittedCell, origin: Cell) -> str:
    if cell.kind != "code":
        return ""
    if written_file(cell.source):
        return cell.source
    ours = {essence(statement) for statement in statements(origin.source)}
    fixed = bindings(origin.full) if origin.is_locked else {}
    binding = {statement for name, statement in bindings(cell.source).items() if name not in fixed}
    wanted = [s for s in statements(cell.source) if s in binding or s.startswith("sys.")]
    return "".join(s for s in wanted if essence(s) not in ours and not checks_in(s)).rstrip()


def _borrow_from_demonstrations(draft: Draft) -> None:
    """Graders skip demonstrations, but in Jupyter an answer may well lean on an import or a function from one."""
    running = [piece for piece in draft.pieces if piece.runs and not (piece.origin and piece.origin.is_test)]
    bound = {name for piece in running for name in bindings(piece.source)}
    for piece in [p for p in draft.pieces if p.origin and p.origin.is_demonstration and p.kind == "code"]:
        offered = bindings(piece.source).keys() - bound
        users = [p.source for p in running if p.is_students and offered & words(p.source)] if offered else []
        if any(offered & global_names(user) for user in users):
            binding = set(bindings(piece.source).values())
            needed = "".join(statement for statement in statements(piece.source) if statement in binding)
            draft.pieces.insert(draft.pieces.index(piece), DraftCell("code", needed))
            bound |= offered


def _continues(first: str, second: str, certain: bool) -> bool:
    """Whether `second` only works as the rest of `first`. That is `certain` if both carry one answer's label."""
    if len(first) > _LONGEST or not second.strip() or commands(second.lstrip().partition("\n")[0]):
        return False
    if definitions(first) & definitions(second):
        return False
    head, tail = _lines(first), _lines(second)
    if is_cut_short(first):
        is_middle = (certain or second[0].isspace()) and '"""' not in second
        return is_middle or not is_cut_short(f"{first}\n{second}")
    if not head or not tail:
        return certain and bool(written_file(first))
    if _MID_STATEMENT.match(tail[0]) or head[-1].startswith("@"):
        return True
    if tail[0][0].isspace():
        return _goes_on_inside(head, tail, certain)
    return bool(written_file(first)) and (certain or _completes_program(without_writefile(first), second))


def _lines(source: str) -> list[str]:
    return [line.rstrip() for line in bare(source).split("\n") if line.strip()]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _goes_on_inside(head: list[str], tail: list[str], certain: bool) -> bool:
    """IPython also runs a cell that is indented as a whole, such as a pasted try-out."""
    if not _indent(head[-1]):
        return head[-1].endswith(":")
    has_ended = head[-1].lstrip().startswith(("return", "raise")) and _indent(head[-1]) <= _indent(tail[0])
    return certain or not has_ended or bool(_INSIDE.match(tail[0]))


def _completes_program(program: str, rest: str) -> bool:
    """A program is one file. One that prints is complete, and what follows it is a try-out."""
    printers = {name for name in definitions(program) if _PRINTS.search(bindings(program)[name])}

    def prints(source: str) -> bool:
        code = "".join(bare(statement) for statement in statements(source) if not definitions(statement))
        return bool(_PRINTS.search(code) or printers & words(code))

    if prints(program):
        return False
    uses_program = not words(bare(rest)).isdisjoint(bindings(program))
    return uses_program or len(_lines(rest)) > 3
