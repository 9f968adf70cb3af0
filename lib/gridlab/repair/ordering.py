"""Put a repaired notebook's cells in an order in which each test comes after what it tests."""

from collections.abc import Mapping

from gridlab.lab.model import Cell, Notebook
from gridlab.repair.cells import Draft, DraftCell
from gridlab.repair.matching import answer_names, in_order, matters
from gridlab.repair.versions import settle, versions_of
from labkit.source import StubState, answer_state, bindings, definitions, global_names, is_stub, last_needed, words


def arrange(notebook: Notebook, draft: Draft, chosen: Mapping[str, str]) -> None:
    """Restore deleted and moved cells, and settle which version of each answer counts."""
    versions = {cell: versions_of(notebook, draft, cell) for cell in notebook.cells if cell.is_answer}
    _restore_places(notebook, draft, versions)
    for answer, pieces in versions.items():
        _put_stubs_first(draft, answer, pieces)
    tests = _tests(notebook)
    for test, answer in tests.items():
        # An intact notebook of plain tests must run exactly as it does in nbgrader.
        is_astray = versions[answer] and draft.piece_of(answer) not in versions[answer]
        if notebook.uses_labkit or not draft.intact or is_astray:
            _delay_test(draft, test, answer, versions[answer])
    for answer, pieces in versions.items():
        test_cell = draft.piece_of(next((test for test in tests if tests[test] is answer), None))
        settle(draft, answer, pieces, test_cell, chosen.get(f"{notebook.name}/{answer.grade_id}"))


def _tests(notebook: Notebook) -> dict[Cell, Cell]:
    """The answer that each test tries out. A locked cell that shows an answer to its marker counts as a test."""
    tests = {}
    for before, cell in zip([None, *notebook.cells], notebook.cells):
        if cell.is_test and (answer := notebook.answer_to(cell)):
            tests[cell] = answer
        elif before and _shows(cell, before):
            tests[cell] = before
    return tests


def _shows(cell: Cell, answer: Cell) -> bool:
    is_supplied = cell.is_locked and cell.kind == "code"
    return answer.is_answer and is_supplied and bool(definitions(answer.source) & words(cell.source))


def _restore_places(notebook: Notebook, draft: Draft, versions: dict[Cell, list[DraftCell]]) -> None:
    present = {piece.origin: piece for piece in draft.pieces if piece.origin}
    origins = [piece.origin if piece.origin and matters(piece.origin) else None for piece in draft.pieces]
    in_place = {origins[place] for place in in_order(notebook, origins)}
    anchor: DraftCell | None = None  # The last cell that matters and is in its place.
    prose: list[DraftCell] = []
    for cell in notebook.cells:
        piece = present.get(cell)
        if not matters(cell):
            if piece:
                prose.append(piece)
            continue
        if cell not in in_place:
            if piece and cell.is_answer and _is_tied(draft, piece, versions[cell]):
                continue
            if piece:
                draft.pieces.remove(piece)
                draft.did("moved", cell)
            else:
                piece = DraftCell(cell.kind, cell.full, cell, not cell.is_demonstration, was_missing=True)
                draft.did("restored", cell)
            place = draft.pieces.index(anchor) + 1 if anchor else 0
            # It goes after the prose that leads up to it, and a test also after the student's cells there.
            for number, other in enumerate(draft.pieces[place:], place + 1):
                if other.origin and other not in prose:
                    break
                place = number if other.origin or cell.is_test else place
            draft.pieces.insert(place, piece)
        anchor, prose = piece, []


def _is_tied(draft: Draft, piece: DraftCell, versions: list[DraftCell]) -> bool:
    """Whether moving an answer could change which version counts, or part it from code that it needs."""
    own = {name for other in draft.pieces if other.runs and not other.origin for name in bindings(other.source)}
    return len(versions) > 1 or (piece.runs and not own.isdisjoint(global_names(piece.source)))


def _put_stubs_first(draft: Draft, answer: Cell, versions: list[DraftCell]) -> None:
    """A stub that was left behind must not undo the answer, but may hold code that the answer needs."""
    if versions:
        first = min(map(draft.pieces.index, versions))
        for piece in draft.pieces[first:]:
            if (
                piece.runs
                and piece.origin in (None, answer)
                and piece not in versions
                and is_stub(piece.source, answer.source)
            ):
                draft.pieces.remove(piece)
                draft.pieces.insert(first, piece)
                first += 1
                draft.did("stub first", answer)


def _delay_test(draft: Draft, test: Cell, answer: Cell, versions: list[DraftCell]) -> None:
    """Move a test below an answer, helper or import that it needs and that only comes later."""
    piece = draft.piece_of(test)
    assert piece, "every locked cell is restored"
    place = draft.pieces.index(piece)
    needed = max(place, min(map(draft.pieces.index, versions), default=place))
    binders: dict[str, list[tuple[int, str]]] = {}
    for number, other in enumerate(draft.pieces):
        origin = other.origin
        if not other.runs or other is piece or (origin and origin.checked_name):
            continue
        unfilled = bindings(origin.source) if origin and origin.is_answer else {}
        for name, statement in bindings(other.source).items():
            if not (statement == unfilled.get(name) and answer_state(name, statement) is not StubState.WRITTEN):
                binders.setdefault(name, []).append((number, statement))
    # A variable is worked out where it stands, so nothing further down can help it.
    wanted = sorted(answer_names(answer)) if versions and definitions(answer.model) else []
    if not test.checked_name:
        wanted += sorted(global_names(test.full) - bindings(test.full).keys() - answer_names(answer))
    needed, _ = last_needed(wanted, binders, place, needed, answer_names(answer))
    if needed > place:
        draft.pieces.insert(needed, draft.pieces.pop(place))
        draft.did("delayed", test)
