"""Put a repaired notebook's cells in an order in which each test comes after what it tests."""

from bisect import bisect_left

from gridlab.grading.lab import Cell, Notebook
from gridlab.grading.matching import answer_names
from gridlab.grading.repair import Piece, Repaired, describe
from gridlab.grading.source_text import bound_names, definitions, global_names, same, statements, words


def arrange(notebook: Notebook, done: Repaired) -> None:
    """Restore deleted and moved cells, and settle which version of each answer counts."""
    answers = [cell for cell in notebook.cells if cell.is_answer]
    _restore_places(notebook, done, pinned={cell for cell in answers if len(_versions(done, cell)) > 1})
    for answer in answers:
        _put_stubs_first(done, answer)
    for test in notebook.cells:
        # An intact notebook of plain tests must run exactly as it does in nbgrader.
        if test.is_test and (test.checked_name or done.notes):
            _delay_test(notebook, done, test)
    for answer in answers:
        _settle_version(notebook, done, answer)


def own_code(done: Repaired, answer: Cell) -> str:
    """An answer's cell, with the student's own cells that it draws on."""
    piece = done.piece_of(answer)
    if not piece:
        return ""
    own = [p for p in done.pieces if not p.origin and p.runs and definitions(p.source) - definitions(piece.source)]
    wanted = words(piece.source) | answer_names(answer)
    return "\n\n".join(p.source for p in done.pieces if p is piece or (p in own and definitions(p.source) & wanted))


def _versions(done: Repaired, answer: Cell) -> list[Piece]:
    """The cells that define what the answer should, untouched stubs apart."""
    names = answer_names(answer)
    return [
        piece
        for piece in done.pieces
        if (piece.origin is answer or (piece.runs and not piece.origin and names & definitions(piece.source)))
        and not same(piece.source, answer.source)
    ]


def _restore_places(notebook: Notebook, done: Repaired, pinned: set[Cell]) -> None:
    rank = {cell: number for number, cell in enumerate(notebook.cells)}
    present = {piece.origin: piece for piece in done.pieces if piece.origin}
    in_place = {notebook.cells[number] for number in _longest_rising([rank[cell] for cell in present])} | pinned
    previous = None
    for cell in notebook.cells:
        piece = present.get(cell)
        matters = cell.grade_id or (cell.kind == "code" and not cell.is_demonstration and cell.source.strip())
        if matters and not (piece and cell in in_place):
            if piece:
                done.pieces.remove(piece)
            done.notes.append(f"Moved {describe(cell)} back." if piece else f"Restored {describe(cell)}.")
            piece = piece or Piece(cell.kind, cell.full, cell, not cell.is_demonstration)
            place = done.pieces.index(previous) + 1 if previous else 0
            while cell.is_test and place < len(done.pieces) and not done.pieces[place].origin:
                place += 1
            done.pieces.insert(place, piece)
            previous = piece
        elif piece and cell in in_place and cell not in pinned:
            previous = piece


def _longest_rising(numbers: list[int]) -> list[int]:
    """The longest subsequence that rises: the cells that were not moved."""
    best: list[list[int]] = []
    for number in numbers:
        length = bisect_left(best, number, key=lambda run: run[-1])
        best[length : length + 1] = [[*(best[length - 1] if length else []), number]]
    return best[-1] if best else []


def _put_stubs_first(done: Repaired, answer: Cell) -> None:
    """A stub that was left behind must not undo the answer, but may hold code that the answer needs."""
    versions = _versions(done, answer)
    if versions and definitions(answer.source):
        first = done.pieces.index(versions[0])
        for stub in [piece for piece in done.pieces[first:] if piece.runs and same(piece.source, answer.source)]:
            done.pieces.remove(stub)
            done.pieces.insert(first, stub)


def _delay_test(notebook: Notebook, done: Repaired, test: Cell) -> None:
    """Move a test below an answer, helper or import that it needs and that only comes later."""
    piece, answer = done.piece_of(test), notebook.answer_to(test)
    if not piece or not answer:
        return
    place = done.pieces.index(piece)
    written = [
        (number, p)
        for number, p in enumerate(done.pieces)
        if p.runs and p.is_students and not (p.origin and same(p.source, p.origin.source))
    ]
    earlier = {name for p in done.pieces[:place] if p.runs and not p.is_students for name in bound_names(p.source)}
    wanted, needed = set(answer_names(answer)), place
    pending = list(wanted)
    while pending:
        name = pending.pop()
        definers = [(number, p) for number, p in written if name in bound_names(p.source)]
        if definers and (name not in earlier or name in answer_names(answer)):
            needed = max(needed, definers[0][0])
            later = {n for number, p in written if number > needed for n in bound_names(p.source)}
            source = [p for number, p in definers if number <= needed][-1].source
            helpers = later.union(*(definitions(p.source) for _, p in written if not p.origin)) - wanted
            if helpers & words(source):
                pending += (new := global_names(source) - wanted)
                wanted |= new
    if needed > place:
        done.pieces.insert(needed, done.pieces.pop(place))
        done.notes.append(f"Ran {describe(test)} later, after the code that it needs.")


def _settle_version(notebook: Notebook, done: Repaired, answer: Cell) -> None:
    """As in Run All, the last version above the test counts. It becomes the cell that a marker sees."""
    versions, labelled = _versions(done, answer), done.piece_of(answer)
    if not labelled or versions in ([], [labelled]):
        return
    test = done.piece_of(next((c for c in notebook.cells if c.is_test and notebook.answer_to(c) is answer), None))
    above = [piece for piece in versions if not test or done.pieces.index(piece) < done.pieces.index(test)]
    counted = (above or versions)[-1]
    for name in sorted(answer_names(answer)):
        texts = [s for piece in versions for s in _definitions_of(name, piece.source)]
        if any(not same(text, texts[0]) for text in texts):
            which = "the last one above its test" if test else "the last one"
            done.flags.append(f"There are different versions of {name}; as in Run All, {which} was marked.")
    if labelled not in versions:
        done.notes.append(f"Found the answer to {answer.task_id} in another cell.")
    if labelled not in versions or definitions(labelled.source) & answer_names(answer) <= definitions(counted.source):
        labelled.origin, counted.origin = None, answer


def _definitions_of(name: str, source: str) -> list[str]:
    if name not in definitions(source):
        return []
    return [source] if name.endswith(".py") else [s for s in statements(source) if name in definitions(s)][-1:]
