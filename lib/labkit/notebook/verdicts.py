"""Judge an answer in the student's own kernel, and remember the checks that have been run."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from labkit.checks.plan import Plan, call_seconds
from labkit.checks.practice import practised
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Failure, Verdict
from labkit.notebook.current import CurrentAnswer
from labkit.notebook.history import CellRun, history
from labkit.runner.dependencies import names_used
from labkit.runner.faults import exception_text
from labkit.runner.messages import Runner
from labkit.runner.perform import answers, run_here

plans: dict[str, Plan] = {}  # By title.
_verdicts: dict[str, Verdict] = {}
_checked_after: dict[str, list[CellRun]] = {}  # The runs of a task's answer cells when its check cell last ran.


def note_check(plan: Plan) -> CurrentAnswer:
    """Remember that this check's cell is running, and give the answer that it finds."""
    plans[plan.title] = plan
    history.checked_at[plan.title] = history.count
    answer = CurrentAnswer(plan.name, plan.title)
    _checked_after[plan.title] = answer.runs()
    return answer


def verdict_at_check(plan: Plan, answer: CurrentAnswer) -> Verdict | None:
    """What the check cell last said, unless the answer's cell has been run since."""
    return _verdicts.get(plan.title) if _checked_after[plan.title] == answer.runs() else None


def judge(plan: Plan, answer: CurrentAnswer) -> Verdict:
    try:
        with answer.as_marked() as gone:
            verdict = _trial(plan, _Helpers(plan), answer.is_untouched())
        verdict = _with_what_the_cells_tell(verdict, answer, gone)
    except Exception as error:
        verdict = Verdict(plan.title, "broken", failure=Failure(problem=exception_text(error)))
    _verdicts[plan.title] = verdict
    return verdict


def runner_for(plan: Plan) -> Runner:
    return lambda requests: run_here(requests, answers(), call_seconds(plan))


def _trial(plan: Plan, earlier: Mapping[str, Verdict], is_untouched: bool = False) -> Verdict:
    runner = runner_for(plan)
    return practised(plan, run_trial(plan, runner, earlier, is_untouched=is_untouched), runner, earlier)


class _Helpers(Mapping[str, Verdict]):
    """Verdicts on the answers that one calls. Each is made when asked for, as the answer may have changed."""

    def __init__(self, plan: Plan) -> None:
        used = names_used(plan.name, answers())
        self._plans = [other for other in plans.values() if other.name in used]
        self._verdict = functools.cache(lambda name: _trial(next(p for p in self._plans if p.name == name), {}))

    def __getitem__(self, name: str) -> Verdict:
        return self._verdict(name)

    def __iter__(self) -> Iterator[str]:
        return (plan.name for plan in self._plans)

    def __len__(self) -> int:
        return len(self._plans)


def _with_what_the_cells_tell(verdict: Verdict, answer: CurrentAnswer, gone: set[str]) -> Verdict:
    remarks = [verdict.note, answer.warning(), answer.script().remark]
    verdict, failure = replace(verdict, note=" ".join(filter(None, remarks))), verdict.failure
    if failure and failure.lacks_a_name and (hint := _why_undefined(failure, answer.runs(), gone)):
        return replace(verdict, failure=replace(failure, hint=hint))
    return verdict


def _why_undefined(failure: Failure, runs: list[CellRun], gone: set[str]) -> str:
    if error := next((run.error for run in runs if run.error), ""):
        return f"Your answer's cell stopped with {error} when it was last run. Mend that, and run it again."
    if failure.undefined in gone:
        return (
            f"Python remembers {failure.undefined} from a cell that has since been changed or deleted. "
            "Your notebook is marked from a fresh start, so a cell must still define it."
        )
    return ""
