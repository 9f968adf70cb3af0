"""Build a release's practice.json: cases, and digests of what known mistakes do, but never any code of theirs."""

import base64
import io
import json
import pickle
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from gridlab.authoring.practice_cases import Pick, affordable, counterexample, samples, table_share
from gridlab.grading.class_hints import covers
from gridlab.grading.diagnosis import Evidence, Rivals
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.cache import Cached, code_version
from gridlab.lab.desk_files import HINTS, ClassHint
from gridlab.lab.inputs.file import read_input
from gridlab.lab.known_answers import AnswerKind, Known, known_answers
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.plans import load_plans
from gridlab.lab.time_limits import timed_plans
from labkit.checks.behaviour import numbered, read_behaviour
from labkit.checks.cases import Case
from labkit.checks.hinting import UNKNOWN, traces
from labkit.checks.plan import Group, Plan
from labkit.checks.practice import VERSION, KnownFaults, Practice
from labkit.checks.problems import Rejected
from labkit.checks.shrinking import Smaller, legal_cases
from labkit.checks.trial import try_cases
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import Request, read_reply
from labkit.runner.values import as_lists

_SECONDS = 0.3  # On a small input, a known mistake is either quick or endless.
_LARGEST = 50_000  # Bytes in a case. Anything larger is a data set.


class ClassMistakes:
    """Those of one task that its check still counts as mistakes: their inputs may have been withdrawn."""

    def __init__(self, hints: Iterable[ClassHint], plan: Plan) -> None:
        self._plan, self._keys = plan, numbered(case.key for _, case in plan.steps)
        self._hints = [hint for hint in hints if hint.practice and covers(self._keys, read_behaviour(hint.behaviour))]

    def picks(self, hidden: Mapping[int, Group]) -> list[Pick]:
        """The further cases that show them."""
        place = next((place for place, group in hidden.items() if group.case and not group.cases[0].judge), None)
        if place is None:
            return []
        lines = dict.fromkeys(line for hint in self._hints for line in hint.fails_on)
        inputs, smaller = [read_input(self._plan.name, line) for line in lines], self._plan.smaller
        allowed = filter(smaller.is_allowed, inputs) if isinstance(smaller, Smaller) else inputs
        cases = legal_cases(hidden[place], hidden[place].cases[0], allowed)
        return [Pick(place, case) for case in cases if case.key not in self._keys]

    def entries(self, practice: Plan, others: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """For practice.json. One that practice cannot tell from any of the `others` would only silence that one."""
        keys, entries = numbered(case.key for _, case in practice.steps), []
        taken = [other["traces"].split(",") for other in others]
        for hint in self._hints:
            known = read_behaviour(hint.practice)
            is_taken = any(all(known.get(key, own) == own for key, own in zip(keys, other)) for other in taken)
            if covers(keys, known) and not is_taken:
                traces = ",".join(known.get(key, UNKNOWN) for key in keys)
                entries.append({"name": hint.name, "hint": hint.hint, "traces": traces})
        return entries


@dataclass(frozen=True)
class Built:
    """A task's part of the file, its number of cases, and what a table of all the cases that students get earns."""

    entry: Mapping[str, Any]
    cases: int
    table_share: float
    plan: Plan  # As a student's notebook has it.


def practice_file(lab: Lab, from_hidden: bool = True) -> bytes:
    """The last one is kept, since building it runs every known mistake."""
    made_from = f"{from_hidden}{code_version('gridlab/authoring/practice*.py')}".encode()
    cached = Cached(lab, "practice", made_from + lab.hidden.get(HINTS.name, b""))
    if not (content := cached.read()):
        tasks = {
            test.check.title: built.entry
            for test, built in build_practice(lab, None, from_hidden).items()
            if test.check
        }
        cached.write(content := json.dumps({"version": VERSION, "tasks": tasks}, indent=1).encode())
    return content


def build_practice(lab: Lab, only: Cell | None = None, from_hidden: bool = True) -> dict[Cell, Built]:
    """For each test cell whose check can be told from the others by its title.

    Generated inputs bring practice cases of their own. Only `from_hidden` are any drawn from the author's inputs.
    """
    full, shown = timed_plans(lab), load_plans(lab, released=True)
    titles = Counter(cell.check.title for cell in full if cell.check)
    built = {}
    for notebook, test in lab.tasks.values():
        plan, visible = full.get(test), shown.get(test)
        is_wanted = only in (None, test) and notebook.answer_to(test)
        if not (is_wanted and isinstance(plan, Plan) and isinstance(visible, Plan) and titles[plan.title] == 1):
            continue
        if from_hidden or any(group.practice for group in plan.groups):
            task = _Task(lab, notebook, test, plan, visible, from_hidden)
            with full.folder.entered():  # A judge is pickled by name, so its module must be at hand.
                built[test] = task.build()
    return built


class _Task:
    def __init__(self, lab: Lab, notebook: Notebook, test: Cell, plan: Plan, shown: Plan, from_hidden: bool) -> None:
        answer = notebook.answer_to(test)
        assert answer
        self._plan, self._shown, self._model = plan, shown, answer.model
        self._answers = AnswerRunner(notebook, test, lab.files)
        self._rivals = partial(Rivals, notebook, test, lab.files)
        self._mistakes = [known for known in known_answers(lab, test.task_id) if known.kind is AnswerKind.WRONG]
        task = next(key for key, (_, cell) in lab.tasks.items() if cell is test)
        self._class_mistakes = ClassMistakes(HINTS.of(lab, task), plan)
        self._withheld = {"gridlab", *(Path(name).parts[0].removesuffix(".py") for name in lab.hidden)}
        # A judged case shows students its input, but not its result.
        self._visible = [case for group in shown.groups for case in group.cases if not case.judge]
        public = [(group.about, len(group.cases)) for group in shown.groups]
        # A variable's expected value is the answer itself.
        self._hidden = {
            place: group
            for place, group in enumerate(plan.groups)
            if (group.about, len(group.cases)) not in public and group.cases[0].kind is not CaseKind.VARIABLE
        }
        self._own = [Pick(place, case) for place, group in self._hidden.items() for case in group.practice]
        self._own += self._class_mistakes.picks(self._hidden)
        self._drawn_from = {
            place: g for place, g in self._hidden.items() if from_hidden and not (g.is_generated or g.practice)
        }

    def build(self) -> Built:
        counterexamples = [pick for known in self._mistakes if (pick := self._counterexample(known))]
        others = samples(self._plan, self._drawn_from)
        replies = self._model_replies([*self._visible, *(pick.case for pick in counterexamples + others + self._own)])
        counterexamples, others = (self._usable(picks, replies) for picks in (counterexamples, others))
        picks = affordable(self._plan, self._visible, counterexamples, others, replies)
        picks += self._usable(self._own, replies)
        picks = [self._decided(pick, replies) for pick in picks]
        done = {known: self._replies(known, self._with(picks)) for known in self._mistakes}
        picks = [self._without_hidden_judge(pick, done) for pick in picks]
        plan = self._with(picks)
        rivals = self._rivals(plan)
        mistakes = [entry for known, lines in done.items() if (entry := _traced(known, plan, lines, rivals))]
        entry = {
            "name": self._plan.name,
            "groups": base64.b64encode(zlib.compress(self._pickled(self._groups(picks)))).decode(),
            "mistakes": mistakes + self._class_mistakes.entries(plan, mistakes),
        }
        share = table_share(self._plan, self._visible + [pick.case for pick in picks], replies)
        return Built(entry, len(picks), share, plan)

    def _counterexample(self, known: Known) -> Pick | None:
        with self._answers.runner(known.spellings[0], _SECONDS) as runner:
            return counterexample(self._plan, runner, self._drawn_from)

    def _model_replies(self, cases: list[Case]) -> dict[Request, str]:
        requests = list(dict.fromkeys(case.request for case in cases))
        with self._answers.runner(self._model, self._plan.limits.call) as runner:
            return dict(zip(requests, runner(requests)))

    def _usable(self, picks: list[Pick], replies: Mapping[Request, str]) -> list[Pick]:
        """Those that the model answer passes, and whose data needs nothing from hidden/."""
        passed = [p for p in picks if p.case.request in replies and not p.case.assess(replies[p.case.request]).problem]
        small = [pick for pick in passed if len(pick.case.request.arguments) <= _LARGEST]
        return [pick for pick in small if self._can_release(replace(pick.case, judge=None))]

    def _decided(self, pick: Pick, replies: Mapping[Request, str]) -> Pick:
        """Where only one result is right, the model answer's takes the place of a hidden judge."""
        case, unique = pick.case, self._hidden[pick.place].unique
        if (
            not unique
            or case.kind not in (CaseKind.CALL, CaseKind.RUN)
            or case.options.plot
            or self._can_release(case.judge)
        ):
            return pick
        if not unique(*pickle.loads(pickle.dumps(case.arguments))):
            return pick
        return Pick(pick.place, replace(case, judge=None, expected=case.result(read_reply(replies[case.request]))))

    def _replies(self, known: Known, plan: Plan) -> list[tuple[Request, str]]:
        with self._answers.runner(known.spellings[0], _SECONDS) as runner:
            return list(zip(plan.requests, runner(plan.requests)))

    def _without_hidden_judge(self, pick: Pick, done: Mapping[Known, list[tuple[Request, str]]]) -> Pick:
        """A judge may hold a solution, so students get what it said of the known mistakes, and of no result at all."""
        case = pick.case
        if self._can_release(case.judge):
            return pick
        lines = [line for replies in done.values() for request, line in replies if request == case.request]
        outcomes = [case.assess(line) for line in ['{"value": null}', *lines]]
        wrong = {
            repr(as_lists(case.result(o.reply))): o.problem.complaint
            for o in outcomes
            if isinstance(o.problem, Rejected)
        }
        return Pick(pick.place, replace(case, judge=KnownFaults(wrong)))

    def _groups(self, picks: list[Pick]) -> list[Group]:
        cases = {place: [pick.case for pick in picks if pick.place == place] for place in self._hidden}
        return [Group(f"practice: {self._hidden[p].about}", 1, cases[p], None) for p in self._hidden if cases[p]]

    def _with(self, picks: list[Pick]) -> Plan:
        """The plan as a student's notebook will have it."""
        return Practice(self._groups(picks), []).added_to(self._shown)

    def _can_release(self, item: object) -> bool:
        try:
            self._pickled(item)
        except (pickle.PicklingError, AttributeError, TypeError):
            return False
        return True

    def _pickled(self, item: object) -> bytes:
        """A pickle names a function and holds none of its code. It must name nothing that students lack."""
        withheld = self._withheld

        class Pickler(pickle.Pickler):
            def reducer_override(self, item: object) -> Any:
                if isinstance(item, type | FunctionType) and str(item.__module__).partition(".")[0] in withheld:
                    raise pickle.PicklingError
                return NotImplemented

        Pickler(data := io.BytesIO(), protocol=4).dump(item)
        return data.getvalue()


def _traced(known: Known, plan: Plan, replies: list[tuple[Request, str]], rivals: Rivals) -> dict[str, Any]:
    """Empty if what it does on these cases is not telling."""
    seen = traces(step.outcome for step in try_cases(plan, lambda _: [line for _, line in replies]))
    if (evidence := rivals.evidence(seen)) is Evidence.NONE:
        return {}
    return {"name": known.name, "hint": known.hint, "traces": ",".join(seen), "weak": evidence is Evidence.WEAK}
