"""Time limits that grow with the model answer's own time.

That is CPU time, which a busy machine hardly changes. It is measured once for each version of a lab.
"""

import functools
import json
import math
import time
from collections.abc import Iterable
from itertools import pairwise

from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.cache import Cached
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.plans import Plans, load_plans
from labkit.checks.plan import Plan
from labkit.runner.messages import CALL_SECONDS, Limits, read_reply
from labkit.runner.perform import perform
from labkit.runner.timeout import TimeIsUp, time_limit

_MARGIN = 5  # An answer may be at least this many times slower than the model.
_SLOWEST_MODEL = 20.0  # Seconds for a call, unless the author has set more.


@functools.lru_cache(1)
def timed_plans(lab: Lab) -> Plans:
    """The lab's plans, with their limits. The steps of a release share them, so none may change them."""
    plans = load_plans(lab)
    for number, (notebook, test) in enumerate(lab.tasks.values()):
        if isinstance(plan := plans.get(test), Plan):
            cached = Cached(lab, f"time-{number}", b"")
            if not (times := json.loads(cached.read() or "[]")) and (times := _times(lab, notebook, test, plan)):
                cached.write(json.dumps(times := [max(times), sum(times)]).encode())
            slowest, total = times or (0, 0)
            call = plan.seconds or _allowed(slowest, CALL_SECONDS)
            plan.limits = Limits(call, _allowed(total, 10 * max(call, CALL_SECONDS)))
    return plans


def statement_seconds(lab: Lab, plans: Iterable[Plan | str]) -> float:
    """For one statement of a notebook. It may do a variable's work, or make a call that may be slow."""
    slow = [plan for plan in plans if isinstance(plan, Plan) and plan.limits.call > CALL_SECONDS]
    grown = [plan.limits.call for plan in slow if plan.is_variable or plan.seconds]
    return max([lab.cell_seconds, *grown])


def _allowed(seconds: float, least: float) -> float:
    """In coarse steps, so that a little noise in the measurement changes nothing."""
    return least if _MARGIN * seconds <= least else 2.0 ** math.ceil(math.log2(_MARGIN * seconds))


def _times(lab: Lab, notebook: Notebook, test: Cell, plan: Plan) -> list[float]:
    """What the model answer takes for each request. Empty if it does not finish, which `release` reports."""
    if not (answer := notebook.answer_to(test)):
        return []
    answers = AnswerRunner(notebook, test, lab.files)
    with answers.namespace(answer.model) as namespace:
        if plan.is_variable:
            return [answers.slowest_statement]
        clock, line = [time.process_time()], ""
        try:
            with time_limit(max(_SLOWEST_MODEL, plan.seconds or 0)) as restart:

                def note(reply: str) -> None:
                    nonlocal line
                    line = reply
                    clock.append(time.process_time())
                    restart()

                perform(plan.requests, namespace, note)
        except TimeIsUp:
            return []
    return [] if read_reply(line).had_accident else [end - start for start, end in pairwise(clock)]
