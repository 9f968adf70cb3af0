"""Review a lab for `release`: the packages that it declares, and what would mislead its students."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gridlab.lab.known_answers import cells_of, known_answers
from gridlab.lab.model import Cell, Lab, Notebook, programs_of
from gridlab.lab.packages import FILE
from gridlab.render.text import in_full
from labkit import explore
from labkit.checks.plan import Plan
from labkit.checks.verdict import CaseKind
from labkit.runner.values import Instance, leaves
from labkit.source import Heading, bindings, called, imported, parse, text_of

_KNOWN_ANSWERS = re.compile(r"hidden/([^/]+)\.toml")

# What the students' page of the manual asks everyone to have.
_ASSUMED = {"labkit", "IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "numpy"}


def warnings_of(lab: Lab, plans: Mapping[Cell, Plan | str]) -> list[str]:
    """Each names its remedy."""
    found = [*stale_headings(lab), *_stale_known_answers(lab), *missing_packages(lab), *undeclared_packages(lab)]
    for notebook in lab.notebooks:
        found += _stale_calls(notebook)
        for cell in notebook.cells:
            if isinstance(plan := plans.get(cell), Plan):
                found += _doubts_about(plan, notebook)
    return list(dict.fromkeys(found))


def stale_headings(lab: Lab) -> Iterator[str]:
    for notebook in lab.notebooks:
        tasks: list[tuple[Heading, list[float]]] = []
        for cell in notebook.cells:
            tasks += [(heading, []) for heading in cell.headings if heading.points is not None]
            if tasks and cell.is_graded:
                tasks[-1][1].append(cell.points)
        for heading, points in tasks:
            if points and heading.points != sum(points):
                worth = in_full(sum(points))
                yield f'"{heading.text}" is worth {worth}. Correct the heading, or the points of its cells.'


def _stale_calls(notebook: Notebook) -> Iterator[str]:
    """Explorers and progress cards that name what the notebook no longer has."""
    if not notebook.uses_labkit:
        return
    titles = [cell.check.title for cell in notebook.cells if cell.check]
    code = [cell for cell in notebook.cells if cell.kind == "code"]
    for call in (node for cell in code for node in ast.walk(parse(cell.model)) if isinstance(node, ast.Call)):
        if ast.unparse(call.func).removeprefix("labkit.") == "progress":
            for title in filter(None, map(text_of, call.args)):
                if title not in titles:
                    yield (
                        f'The progress card names "{title}", which no check is called. '
                        f"Take it out of progress(…), or put one of these in its place: {', '.join(titles)}."
                    )
        elif ast.unparse(call.func).removeprefix("labkit.") == f"explore.{called(call)}":
            yield from _stale_explorer(call, _names_in(notebook))


def _stale_explorer(call: ast.Call, names: set[str]) -> Iterator[str]:
    explorer = called(call)
    arguments = [text_of(argument) or None for argument in call.args]
    options = {keyword.arg: text_of(keyword.value) or None for keyword in call.keywords if keyword.arg}
    try:
        used = explore.answers_used(explorer, *arguments, **options)
    except (AttributeError, TypeError) as error:
        yield f"explore.{explorer}(…) cannot run: {str(error).rstrip('.')}. Correct the call."
        return
    for parameter, name in used.items():
        if name not in names:
            without = "delete the explorer's cell" if parameter == "name" else f"write {parameter}=None"
            yield (
                f"explore.{explorer}(…) runs {name}, which the lab does not have. "
                f'Name its successor, as in explore.{explorer}({parameter}="new_name"), or {without}.'
            )


def _stale_known_answers(lab: Lab) -> Iterator[str]:
    tasks = {cell.task_id: (notebook, cell) for notebook, cell in lab.tasks.values()}
    for file, content in lab.hidden.items():
        if not (found := _KNOWN_ANSWERS.fullmatch(file)) or not re.search(rb"\[\[(wrong|guess|right)\]\]", content):
            continue
        if found[1] in tasks:
            yield from _renamed_in_known_answers(lab, *tasks[found[1]])
        else:
            yield f"{file} belongs to no task, so its hints are never given. Name it after a task's id, or delete it."


def _renamed_in_known_answers(lab: Lab, notebook: Notebook, test: Cell) -> Iterator[str]:
    name, answer = test.checked_name, notebook.answer_to(test)
    if not answer or name not in bindings(answer.model):
        return
    firsts = [known.spellings[0] for known in known_answers(lab, test.task_id)]
    lacking = [code for code in firsts if not any(name in bindings(cell) for cell in cells_of(code))]
    # A few may get the name wrong on purpose.
    if 2 * len(lacking) > len(firsts):
        yield (
            f"{len(lacking)} of the {len(firsts)} answers in hidden/{test.task_id}.toml do not define {name}, "
            f"so their hints are never given. Replace the old name with {name} throughout that file."
        )


def _doubts_about(plan: Plan, notebook: Notebook) -> Iterator[str]:
    if plan.needs_tolerance:
        yield (
            f"The check of {plan.title} expects floats to the last digit, so another right method may fail it. "
            "Give its Check tolerance=1e-9, or tolerance=0 if they must be exact."
        )
    steps = [case.expected for group in plan.groups for case in group.cases if case.kind is CaseKind.STEPS]
    if found := next((x for x in leaves(steps) if isinstance(x, Instance) and not x.text), None):
        yield (
            f"A step in the check of {plan.title} gives {found}, so an answer with other attributes may need a person. "
            'To leave its design free, assign it and ask about it, as in "b = a.copy()", "len(b)".'
        )
    for name in plan.leans_on:
        if name not in _names_in(notebook):
            yield f"The check of {plan.title} leans on {name}, which the lab does not have. Correct its leans_on=."


def _names_in(notebook: Notebook) -> set[str]:
    return {name for cell in notebook.cells if cell.kind == "code" for name in bindings(cell.model)}


def missing_packages(lab: Lab) -> Iterator[str]:
    """A line for each declared package that grading would have to do without."""
    for line in lab.packages:
        try:
            wanted = Requirement(line)
        except InvalidRequirement:
            yield f'"{line}" in {FILE} is not a package. Write one on each line, as in pandas>=2.'
            continue
        if wanted.marker and not wanted.marker.evaluate():
            continue
        remedy = f'Install it beside gridlab: {sys.executable} -m pip install "{line}"'
        try:
            version = metadata.version(wanted.name)
        except metadata.PackageNotFoundError:
            yield f"{FILE} asks for {line}, which is not installed. {remedy}"
            continue
        if not wanted.specifier.contains(version, prereleases=True):
            yield f"{FILE} asks for {line}, but version {version} is installed. {remedy}"


def undeclared_packages(lab: Lab) -> Iterator[str]:
    """A line for each package that students need and are not told of."""
    code = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.kind == "code"]
    texts = [cell.model if cell.is_answer else cell.source for cell in code]
    modules = {name.partition(".")[0] for text in texts for name in imported(text)}
    own = {Path(name).parts[0].removesuffix(".py") for name in (*lab.files, *programs_of(lab.notebooks))}
    others = modules - own - _ASSUMED - sys.stdlib_module_names
    if not others or not any(notebook.uses_labkit for notebook in lab.notebooks):
        return
    declared = {canonicalize_name(_name(line)) for line in lab.packages}
    providers = metadata.packages_distributions()
    for module in sorted(others):
        packages = providers.get(module, [module])
        if declared.isdisjoint(map(canonicalize_name, packages)):
            yield f"The lab imports {module}. To tell students, add the line {packages[0]} to its {FILE}."


def _name(line: str) -> str:
    try:
        return Requirement(line).name
    except InvalidRequirement:
        return line
