"""Work out which submitted file is which of the lab's notebooks, and which cell is which."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from gridlab.grading.lab import Cell, Lab, Notebook
from gridlab.grading.notebook_file import SubmittedCell, SubmittedNotebook, read_notebook
from gridlab.grading.result import Ungradable
from gridlab.grading.source_text import bound_names, definitions, same, words

_ALIKE = 0.7
_MAX_NOTEBOOKS = 50


@dataclass(frozen=True)
class Match:
    """A submitted notebook, with the lab's cell for each of its cells, or None for a cell of the student's own."""

    file: SubmittedNotebook
    origins: list[Cell | None]
    flags: tuple[str, ...] = ()

    @property
    def answers(self) -> list[str]:
        pairs = zip(self.file.cells, self.origins)
        return [c.source for c, origin in pairs if origin and origin.is_answer and not same(c.source, origin.source)]


def match_notebooks(lab: Lab, files: Mapping[str, bytes]) -> dict[str, Match]:
    """The file for each of the lab's notebooks that was handed in."""
    names = sorted((name for name in files if name.lower().endswith(".ipynb")), key=lambda name: (len(name), name))
    if len(names) > _MAX_NOTEBOOKS:
        raise Ungradable(f"The submission holds more than {_MAX_NOTEBOOKS} notebooks. Ask for the lab's alone.")
    expected = {f"{notebook.name}.ipynb": notebook for notebook in lab.notebooks}
    candidates: dict[str, list[Match]] = {}
    refusals = []
    for name in names:
        try:
            file = read_notebook(name, files[name])
            notebook, match = _best_fit(lab, file, expected.get(PurePosixPath(name).name))
            candidates.setdefault(notebook.name, []).append(match)
        except Ungradable as error:
            refusals.append(str(error))
    # The file that was refused may be the very one that is missing.
    if not candidates or (refusals and len(candidates) < len(expected)):
        raise Ungradable(" ".join(refusals) or "The submission holds no notebook. Ask for the .ipynb file.")
    return {name: _choose(name, matches, refusals) for name, matches in candidates.items()}


def _best_fit(lab: Lab, file: SubmittedNotebook, named: Notebook | None) -> tuple[Notebook, Match]:
    fits = [(notebook, _recognise(notebook, file.cells)) for notebook in lab.notebooks]
    notebook, origins = max(fits, key=lambda fit: (_likeness(fit[0], file.cells, fit[1]), fit[0] is named))
    has_tasks = any(cell.is_answer or cell.is_graded for cell in (named or notebook).cells)
    if not has_tasks:
        notebook, origins = next(fit for fit in fits if fit[0] is (named or notebook))
    elif not _likeness(notebook, file.cells, origins):
        theirs = [cell.grade_id for cell in file.cells if cell.grade_id and not cell.grade_id.endswith("_checks")]
        clue = f"belongs to another lab (its cells are {', '.join(theirs[:4])[:200]}…)" if theirs else "is not this lab"
        raise Ungradable(f"{file.name} {clue}: it holds none of the tasks of {lab.name}. Ask for the right notebook.")
    _place_by_position(notebook, file.cells, origins)
    return notebook, Match(file, origins)


def _likeness(notebook: Notebook, cells: list[SubmittedCell], origins: list[Cell | None]) -> int:
    """How many tasks are recognised. Ids alone prove little, since many courses number their tasks alike."""
    fixed = [(c, o) for c, o in zip(cells, origins) if o and not o.is_answer]
    foreign = [c for c, o in fixed if c.pristine and c.source != o.source]
    if foreign and not any(c.source == o.source and o.is_test for c, o in fixed):
        known = frozenset().union(*(words(cell.source) for cell in notebook.cells))
        theirs = frozenset().union(*(words(cell.source) for cell in foreign))
        if len(theirs & known) < _ALIKE * len(theirs) and not any(c.source == o.source for c, o in fixed):
            return 0
    return len({origin for origin in origins if origin and (origin.is_answer or origin.is_graded)})


def _choose(name: str, matches: list[Match], refusals: list[str]) -> Match:
    best = max(matches, key=lambda match: (len(match.answers), match.file.name == f"{name}.ipynb"))
    others = [match.file.name for match in matches if match.answers and match.answers != best.answers]
    flags = [f"Marked {best.file.name}; {', '.join(others)} holds different answers."] * bool(others)
    return replace(best, flags=(*flags, *(f"Not marked: {refusal}" for refusal in refusals)))


def _recognise(notebook: Notebook, cells: list[SubmittedCell]) -> list[Cell | None]:
    """Match by label, then by equal text, then by what a cell defines or how it reads."""
    by_grade_id = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id}
    by_id = {cell.id: cell for cell in notebook.cells if cell.id}
    origins = [by_grade_id.get(cell.grade_id) or (None if cell.grade_id else by_id.get(cell.id)) for cell in cells]
    if all(origins):
        return origins
    counts = Counter(cell.source.strip() for cell in notebook.cells)
    by_text = {text: cell for cell in notebook.cells if (text := cell.source.strip()) and counts[text] == 1}
    origins = [origin or by_text.get(cell.source.strip()) for cell, origin in zip(cells, origins)]
    for wanted in notebook.cells:
        free = [i for i, origin in enumerate(origins) if not origin and not cells[i].grade_id]
        if wanted in origins or not free:
            continue
        if wanted.is_answer:
            names = answer_names(wanted)
            found = [i for i in free if names & definitions(cells[i].source)]
            found.sort(key=lambda i: cells[i].kind != "code")
        else:
            found = [i for i in free if cells[i].kind == wanted.kind and _alike(cells[i].source, wanted)]
        if found:
            origins[found[0]] = wanted
    return origins


def answer_names(answer: Cell) -> frozenset[str]:
    """The names that an answer is meant to define."""
    if answer.kind != "code":
        return frozenset()
    return definitions(answer.source) or definitions(answer.model) or bound_names(answer.model)


def _alike(source: str, cell: Cell) -> bool:
    if cell.checked_name:
        return cell.source.partition("\n")[0] in source
    # A cell of the student's must never be taken for one that is replaced or skipped.
    if cell.kind == "code" and not cell.is_test and cell.source.strip() not in source:
        return False
    theirs, ours = words(source), words(cell.source)
    return bool(ours) and len(theirs & ours) >= _ALIKE * len(theirs | ours)


def _place_by_position(notebook: Notebook, cells: list[SubmittedCell], origins: list[Cell | None]) -> None:
    """Give a cell that is still missing the unclaimed cell that stands where it should."""
    for number, wanted in enumerate(notebook.cells):
        if wanted in origins:
            continue
        start = next((origins.index(c) + 1 for c in reversed(notebook.cells[:number]) if c in origins), 0)
        end = next((origins.index(c) for c in notebook.cells[number:] if c in origins), len(cells))
        free = [i for i in range(start, end) if not origins[i] and not cells[i].pristine]
        if wanted.is_answer:
            found = [i for i in free if cells[i].kind == wanted.kind and cells[i].source.strip()]
        else:
            found = [i for i in free if cells[i].kind == wanted.kind and same(cells[i].source, wanted.source)]
        if found:
            origins[found[0]] = wanted
