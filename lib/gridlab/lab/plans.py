"""Turn a lab's labkit test cells into plans. This happens once per batch, and so does working out expected values."""

import ast
import contextlib
import io
import linecache
import pickle
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from gridlab.errors import GridlabError
from gridlab.lab.answer_runner import LabFolder
from gridlab.lab.desk_files import without_withdrawn
from gridlab.lab.inputs.domain import Domain
from gridlab.lab.inputs.file import Line, file_of, read_inputs, written_input
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.model_answer import ModelAnswer, NoResult
from labkit.checks.cases import Case
from labkit.checks.options import Raises
from labkit.checks.plan import Deferred, Group, Plan
from labkit.checks.shrinking import Smaller
from labkit.checks.verdict import CaseKind
from labkit.runner.faults import exception_text
from labkit.source import parse, reported, statements, words

_SHRINKING_SECONDS = 0.5


class Plans(dict[Cell, Plan | str]):
    """Each test cell's plan, or the error that the cell raised. A judge may read the lab's files while these last."""

    def __init__(self, lab: Lab) -> None:
        self.folder = LabFolder({**lab.files, **lab.hidden})
        self.faults: list[str] = []  # In the use of the model answer, or in a file of inputs. Each names its remedy.


def load_plans(lab: Lab, released: bool = False, only: Collection[Cell] | None = None) -> Plans:
    """With `released`, the plans are those of the students' copy."""
    plans = Plans(lab)
    with plans.folder.entered():
        for key, (notebook, test) in lab.tasks.items():
            if test.checked_name and (only is None or test in only):
                try:
                    plan = written_plan(notebook, test, released)
                    if released:
                        plan.do_without_model()
                    elif plan.deferred:
                        complete(plan, lab, key)
                    if not released:
                        plan.groups = [*map(_remembering, without_withdrawn(plan.groups, lab, key))]
                    plans[test] = plan if plan.requests else ""
                except GridlabError as error:
                    plans[test] = str(error)
                    plans.faults.append(str(error))
                except Exception as error:
                    plans[test] = exception_text(error)
    return plans


def with_model(lab: Lab) -> list[Cell]:
    """The test cells that name the model answer, or have a file of inputs."""
    tests = {key: cell for key, (_, cell) in lab.tasks.items() if cell.checked_name}
    return [cell for key, cell in tests.items() if "MODEL" in words(cell.full) or file_of(key) in lab.hidden]


def require_inputs(lab: Lab) -> None:
    """Grading never generates inputs, so it does not start without them."""
    if (tests := with_model(lab)) and (faults := load_plans(lab, only=tests).faults):
        raise GridlabError("\n".join(faults))


def written_plan(notebook: Notebook, test: Cell, released: bool = False) -> Plan:
    """What the cell itself makes. The lab's folder must have been entered."""
    assert test.check
    text = test.source if released else test.full
    scope: dict[str, Any] = {}
    provided = [c for c in notebook.cells[: notebook.cells.index(test)] if c.kind == "code" and c.is_locked]
    imports = [s for c in provided if not c.is_test for s in statements(c.full) if s.startswith(("import ", "from "))]
    name = f"<{test.grade_id}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    with contextlib.redirect_stdout(io.StringIO()):
        for statement in imports:
            # The rest may be slow to load, and are for the student.
            names = statement.split("import")[-1]
            if "*" in names or not words(names).isdisjoint(words(text)):
                exec(statement, scope)
        steps = [statement for statement in parse(text).body if not reported(statement)]
        exec(compile(ast.Module(steps, []), name, "exec", dont_inherit=True), scope)
    plan: Plan = scope[test.check.variable]._plan
    return plan


def complete(plan: Plan, lab: Lab, task: str) -> None:
    model = ModelAnswer(lab, *lab.tasks[task], plan)
    domain = Domain(plan, model)
    for deferred in sorted(plan.deferred, key=lambda deferred: deferred.weight is not None):
        is_generated = deferred.inputs is None
        plan.groups.append(_generated(deferred, domain, lab, task) if is_generated else _listed(deferred, model))
    if not plan.smaller and any(group.is_generated for group in plan.groups):
        plan.smaller = Smaller(domain.is_legal)
    elif not plan.smaller and plan.groups[-1].cases[0].kind is CaseKind.STEPS:
        plan.smaller = Smaller()


def _listed(deferred: Deferred, model: ModelAnswer) -> Group:
    """For the author's own inputs."""
    cases = []
    for arguments in deferred.inputs or ():
        try:
            cases.append(model.answered(deferred.maker.asking(arguments)))
        except NoResult as error:
            asked = model.name if arguments is None else written_input(model.name, arguments)[:200]
            remedy = "Unless it is a variable, give its check an example or two first." if arguments is None else ""
            raise GridlabError(f"The model answer has no result for {asked}. {error}\n{remedy}".strip()) from None

    def smaller_case(arguments: tuple[Any, ...]) -> Case:
        case = model.answered(deferred.maker.asking(arguments), _SHRINKING_SECONDS)
        if isinstance(case.expected, Raises) and not any(isinstance(own.expected, Raises) for own in cases):
            raise NoResult
        return case

    if deferred.weight is None or cases[0].kind is CaseKind.VARIABLE:
        # Students are meant to see an example's result, but a variable's is the answer itself.
        shown = tuple(case for case in cases if case.kind is not CaseKind.VARIABLE)
        return Group(deferred.about, deferred.weight, cases, None, practice=shown)
    return Group(deferred.about, deferred.weight, cases, smaller_case)


def _generated(deferred: Deferred, domain: Domain, lab: Lab, task: str) -> Group:
    file = file_of(task)
    if file not in lab.hidden:
        raise GridlabError(
            f"The inputs of {task} have not been generated: {lab.name} has no {file}. "
            f"Restore that file if the lab has been handed out, or else run: gridlab release {lab.name}"
        )
    inputs = read_inputs(file, lab.hidden[file], domain.model.name)
    own: Callable[[tuple[Any, ...]], Case] | None = None
    if deferred.judge:
        own = partial(deferred.maker.judged, deferred.judge)
    elif deferred.reference:
        own = partial(deferred.maker.agreeing, deferred.reference)

    def kept_case(line: Line) -> Case:
        try:
            case = domain.kept_case(line.arguments)
            return own(line.arguments) if own else case
        except Exception as error:
            cause = f"{error}" if isinstance(error, NoResult) else f"It cannot be tried: {error!r}."
            remedy = f"Correct or delete that line. If you have changed the task, run: gridlab release {lab.name}"
            raise GridlabError(f"{file}, line {line.number}: {line.text[:200]}\n{cause}\n{remedy}") from None

    def smaller_case(arguments: tuple[Any, ...]) -> Case:
        case = domain.fair_case(arguments, _SHRINKING_SECONDS)
        return own(arguments) if own else case

    hidden, practice = ([*map(kept_case, lines)] for lines in (inputs.hidden, inputs.practice))
    return Group(deferred.about, deferred.weight, hidden, smaller_case, None, True, tuple(practice))


def _remembering(group: Group) -> Group:
    """A class's failures shrink to the same few inputs, and the reference need be asked only once."""
    if not (make := group.case):
        return group
    made: dict[bytes, Case | None] = {}

    def case(arguments: tuple[Any, ...]) -> Case:
        if (key := pickle.dumps(arguments)) not in made:
            made[key] = None
            made[key] = make(arguments)
        if (found := made[key]) is None:
            raise NoResult
        return found

    return replace(group, case=case)
