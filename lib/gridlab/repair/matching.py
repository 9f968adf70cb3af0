"""Work out which submitted file is which of the lab's notebooks, and which cell is which."""

import ast
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from gridlab.errors import Ungradable
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.notes import (
    AnyFlag,
    BadFile,
    BadFiles,
    ExtraFile,
    MayBeWrongFile,
    NoNotebook,
    OtherLab,
    RivalNotebooks,
    TooManyNotebooks,
)
from gridlab.repair.cells import DraftCell
from gridlab.repair.notebook_file import SubmittedCell, SubmittedNotebook, read_notebook
from labkit.source import bindings, checks_in, code_in_text, definitions, essence, parse, same, words

_ALIKE = 0.7
_MAX_NOTEBOOKS = 50


@dataclass(frozen=True)
class Match:
    """A submitted notebook, with the lab's cell for each of its cells, or None for a cell of the student's own."""

    file: SubmittedNotebook
    origins: list[Cell | None]
    flags: tuple[AnyFlag, ...] = ()

    @property
    def work(self) -> list[str]:
        """What the student wrote."""
        pairs = zip(self.file.cells, self.origins)
        return [c.source for c, o in pairs if (o.is_answer and not same(c.source, o.source) if o else _defines(c))]


def match_notebooks(lab: Lab, files: Mapping[str, bytes]) -> dict[str, Match]:
    """The file for each of the lab's notebooks that was handed in."""
    names = sorted((name for name in files if name.lower().endswith(".ipynb")), key=lambda name: (len(name), name))
    if len(names) > _MAX_NOTEBOOKS:
        raise Ungradable(TooManyNotebooks(_MAX_NOTEBOOKS))
    expected = {f"{notebook.name}.ipynb": notebook for notebook in lab.notebooks}
    candidates: dict[str, list[Match]] = {}
    refusals: list[BadFile] = []
    for name in names:
        try:
            file = read_notebook(name, files[name])
            notebook, match = _best_fit(lab, file, expected.get(PurePosixPath(name).name))
            candidates.setdefault(notebook.name, []).append(match)
        except Ungradable as error:
            assert isinstance(error.cause, BadFile)
            refusals.append(error.cause)
    # The file that was refused may be the very one that is missing.
    if not candidates or (refusals and len(candidates) < len(expected)):
        raise Ungradable(BadFiles(tuple(refusals)) if refusals else NoNotebook())
    return {name: _choose(name, matches, refusals) for name, matches in candidates.items()}


def answer_names(answer: Cell) -> frozenset[str]:
    """The names that an answer is meant to define."""
    if answer.kind != "code":
        return frozenset()
    if names := definitions(answer.source) or definitions(answer.model):
        return names
    return frozenset(name for name, text in bindings(answer.model).items() if "import" not in words(text))


def holds_answer(source: str, answer: Cell) -> bool:
    """Whether the code is an attempt at this answer, or at a part of it."""
    if names := answer_names(answer):
        return not names.isdisjoint(definitions(source) if definitions(answer.model) else bindings(source))
    # A docstring to fill in, such as a header, is known by its labels.
    labels = words(answer.source)
    is_form = answer.kind == "code" and not essence(answer.model) and source.lstrip().startswith(('"""', "'''"))
    return is_form and len(labels & words(source)) > _ALIKE * len(labels)


def fills_in(source: str, supplied: Cell) -> bool:
    """Whether the cell is a form, such as nbgrader's `NAME = ""`, and this text sets its blanks and nothing else."""
    blanks = set()
    for statement in parse(supplied.source).body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant("" | None) | ast.List([])):
                blanks.add(name)
            case ast.Assign([ast.Name(name)], ast.Constant(str())) if not supplied.is_locked:
                blanks.add(name)  # It may say "Your name".
            case _:
                return False
    return bool(blanks and bindings(source)) and bindings(source).keys() <= blanks


def as_code(cell: SubmittedCell | DraftCell) -> str:
    return cell.source if cell.kind == "code" else code_in_text(cell.source)


def matters(cell: Cell) -> bool:
    """Whether the cell must be there, and in its place, for the marks to be right."""
    return bool(cell.grade_id or (cell.kind == "code" and not cell.is_demonstration and cell.source.strip()))


def in_order(notebook: Notebook, origins: Sequence[Cell | None]) -> list[int]:
    """The places of the cells that were not moved: the most that are in the lab's order. Of two copies, the later."""
    rank = {cell: number for number, cell in enumerate(notebook.cells)}
    runs: list[list[tuple[int, int]]] = []
    for place, origin in enumerate(origins):
        if origin:
            length = bisect_left(runs, rank[origin], key=lambda run: run[-1][0])
            runs[length : length + 1] = [[*(runs[length - 1] if length else []), (rank[origin], place)]]
    return [place for _, place in runs[-1]] if runs else []


def _best_fit(lab: Lab, file: SubmittedNotebook, named: Notebook | None) -> tuple[Notebook, Match]:
    fits = {notebook: _recognise(notebook, file.cells) for notebook in lab.notebooks}
    likeness = {notebook: _likeness(notebook, file.cells, origins) for notebook, origins in fits.items()}
    notebook = max(fits, key=lambda notebook: (likeness[notebook], notebook is named))
    if not any(cell.is_answer or cell.is_graded for cell in (named or notebook).cells):
        notebook = named or notebook
    elif not likeness[notebook]:
        theirs = [check.name for cell in file.cells for check in checks_in(cell.source)]
        theirs = theirs or [cell.grade_id for cell in file.cells if cell.grade_id]
        raise Ungradable(OtherLab(file.name, lab.name, tuple(task[:60] for task in theirs[:3])))
    origins = fits[notebook]
    _place_by_position(notebook, file.cells, origins)
    is_scant = 3 * len({o for o in origins if o and matters(o)}) < sum(map(matters, notebook.cells))
    flags = (MayBeWrongFile(file.name, lab.name),) if is_scant else ()
    return notebook, Match(file, origins, flags)


def _likeness(notebook: Notebook, cells: list[SubmittedCell], origins: list[Cell | None]) -> int:
    """How much of the notebook is there. Labels and stubs prove little, since many labs have the same ones."""
    tests, answers, supplied, labelled = (set[Cell]() for _ in range(4))
    foreign = False
    for cell, origin in zip(cells, origins):
        if not origin:
            foreign |= bool(cell.grade_id or checks_in(cell.source))
        elif origin.is_answer:
            if holds_answer(as_code(cell), origin):
                answers.add(origin)
        elif cell.source == origin.source:
            (tests if origin.is_test else supplied).add(origin)
        elif origin.is_test and (answer := notebook.answer_to(origin)) and answer_names(answer) & words(cell.source):
            tests.add(origin)
        else:
            foreign |= cell.pristine
        if origin and cell.grade_id == origin.grade_id and (origin.is_answer or origin.is_graded):
            labelled.add(origin)
    total = sum(cell.is_answer for cell in notebook.cells)
    if tests or 2 * len(answers) > total or 2 * len(supplied) > sum(not c.is_answer for c in notebook.cells):
        return len(tests | answers | supplied | labelled)
    # One function with the right name may be no more than a helper in another lab.
    return 0 if foreign else len(answers | labelled)


def _defines(cell: SubmittedCell) -> bool:
    return cell.kind == "code" and bool(definitions(cell.source))


def _choose(name: str, matches: list[Match], refusals: list[BadFile]) -> Match:
    best = max(matches, key=lambda match: (not match.flags, len(match.work), match.file.name == f"{name}.ipynb"))
    others = [match.file.name for match in matches if match.work and match.work != best.work]
    flags = [RivalNotebooks(best.file.name, tuple(others))] if others else []
    return replace(best, flags=(*best.flags, *flags, *map(ExtraFile, refusals)))


def _recognise(notebook: Notebook, cells: list[SubmittedCell]) -> list[Cell | None]:
    """Match by label, then by equal text, then by what a cell defines or how it reads."""
    by_grade_id = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id}
    by_id = {cell.id: cell for cell in notebook.cells if cell.id}
    origins = [by_grade_id.get(cell.grade_id) or by_id.get(cell.id) for cell in cells]
    if all(origins):
        return origins
    counts = Counter(cell.source.strip() for cell in notebook.cells)
    labelled = set(origins)
    by_text = {
        text: cell
        for cell in notebook.cells
        if (text := cell.source.strip()) and counts[text] == 1 and (cell.checked_name or cell not in labelled)
    }
    origins = [origin or by_text.get(cell.source.strip()) for cell, origin in zip(cells, origins)]
    missing = set(notebook.cells).difference(origins)
    # Answers go first, so that none is taken for a cell that is replaced or skipped.
    for wanted in sorted((cell for cell in notebook.cells if cell in missing), key=lambda cell: not cell.is_answer):
        if wanted.is_answer:
            free = [i for i, origin in enumerate(origins) if not origin]
            found = [i for i in free if holds_answer(as_code(cells[i]), wanted)]
            found.sort(key=lambda i: cells[i].kind != "code")
        else:
            found = [i for i, origin in enumerate(origins) if not origin and _alike(cells[i], wanted)]
        if found:
            origins[found[0]] = wanted
    return origins


def _alike(cell: SubmittedCell, wanted: Cell) -> bool:
    if wanted.checked_name:
        return any(check.name == wanted.checked_name for check in checks_in(cell.source))
    if cell.kind != wanted.kind or not (ours := words(wanted.source)):
        return False
    if wanted.kind == "code" and not wanted.is_test:
        return wanted.source.strip() in cell.source or fills_in(cell.source, wanted)
    theirs = words(cell.source)
    shared = len(theirs & ours)
    return shared >= _ALIKE * (len(theirs) + len(ours) - shared)


def _place_by_position(notebook: Notebook, cells: list[SubmittedCell], origins: list[Cell | None]) -> None:
    """Give a cell that is still missing the unclaimed cell that stands where it should."""
    present = set(origins)
    if present.issuperset(notebook.cells):
        return
    places = {origins[place]: place for place in in_order(notebook, origins)}
    start = 0
    for number, wanted in enumerate(notebook.cells):
        if wanted not in present:
            end = next((places[cell] for cell in notebook.cells[number:] if cell in places), len(cells))
            free = [i for i in range(start, end) if not origins[i] and cells[i].source.strip()]
            found = [i for i in free if cells[i].kind == wanted.kind and same(cells[i].source, wanted.source)]
            if wanted.is_answer and not found and not _is_answered_elsewhere(wanted, cells):
                found = [i for i in free if cells[i].kind == wanted.kind and not cells[i].pristine]
            if found:
                origins[found[0]], places[wanted] = wanted, found[0]
        start = places.get(wanted, start - 1) + 1


def _is_answered_elsewhere(answer: Cell, cells: list[SubmittedCell]) -> bool:
    return bool(definitions(answer.model)) and any(holds_answer(c.source, answer) for c in cells if c.kind == "code")
