"""Find every cell that holds an answer, and settle which of them counts."""

import re

from gridlab.lab.model import Cell
from gridlab.lab.source_text import bare, bindings, definitions, essence, same, words
from gridlab.repair.cells import Piece, Repaired
from gridlab.repair.matching import answer_names, as_code, holds_answer
from gridlab.repair.notebook_file import SubmittedCell

_SENTENCE = re.compile(r"^(?:[^\W\d_]++,? ){6}", re.MULTILINE)


def versions_of(done: Repaired, answer: Cell) -> list[Piece]:
    """The cells of code that attempt the answer, unfilled stubs apart."""
    labelled = done.piece_of(answer)
    is_filled = labelled is not None and not is_stub(labelled, answer)
    is_variable = bool(answer_names(answer)) and not definitions(answer.model)

    def counts(piece: Piece) -> bool:
        if answer in (piece.origin, piece.copy_of):
            return piece is labelled or holds_answer(piece.source, answer)
        # A try-out may reuse a variable, and another task may have a helper or an answer of the same name.
        if is_filled and (is_variable or (piece.origin and piece.origin.is_answer)):
            return False
        if piece.origin and not answer_names(answer).isdisjoint(bindings(piece.origin.model)):
            return False
        return holds_answer(piece.source, answer)

    return [p for p in done.pieces if p.runs and p.is_students and counts(p) and not is_stub(p, answer)]


def is_stub(piece: Piece, answer: Cell) -> bool:
    """Whether what the cell defines of the answer is as released, comments apart."""
    if same(piece.source, answer.source):
        return True
    names = definitions(piece.source) & definitions(answer.source)
    return bool(names) and all(_is_unfilled(name, piece.source, answer) for name in names)


def settle(done: Repaired, answer: Cell, versions: list[Piece], test: Piece | None) -> None:
    """As in Run All, the last version above the test counts. It becomes the cell that a marker sees."""
    labelled = done.piece_of(answer)
    assert labelled, "every answer cell is restored"
    if answer.kind != "code":
        if same(labelled.source, answer.source) and (beside := _written_beside(done, labelled)):
            done.elsewhere[answer] = beside
            done.notes.append(f"Took the text beside the empty answer cell of {answer.task_id} as the answer.")
        elif labelled.was_missing and (strays := [piece for piece in done.pieces if _is_own_prose(piece)]):
            done.elsewhere[answer] = strays
            done.notes.append(f"Took the student's other text as the answer to {answer.task_id}, whose cell was gone.")
        return
    _flag_text_cells(done, answer, versions)
    if versions in ([], [labelled]):
        return
    places = {piece: number for number, piece in enumerate(done.pieces)}
    versions = sorted(versions, key=places.__getitem__)
    counted = ([piece for piece in versions if not test or places[piece] < places[test]] or versions)[-1]
    for name in _in_dispute(answer, versions):
        which = "the last one above its test" if test else "the last one"
        done.flags.append(f"There are different versions of {name}. As in Run All, {which} was marked.")
    if labelled not in versions:
        done.notes.append(f"Found the answer to {answer.task_id} in another cell.")
        done.elsewhere[answer] = versions
    holds_all = definitions(labelled.source) & answer_names(answer) <= definitions(counted.source)
    if not counted.origin and (labelled not in versions or holds_all):
        labelled.origin, counted.origin = None, answer


def own_code(done: Repaired, answer: Cell) -> str:
    """An answer's cell, with the student's other cells that belong to it."""
    piece = done.piece_of(answer)
    assert piece, "every answer cell is restored"
    shown = {piece, *done.elsewhere.get(answer, ())}
    if answer.kind != "code":
        shown.update(other for other in _written_beside(done, piece) if not other.origin and other.kind != "code")
        shown.update(other for other in done.pieces if other.copy_of is answer and other.source != piece.source)
    else:
        wanted = (words(piece.source) | answer_names(answer)) - definitions(piece.source)
        shown.update(p for p in done.pieces if not p.origin and p.runs and definitions(p.source) & wanted)
    texts = [other.source for other in done.pieces if other in shown]
    return "\n\n".join([text for text in texts if text != answer.source] or texts)


def _is_unfilled(name: str, source: str, answer: Cell) -> bool:
    return name in definitions(answer.source) and essence(bindings(source)[name]) == essence(
        bindings(answer.source)[name]
    )


def _in_dispute(answer: Cell, versions: list[Piece]) -> list[str]:
    """The names whose versions differ. An unfilled stub counts only where it comes after an attempt."""
    names = sorted(answer_names(answer))
    if not names:
        return [answer.task_id] * any(not same(piece.source, versions[0].source) for piece in versions)
    disputed = []
    for name in names:
        texts: set[tuple[str, ...]] = set()
        for source in (piece.source for piece in versions if name in bindings(piece.source)):
            if texts or not _is_unfilled(name, source, answer):
                texts.add(essence(bindings(source)[name]))
        disputed += [name] * (len(texts) > 1)
    return disputed


def _flag_text_cells(done: Repaired, answer: Cell, versions: list[Piece]) -> None:
    """Run All passes over code in a text cell, but it may be what the student meant to hand in."""
    for piece in done.pieces:
        if piece.kind == "code" or (piece.origin and piece.source == piece.origin.source):
            continue
        if piece.copy_of is answer or not versions:
            code = Piece("code", as_code(SubmittedCell(piece.kind, piece.source)))
            is_new = not is_stub(code, answer) and not any(same(code.source, other.source) for other in versions)
            if is_new and holds_answer(code.source, answer):
                done.flags.append(f"A text cell holds code for {answer.task_id}. As in Run All, it was not run.")
                done.elsewhere |= {} if versions else {answer: [piece]}
                return


def _is_own_prose(piece: Piece) -> bool:
    text = _SENTENCE.search(bare(piece.source)) if piece.kind == "code" else piece.source.strip()
    return not piece.origin and bool(text)


def _written_beside(done: Repaired, piece: Piece) -> list[Piece]:
    """What the student wrote next to a text answer: in cells of their own, or in the question."""
    place = done.pieces.index(piece)
    found = []
    for side in (reversed(done.pieces[:place]), done.pieces[place + 1 :]):
        for other in side:
            if other.origin:
                is_prose = other.kind != "code" and other.is_students and not other.origin.is_answer
                found += [other] * (is_prose and len(words(other.source) - words(other.origin.source)) > 8)
                break
            is_text = other.kind != "code" or not essence(other.source)
            found += [other] * (is_text and bool(other.source.strip()) and not same(other.source, piece.source))
    return found
