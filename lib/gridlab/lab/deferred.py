"""Make the groups that a test cell leaves to the grader: those that need the model answer or generated inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gridlab.errors import GridlabError
from gridlab.lab.inputs.domain import Domain
from gridlab.lab.inputs.file import Line, file_of, read_inputs, written_input
from gridlab.lab.model import Lab
from gridlab.lab.model_answer import ModelAnswer, NoResult
from labkit.checks.cases import Case
from labkit.checks.options import Raises
from labkit.checks.plan import Deferred, Group, Plan
from labkit.checks.shrinking import Smaller
from labkit.checks.verdict import CaseKind

_SHRINKING_SECONDS = 0.5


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
    return Group(deferred.about, deferred.weight, cases, _remembering(smaller_case))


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
    return Group(deferred.about, deferred.weight, hidden, _remembering(smaller_case), None, True, tuple(practice))


def _remembering(make: Callable[[tuple[Any, ...]], Case]) -> Callable[[tuple[Any, ...]], Case]:
    """A class's failures shrink to the same few inputs, and the model answer need be asked only once."""
    made: dict[str, Case | None] = {}

    def case(arguments: tuple[Any, ...]) -> Case:
        if (text := written_input("", arguments)) not in made:
            made[text] = None
            made[text] = make(arguments)
        if (found := made[text]) is None:
            raise NoResult
        return found

    return case
