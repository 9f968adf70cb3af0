"""Put a repaired notebook's cells in an order in which each test comes after what it tests."""

import builtins

from gridlab.lab.model import Cell, Notebook
from gridlab.lab.source_text import bindings, definitions, global_names, words
from gridlab.repair.cells import Piece, Repaired, describe
from gridlab.repair.matching import answer_names, in_order, matters
from gridlab.repair.versions import is_stub, settle, versions_of

_MAX_NEEDS = 200


def arrange(notebook: Notebook, done: Repaired) -> None:
    """Restore deleted and moved cells, and settle which version of each answer counts."""
    versions = {cell: versions_of(done, cell) for cell in notebook.cells if cell.is_answer}
    _restore_places(notebook, done, versions)
    for answer, pieces in versions.items():
        _put_stubs_first(done, answer, pieces)
    tests = _tests(notebook)
    for test, answer in tests.items():
        # An intact notebook of plain tests must run exactly as it does in nbgrader.
        is_astray = versions[answer] and done.piece_of(answer) not in versions[answer]
        if notebook.uses_labkit or done.notes or is_astray:
            _delay_test(done, test, answer, versions[answer])
    for answer, pieces in versions.items():
        settle(done, answer, pieces, done.piece_of(next((t for t in tests if tests[t] is answer), None)))


def _tests(notebook: Notebook) -> dict[Cell, Cell]:
    """The answer that each test tries out. A locked cell that shows an answer to its marker counts as a test."""
    tests = {}
    for before, cell in zip([None, *notebook.cells], notebook.cells):
        if cell.is_test and (answer := notebook.answer_to(cell)):
            tests[cell] = answer
        elif before and before.is_answer and cell.is_locked and cell.kind == "code":
            tests |= {cell: before} if definitions(before.source) & words(cell.source) else {}
    return tests


def _restore_places(notebook: Notebook, done: Repaired, versions: dict[Cell, list[Piece]]) -> None:
    present = {piece.origin: piece for piece in done.pieces if piece.origin}
    origins = [piece.origin if piece.origin and matters(piece.origin) else None for piece in done.pieces]
    in_place = {origins[place] for place in in_order(notebook, origins)}
    anchor: Piece | None = None  # The last cell that matters and is in its place.
    prose: list[Piece] = []
    for cell in notebook.cells:
        piece = present.get(cell)
        if not matters(cell):
            prose += [piece] if piece else []
            continue
        if cell not in in_place:
            if piece and cell.is_answer and _is_tied(done, piece, versions[cell]):
                continue
            if piece:
                done.pieces.remove(piece)
                done.notes.append(f"Moved {describe(cell)} back to its place.")
            else:
                piece = Piece(cell.kind, cell.full, cell, not cell.is_demonstration, was_missing=True)
                done.notes.append(f"Restored {describe(cell)}, which was missing.")
            place = done.pieces.index(anchor) + 1 if anchor else 0
            # It goes after the prose that leads up to it, and a test also after the student's cells there.
            for number, other in enumerate(done.pieces[place:], place + 1):
                if other.origin and other not in prose:
                    break
                place = number if other.origin or cell.is_test else place
            done.pieces.insert(place, piece)
        anchor, prose = piece, []


def _is_tied(done: Repaired, piece: Piece, versions: list[Piece]) -> bool:
    """Whether moving an answer could change which version counts, or part it from code that it needs."""
    own = {name for other in done.pieces if other.runs and not other.origin for name in bindings(other.source)}
    return len(versions) > 1 or (piece.runs and not own.isdisjoint(global_names(piece.source)))


def _put_stubs_first(done: Repaired, answer: Cell, versions: list[Piece]) -> None:
    """A stub that was left behind must not undo the answer, but may hold code that the answer needs."""
    if versions:
        first = min(map(done.pieces.index, versions))
        for piece in done.pieces[first:]:
            if piece.runs and piece.origin in (None, answer) and piece not in versions and is_stub(piece, answer):
                done.pieces.remove(piece)
                done.pieces.insert(first, piece)
                first += 1
                done.notes.append(f"Ran the unfilled stub of {answer.task_id} before the answer, which it would undo.")


def _delay_test(done: Repaired, test: Cell, answer: Cell, versions: list[Piece]) -> None:
    """Move a test below an answer, helper or import that it needs and that only comes later."""
    piece = done.piece_of(test)
    assert piece, "every locked cell is restored"
    place = done.pieces.index(piece)
    needed = max(place, min(map(done.pieces.index, versions), default=place))
    binders: dict[str, list[tuple[int, str]]] = {}
    for number, other in enumerate(done.pieces):
        origin = other.origin
        if not other.runs or other is piece or (origin and origin.checked_name):
            continue
        unfilled = bindings(origin.source) if origin and origin.is_answer else {}
        for name, statement in bindings(other.source).items():
            if not (statement == unfilled.get(name) and "NotImplementedError" in statement):
                binders.setdefault(name, []).append((number, statement))
    wanted = [name for name in sorted(answer_names(answer)) if versions]
    if not test.checked_name:
        wanted += sorted(global_names(test.full) - bindings(test.full).keys() - set(wanted))
    late = {name for name, found in binders.items() if found[0][0] > place}
    for name in wanted:
        # A later `list = [1, 2]` is not what an answer means by `list`.
        if name not in binders or (name in late and hasattr(builtins, name) and name not in answer_names(answer)):
            continue
        needed = max(needed, binders[name][0][0])
        statement = [text for number, text in binders[name] if number <= needed][-1]
        # Parsing is slow, and most answers name nothing that could lead further.
        if len(wanted) < _MAX_NEEDS and any(word in binders and word not in wanted for word in words(statement)):
            wanted += sorted((binders.keys() & global_names(statement)).difference(wanted))[:_MAX_NEEDS]
    if needed > place:
        done.pieces.insert(needed, done.pieces.pop(place))
        done.notes.append(f"Ran {describe(test)} later, after the code that it needs.")
