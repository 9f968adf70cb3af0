"""Turn a failed case into what the student is shown, with a hint where the mistake is a general one."""

import base64
import pickle
from dataclasses import replace
from typing import Any

from labkit.checks import plots
from labkit.checks.cases import RAISES, SLIPS, Case, Outcome, has_rows
from labkit.checks.compare import same
from labkit.checks.mistakes import general_mistake
from labkit.checks.panels import clip, compared, input_panel, is_grid, result_panel
from labkit.checks.verdict import Failure, Panel
from labkit.runner.calls import split_given
from labkit.runner.messages import Given
from labkit.runner.tables import Table
from labkit.runner.values import Array, as_lists, plain

_MAX_CALL, _MAX_PROBLEM, _MAX_REQUEST = 3000, 1000, 6000
_NOT_STARTED = ("missing", "replaced", "signature", "SyntaxError")
_VERBS = {"call": "returned", "run": "printed", "variable": "yours", "steps": "the last step gave"}

_HINTS = {
    "changed": "Whoever called it still needs the original. Which line changes a list that came from the caller?",
    "aliased": "Changing one would change the other. Is each row of your result a new list?",
    "shared": "Changing one row would change the other. How many lists does your code really make?",
    "reused": "Changing one result would change the other. Does every call make its lists anew?",
    "tuple": "Round brackets and zip make tuples. Rows are lists.",
    "NumPy array": "Rows are plain Python lists.",
    "state": "Something outlives the call. Look for a global variable, or a list or set as a default value.",
    "IndexError": "Follow this input by hand. Which index goes past the end of its list?",
    "NameError": "Is the name spelt as where it is defined, and has that cell or import been run?",
    "RecursionError": "When should the function stop calling itself, and does every call get closer to that?",
    "FileNotFoundError": "It is run on other files than yours. Does it open the one that the task names?",
}
_HINTS_WITHOUT_ROWS = {
    "aliased": "Changing one would change the other. Does every way through your function make a new list?",
    "tuple": "Round brackets make a tuple, and square brackets a list.",
    "NumPy array": "The task asks for a plain Python list.",
}
_SHARED_BY_OBJECTS = "Something outlives the object. Look for a list that is made in the class, or as a default value."
_CHANGED_OTHER = "Whoever called it still needs the original. Which line changes what came from the caller?"


def explain(case: Case, outcome: Outcome, about: str) -> Failure:
    """The failure of one case. `about` names its group."""
    fault, problem = outcome.reply.fault, clip(outcome.complaint, _MAX_PROBLEM)
    if case.kind in ("probe", "means"):
        return Failure(f"Checked: {about}", (), (), problem, _HINTS.get(fault, ""), fault)
    if fault in _NOT_STARTED:
        return Failure(problem=problem, fault=fault)
    tried, given = _what_was_tried(case, outcome)
    request = _kept_request(case)
    if case.kind == "steps":
        case = replace(case, expected=case.expected[outcome.step])
    results = _results(case, outcome)
    said, hint = _problem_and_hint(case, outcome)
    return Failure(tried, tuple(given), tuple(results), said or problem, hint, fault, request)


def _what_was_tried(case: Case, outcome: Outcome) -> tuple[str, list[Panel]]:
    name = case.request.target
    if case.kind == "variable":
        return f"The variable {name}", []
    if case.kind == "steps":
        return "\n".join(case.arguments[0].lines[: outcome.step + 1]), []
    if case.kind == "run":
        return f"{name} was run with", _given_panels(case.arguments[0])
    given, arguments = split_given(case.arguments)
    values = [plain(argument) for argument in arguments]
    drawn = [n for n, value in enumerate(values) if is_grid(value) or isinstance(value, (Table, Array))]
    labels = {n: f"input {turn}" if len(drawn) > 1 else "input" for turn, n in enumerate(drawn, start=1)}
    texts = [labels[n] if isinstance(values[n], Table) else _written(a, values[n]) for n, a in enumerate(arguments)]
    panels = [input_panel(label, values[n]) for n, label in labels.items()]
    return clip(f"{name}({', '.join(texts)}", _MAX_CALL) + ")", panels + (_given_panels(given) if given else [])


def _written(argument: Any, value: Any) -> str:
    return repr(value if isinstance(value, Array) else argument)


def _given_panels(given: Given) -> list[Panel]:
    panels = [input_panel(name, text.rstrip("\n"), as_text=True) for name, text in given.files.items()]
    panels += [input_panel(name, plain(value)) for name, value in given.variables.items()]
    return panels + ([input_panel("typed", given.typed, as_text=True)] if given.typed else [])


def _results(case: Case, outcome: Outcome) -> list[Panel]:
    reply, whole = outcome.reply, case.terms.look == "maze"
    as_text = case.kind == "run" and not case.terms.plot
    verb, wanted = _VERBS[case.kind], "expected"
    if outcome.kind == "changed" and (pair := case.changed_argument(reply)):
        return compared(("argument before", "argument after"), pair, 0, whole=whole)
    if case.terms.plot:
        return [] if case.judge or case.expected is RAISES else [plot_panel(wanted, case.expected, case.picture)]
    if reply.fault:
        is_known = not case.judge and case.kind != "steps"
        return [result_panel(wanted, case.expected, as_text, whole)] if is_known else []
    result, expected = case.result(reply), case.expected
    if case.terms.changes is not None:
        if outcome.behaviour.startswith("returns "):
            result, expected = reply.value, case.returns
        else:
            verb = "argument after"
    if outcome.kind in ("value", "state", *SLIPS) and not case.judge:
        return compared((verb, wanted), (result, expected), case.tolerance, as_text, whole)
    return [result_panel(verb, result, as_text, whole)]


def plot_panel(label: str, shown: Any, picture: str) -> Panel:
    return Panel(label, clip("\n".join(map(repr, plots.listed(shown))), 300), picture=picture)


def _problem_and_hint(case: Case, outcome: Outcome) -> tuple[str, str]:
    """An empty problem leaves the outcome's own complaint standing."""
    reply = outcome.reply
    if reply.fault:
        return "", _HINTS.get(reply.fault, "")
    if case.expected is RAISES:
        hint = "What is wrong with this input, and which line of yours would raise an exception for that?"
        return "It gave a result for an input that it should refuse.", hint
    result = case.result(reply)
    if case.terms.changes is not None and not outcome.right and same(result, plain(case.passed[case.terms.changes])):
        hint = "Giving the parameter a new value does not change the caller's. Which line changes the argument itself?"
        return outcome.complaint or "The argument is as it was before the call.", hint
    if case.kind in ("call", "steps") and result is None and not case.terms.plot:
        if reply.printed:
            hint = "print shows a value to a person. return hands it to the code that called the function."
            return "The function printed something and returned nothing.", hint
        if not case.judge:
            return "", "A function gives None when it ends without return. Does every way through yours reach one?"
    if outcome.kind == "value" and not outcome.complaint:
        return general_mistake(result, case.expected, case.tolerance)
    return "", _rule_hint(case, outcome, result)


def _rule_hint(case: Case, outcome: Outcome, result: Any) -> str:
    if outcome.kind == "state" and case.kind == "steps":
        return _SHARED_BY_OBJECTS
    if outcome.kind == "changed" and not any(type(argument) is list for argument in case.passed):
        return _CHANGED_OTHER
    if outcome.kind in _HINTS_WITHOUT_ROWS and not has_rows(as_lists(result)):
        return _HINTS_WITHOUT_ROWS[outcome.kind]
    return _HINTS.get(outcome.kind, "")


def _kept_request(case: Case) -> str:
    packed = pickle.dumps(tuple(case.request))
    return base64.b64encode(packed).decode() if len(packed) <= _MAX_REQUEST and case.kind != "variable" else ""
