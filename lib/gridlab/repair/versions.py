"""Find every cell that holds an answer, and settle which of them counts."""

import re

from gridlab.lab.model import Cell, Notebook
from gridlab.notes import AnyFlag, CodeInTextCell, DifferentVersions
from gridlab.repair.cells import Draft, DraftCell, Versions
from gridlab.repair.matching import answer_names, as_code, holds_answer
from labkit.source import bare, bindings, definitions, essence, is_stub, is_unfilled, same, words

_MOST_VERSIONS = 12
_SENTENCE = re.compile(r"^(?:[^\W\d_]++,? ){6}", re.MULTILINE)


def versions_of(notebook: Notebook, draft: Draft, answer: Cell) -> list[DraftCell]:
    """The cells of code that attempt the answer, unfilled stubs apart."""
    labelled = draft.piece_of(answer)
    is_filled = labelled is not None and not is_stub(labelled.source, answer.source)
    is_variable = bool(answer_names(answer)) and not definitions(answer.model)
    # Any cell may use a variable's name for something else. Where all is in place, only one beside the stub means it.
    near = _own_cells_around(draft, labelled) if labelled and draft.intact and is_variable else None

    def counts(piece: DraftCell) -> bool:
        if answer in (piece.origin, piece.copy_of):
            return piece is labelled or holds_answer(piece.source, answer)
        if is_variable and (is_filled or (near is not None and piece not in near)):
            return False
        if origin := piece.origin:
            if same(piece.source, origin.source) or (draft.intact and not notebook.uses_labkit):
                return False
            # Another task may have a helper or an answer of the same name.
            if origin.is_answer and (is_filled or not answer_names(answer)):
                return False
            if not answer_names(answer).isdisjoint(bindings(origin.model)):
                return False
        return holds_answer(piece.source, answer)

    return [p for p in draft.pieces if p.runs and p.is_students and counts(p) and not is_stub(p.source, answer.source)]


def is_untouched(draft: Draft, answer: Cell) -> bool:
    piece = draft.piece_of(answer)
    assert piece, "every answer cell is restored"
    if not same(piece.source, answer.source) or answer in draft.elsewhere:
        return False
    # Students often leave the stub alone and write in a new cell below it.
    following = draft.pieces[draft.pieces.index(piece) + 1 :][:1]
    return not any(not p.origin and p.kind == piece.kind and p.source.strip() for p in following)


def settle(draft: Draft, answer: Cell, versions: list[DraftCell], test: DraftCell | None, chosen: str | None) -> None:
    """A marker's choice counts or else, as in Run All, the last version above the test. It becomes the answer cell."""
    labelled = draft.piece_of(answer)
    assert labelled, "every answer cell is restored"
    if answer.kind != "code":
        _gather_text(draft, answer, labelled)
        return
    unrun = _code_in_text_cell(draft, answer, versions)
    if not unrun and versions in ([], [labelled]):
        return
    places = {piece: number for number, piece in enumerate(draft.pieces)}
    versions = sorted(versions, key=places.__getitem__)
    flags = _doubts(answer, versions, unrun, test)
    offered = {as_code(piece): piece for piece in [*(versions or [labelled]), *filter(None, [unrun])]}
    above_test = [piece for piece in versions if not test or places[piece] < places[test]]
    counted = (above_test or versions or [labelled])[-1]
    if flags and chosen in offered:
        counted = offered[chosen]
        _run_last(draft, counted, test)
        versions = list(dict.fromkeys([*versions, counted]))
    else:
        draft.flags += flags
    if flags:
        sources = tuple(dict.fromkeys([*list(offered)[-_MOST_VERSIONS:], counted.source]))
        draft.versions[answer.grade_id] = Versions(sources, sources.index(counted.source), flags)
    if versions:
        _relabel(draft, answer, labelled, counted, versions)
    elif unrun:
        draft.elsewhere[answer] = [unrun]


def answer_cells(draft: Draft, answer: Cell) -> list[DraftCell]:
    """An answer's cell, with the student's other cells that belong to it."""
    piece = draft.piece_of(answer)
    assert piece, "every answer cell is restored"
    shown = {piece, *draft.elsewhere.get(answer, ())}
    if answer.kind != "code":
        shown.update(other for other in _written_beside(draft, piece) if not other.origin and other.kind != "code")
        shown.update(other for other in draft.pieces if other.copy_of is answer and other.source != piece.source)
    else:
        wanted = (words(piece.source) | answer_names(answer)) - definitions(piece.source)
        shown.update(p for p in draft.pieces if not p.origin and p.runs and definitions(p.source) & wanted)
    cells = [other for other in draft.pieces if other in shown]
    return [cell for cell in cells if cell.source != answer.source] or cells


def _in_dispute(answer: Cell, versions: list[DraftCell]) -> list[str]:
    """The names whose versions differ. An unfilled stub counts only where it comes after an attempt."""
    names = sorted(answer_names(answer))
    if not names:
        return [] if all(same(piece.source, versions[0].source) for piece in versions) else [answer.task_id]
    disputed = []
    for name in names:
        texts: set[tuple[str, ...]] = set()
        for source in (piece.source for piece in versions if name in bindings(piece.source)):
            if texts or not is_unfilled(name, source, answer.source):
                texts.add(essence(bindings(source)[name]))
        if len(texts) > 1:
            disputed.append(name)
    return disputed


def _own_cells_around(draft: Draft, labelled: DraftCell) -> set[DraftCell]:
    """The cells that the student added between the answers before and after this one."""
    place = draft.pieces.index(labelled)
    found = set()
    for side in (reversed(draft.pieces[:place]), draft.pieces[place + 1 :]):
        for other in side:
            if not other.origin:
                found.add(other)
            elif other.origin.is_answer:
                break
    return found


def _doubts(
    answer: Cell, versions: list[DraftCell], unrun: DraftCell | None, test: DraftCell | None
) -> tuple[AnyFlag, ...]:
    in_text = [CodeInTextCell(answer.task_id)] if unrun else []
    return *in_text, *(DifferentVersions(name, test is not None) for name in _in_dispute(answer, versions))


def _run_last(draft: Draft, piece: DraftCell, test: DraftCell | None) -> None:
    """Have a version run right before its test or, if it has none, after all the others."""
    piece.kind, piece.source, piece.runs = "code", as_code(piece), True
    if not test:
        draft.pieces.remove(piece)
        draft.pieces.append(piece)
    elif draft.pieces.index(piece) < draft.pieces.index(test):
        draft.pieces.remove(piece)
        draft.pieces.insert(draft.pieces.index(test), piece)
    else:  # The version stays below whatever it needs.
        draft.pieces.remove(test)
        draft.pieces.insert(draft.pieces.index(piece) + 1, test)


def _relabel(draft: Draft, answer: Cell, labelled: DraftCell, counted: DraftCell, versions: list[DraftCell]) -> None:
    if labelled not in versions:
        draft.did("found elsewhere", answer)
        draft.elsewhere[answer] = versions
    holds_all = definitions(labelled.source) & answer_names(answer) <= definitions(counted.source)
    if not counted.origin and (labelled not in versions or holds_all):
        labelled.origin, counted.origin = None, answer


def _code_in_text_cell(draft: Draft, answer: Cell, versions: list[DraftCell]) -> DraftCell | None:
    """Run All passes over code in a text cell, but it may be what the student meant to hand in."""
    for piece in draft.pieces:
        if piece.kind == "code" or (piece.origin and piece.source == piece.origin.source):
            continue
        if piece.copy_of is answer or not versions:
            code = DraftCell("code", as_code(piece))
            is_new = not is_stub(code.source, answer.source) and not any(
                same(code.source, other.source) for other in versions
            )
            if is_new and holds_answer(code.source, answer):
                return piece
    return None


def _gather_text(draft: Draft, answer: Cell, labelled: DraftCell) -> None:
    if same(labelled.source, answer.source) and (beside := _written_beside(draft, labelled)):
        draft.elsewhere[answer] = beside
        draft.did("found beside", answer)
    elif labelled.was_missing and (strays := [piece for piece in draft.pieces if _is_own_prose(piece)]):
        draft.elsewhere[answer] = strays
        draft.did("found in prose", answer)


def _is_own_prose(piece: DraftCell) -> bool:
    text = _SENTENCE.search(bare(piece.source)) if piece.kind == "code" else piece.source.strip()
    return not piece.origin and bool(text)


def _written_beside(draft: Draft, piece: DraftCell) -> list[DraftCell]:
    """What the student wrote next to a text answer: in cells of their own, or in the question."""
    place = draft.pieces.index(piece)
    found = []
    for side in (reversed(draft.pieces[:place]), draft.pieces[place + 1 :]):
        for other in side:
            if other.origin:
                is_prose = other.kind != "code" and other.is_students and not other.origin.is_answer
                if is_prose and len(words(other.source) - words(other.origin.source)) > 8:
                    found.append(other)
                break
            is_text = other.kind != "code" or not essence(other.source)
            if is_text and other.source.strip() and not same(other.source, piece.source):
                found.append(other)
    return found
