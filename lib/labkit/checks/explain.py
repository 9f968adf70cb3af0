"""Turn a failed case into what the student is shown, with a hint where the mistake is a general one."""

import base64
import pickle
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from labkit.checks import plots, problems
from labkit.checks.cases import Case, Outcome, has_rows, surplus
from labkit.checks.compare import EXACT, Tolerance, same
from labkit.checks.options import Raises
from labkit.checks.panels import clip, compared, differences, input_panel, is_grid, label_text, result_panel
from labkit.checks.verdict import CaseKind, Failure, Panel
from labkit.runner.calls import split_given
from labkit.runner.messages import Fault, FaultKind, Given, Runner, Sharing, read_reply
from labkit.runner.tables import Table
from labkit.runner.values import Array, Opaque, as_lists, leaves, plain

_MAX_CALL, _MAX_PROBLEM, _MAX_REQUEST = 3000, 1000, 6000
_CALLS_BEFORE, _MAX_BEFORE = 3, 300
_NOT_STARTED = (FaultKind.MISSING, FaultKind.REPLACED, FaultKind.SIGNATURE, FaultKind.SYNTAX)
_VERBS = {
    CaseKind.CALL: "returned",
    CaseKind.RUN: "printed",
    CaseKind.VARIABLE: "yours",
    CaseKind.STEPS: "the last step gave",
}
_PNG = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/=]{1,400000}")
_EXCEPTION_HINTS = {
    "IndexError": "Follow this input by hand. Which item does that line ask for, and is there such an item?",
    "NameError": "Is the name spelt as where it is defined, and has that cell or import been run?",
    "RecursionError": "When should the function stop calling itself, and does every call get closer to that?",
    "FileNotFoundError": "It is run on other files than yours. Does it open the one that the task names?",
}
_LISTED = 6
_KINDS: dict[type, str] = {
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    set: "a set",
    str: "text",
    Array: "a NumPy array",
}


def explain(case: Case, outcome: Outcome, about: str, before: Sequence[Case] = ()) -> Failure:
    """The failure of one case. `about` names its group, and `before` are the calls that make it go wrong."""
    assert outcome.problem
    fault, problem = outcome.reply.fault, clip(outcome.problem.sentence(), _MAX_PROBLEM)
    failure = Failure(problem=problem, about=about, before=_calls(before))
    if fault:
        failure = replace(failure, fault=fault.name, undefined=fault.undefined)
    if case.kind in (CaseKind.PROBE, CaseKind.CONSTRUCTS):
        hint = _fault_hint(fault, None) if fault else ""
        return replace(failure, tried=f"Checked: {about}", hint=hint, case_kind=case.kind)
    if fault and fault.kind in _NOT_STARTED:
        return failure
    tried, given = _what_was_tried(case, outcome.step + 1)
    failure = replace(failure, tried=tried, given=tuple(given), request=_kept_request(case), case_kind=case.kind)
    if case.kind is CaseKind.STEPS:
        case = replace(case, expected=case.expected[outcome.step])
    said, hint = _problem_and_hint(case, outcome)
    return replace(failure, results=tuple(_results(case, outcome)), problem=said or problem, hint=hint)


def own_plot(case: Case, outcome: Outcome, runner: Runner) -> tuple[Panel, ...]:
    """The panel of what the answer drew, if it drew anything. Only this one case pays for a picture."""
    if not case.options.plot or outcome.reply.fault or not (drawn := case.result(outcome.reply)):
        return ()
    inner, _ = pickle.loads(case.request.arguments)
    picture = read_reply(runner([case.request._replace(arguments=pickle.dumps((inner, True)))])[0]).value
    is_picture = isinstance(picture, str) and _PNG.fullmatch(picture)
    return (_plot_panel("yours", drawn, picture if is_picture else ""),)


def _calls(cases: Sequence[Case]) -> str:
    texts = [clip(_what_was_tried(case, None)[0], _MAX_BEFORE) for case in cases[:_CALLS_BEFORE]]
    return "\n".join(texts) + (f"\nand {len(cases) - len(texts)} more" if len(cases) > len(texts) else "")


def _what_was_tried(case: Case, steps: int | None) -> tuple[str, list[Panel]]:
    name = case.request.target
    if case.kind is CaseKind.VARIABLE:
        return f"The variable {name}", []
    if case.kind is CaseKind.STEPS:
        return "\n".join(case.arguments[0].lines[:steps]), []
    if case.kind is CaseKind.RUN:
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
    reply, whole = outcome.reply, case.options.look == "maze"
    as_text = case.kind is CaseKind.RUN and not case.options.plot
    verb, wanted = _VERBS[case.kind], "expected"
    if isinstance(outcome.problem, problems.ChangedArgument) and (pair := case.changed_argument(reply)):
        return compared(("argument before", "argument after"), pair, EXACT, whole=whole)
    if case.options.plot:
        return (
            []
            if case.judge or isinstance(case.expected, Raises)
            else [_plot_panel(wanted, case.expected, case.picture)]
        )
    if reply.fault:
        is_known = not case.judge and (case.kind is not CaseKind.STEPS or isinstance(case.expected, Raises))
        return [result_panel(wanted, case.expected, as_text, whole)] if is_known else []
    result, expected = case.result(reply), case.expected
    if case.options.changes is not None:
        if isinstance(outcome.problem, problems.WrongReturn):
            result, expected = reply.value, case.returns
        else:
            verb = "argument after"
    differs = not outcome.right or isinstance(outcome.problem, (problems.Slip, problems.KeptState))
    if differs and not case.judge:
        return compared((verb, wanted), (result, expected), case.tolerance, as_text, whole)
    return [result_panel(verb, result, as_text, whole)]


def _plot_panel(label: str, shown: Any, picture: str) -> Panel:
    return Panel(label, clip("\n".join(map(repr, plots.listed(shown))), 300), picture=picture)


def _problem_and_hint(case: Case, outcome: Outcome) -> tuple[str, str]:
    """An empty sentence leaves the problem's own standing."""
    reply, problem, changes = outcome.reply, outcome.problem, case.options.changes
    assert problem
    if isinstance(problem, problems.KeptState):
        return "", _rule_hint(case, problem, False)
    if reply.fault:
        return "", _fault_hint(reply.fault, case.expected)
    if isinstance(case.expected, Raises):
        return "", "What is wrong with this input, and which line of yours would raise an exception for that?"
    result = case.result(reply)
    if changes is not None and not outcome.right and same(result, plain(case.passed[changes])):
        hint = "Giving the parameter a new value does not change the caller's. Which line changes the argument itself?"
        return problem.sentence() or "The argument is as it was before the call.", hint
    if case.kind in (CaseKind.CALL, CaseKind.STEPS) and result is None and not case.options.plot:
        if reply.printed and (case.judge or _is_printed(case.expected, reply.printed)):
            hint = "print shows a value to a person. return hands it to the code that called the function."
            return "The function printed something and returned nothing.", hint
        if not case.judge:
            return "", "A function gives None if it ends without return, or returns a value that is None. Which is it?"
    if type(problem) is problems.Mismatch:
        return _general_mistake(result, case.expected, case.tolerance)
    return "", _rule_hint(case, problem, has_rows(as_lists(result)))


def _is_printed(value: Any, text: str) -> bool:
    """Whether all of a value is in the text, which is otherwise more likely there for debugging."""
    return set(re.findall(r"\w+", " ".join(map(str, leaves(value))))) <= set(re.findall(r"\w+", text))


def _fault_hint(fault: Fault, expected: Any) -> str:
    if not isinstance(expected, Raises) or fault.kind is not FaultKind.RAISED:
        return _EXCEPTION_HINTS.get(fault.exception, "")
    if fault.is_deliberate:
        return f"This input should be refused, but with {expected}."
    return (
        _EXCEPTION_HINTS["NameError"]
        if fault.undefined
        else ("This input should be refused, but this exception came by accident. Test for it, and raise one yourself.")
    )


def _rule_hint(case: Case, problem: problems.Problem, in_rows: bool) -> str:
    match problem:
        case problems.KeptState() if case.kind is CaseKind.STEPS:
            return "Something outlives the object. Look for a list that is made in the class, or as a default value."
        case problems.KeptState():
            return "Something outlives the call. Look for a global variable, or a list or set as a default value."
        case problems.ChangedArgument():
            what = "a list that came" if any(type(argument) is list for argument in case.passed) else "what came"
            return f"Whoever called it still needs the original. Which line changes {what} from the caller?"
        case problems.SharedList(Sharing.ROWS):
            return "Changing one row would change the other. How many lists does your code really make?"
        case problems.SharedList(Sharing.EARLIER):
            return "Changing one result would change the other. Does every call make its lists anew?"
        case problems.SharedList() if in_rows:
            return "Changing one would change the other. Is each row of your result a new list?"
        case problems.SharedList():
            return "Changing one would change the other. Does every way through your function make a new list?"
        case problems.WrongContainer(actual, expected) if (actual, expected) == (Array, list):
            return "Rows are plain Python lists." if in_rows else "The task asks for a plain Python list."
        case problems.WrongContainer(actual, expected) if in_rows and (actual, expected) == (tuple, list):
            return "Round brackets and zip make tuples. Rows are lists."
        case problems.WrongContainer(actual, expected) if Array not in (actual, expected):
            return "Round brackets make a tuple, and square brackets a list."
    return ""


def _kept_request(case: Case) -> str:
    packed = pickle.dumps(tuple(case.request))
    return (
        base64.b64encode(packed).decode() if len(packed) <= _MAX_REQUEST and case.kind is not CaseKind.VARIABLE else ""
    )


def _general_mistake(result: Any, expected: Any, tolerance: Tolerance) -> tuple[str, str]:
    """A sentence on the problem and a hint. Either may be empty."""
    if isinstance(result, Table) or isinstance(expected, Table):
        return _in_table(result, expected, tolerance)
    if isinstance(result, dict) and isinstance(expected, dict) and same(dict(result), dict(expected), tolerance):
        return "The items are right, but in another order. In an OrderedDict the order counts.", ""
    if isinstance(expected, Array) and isinstance(result, list) and _shape(result) != _shape(expected):
        return f"The result has the shape {_shape(result)}, and should have the shape {_shape(expected)}.", ""
    result = as_lists(result)
    if is_grid(result) and is_grid(expected) and _shape(result) != _shape(expected):
        if len(result[0]) == len(expected[0]):
            return f"The outer list has length {len(result)}, and should have length {len(expected)}.", ""
        return "The result is {} by {}, and should be {} by {}.".format(*_shape(result), *_shape(expected)), ""
    if is_grid(expected) and isinstance(result, list) and result and not any(isinstance(x, list) for x in result):
        return "The result is one flat list, and should be a list of rows.", ""
    if repr(result) != repr(expected) and repr(result).replace("'", "") == repr(expected).replace("'", ""):
        return "", "Look at the quotes: text such as '1' is not the same as the number 1."
    # Among lines of numbers, one number more is a wrong result rather than a stray line.
    if expected and (extra := surplus(result, expected)) and not "".join((extra + expected).split()).isdigit():
        return "", "The expected answer is there, but with more lines. Everything that a program prints counts."
    return "", _in_numbers(result, expected)


def _in_numbers(result: Any, expected: Any) -> str:
    if type(result) is float and type(expected) is int and same(result, expected, Tolerance(1e-6, 1e-6)):
        return "Close, but not exact. A float keeps only about 16 digits; an int keeps them all."
    if _has_nan(result) and not _has_nan(expected):
        return "NaN stands for a missing number, and whatever is worked out from one is NaN too. Where does it come in?"
    if any(type(x) is float for x in leaves(expected)) and same(result, as_lists(expected), Tolerance(1e-2, 1e-2)):
        return "Close, but not close enough."
    return ""


def _in_table(result: Any, expected: Any, tolerance: Tolerance) -> tuple[str, str]:
    if _kind(result) != _kind(expected):
        one_column = isinstance(result, Table) and isinstance(expected, Table)
        hint = 'table["a"] is a Series, and table[["a"]] a DataFrame with one column.' if one_column else ""
        return f"The result is {_kind(result)}, and should be {_kind(expected)}.", hint
    if not same(result.columns, expected.columns):
        return _in_labels(result.columns, expected.columns, "column"), ""
    if len(result.rows) != len(expected.rows):
        rows = f"{len(result.rows)} row{'' if len(result.rows) == 1 else 's'}"
        return f"The result has {rows}, and should have {len(expected.rows)}.", ""
    if not same(result.index, expected.index, tolerance):
        if same(result.rows, expected.rows, tolerance):
            problem = f"The values are right, but the index is {_some(result.index)}, not {_some(expected.index)}."
            return problem, "The index holds the rows' labels. Rows keep theirs when they are filtered or sorted."
        return _in_labels(result.index, expected.index, "row"), ""
    r, c = differences(result, expected, tolerance)[0]
    place = f"row {label_text(expected.index[r])}" + (f", column {expected.columns[c]!r}" if expected.columns else "")
    return f"The first difference is in {place}.", _general_mistake(result.rows[r][c], expected.rows[r][c], tolerance)[
        1
    ]


def _in_labels(labels: list[Any], wanted: list[Any], what: str) -> str:
    own, theirs = set(map(repr, labels)), set(map(repr, wanted))
    missing, extra = [x for x in wanted if repr(x) not in own], [x for x in labels if repr(x) not in theirs]
    if not missing and not extra:
        return f"The {what}s should be {_some(wanted)}, in that order."
    where = "The result" if what == "column" else "The index"
    lacks = f"lacks the {what}{'s' if missing[1:] else ''} {_some(missing)}" if missing else ""
    has = f"should not have the {what}{'s' if extra[1:] else ''} {_some(extra)}" if extra else ""
    return f"{where} {', and '.join(filter(None, [lacks, has]))}."


def _some(labels: list[Any]) -> str:
    texts = [repr(label[:40]) if isinstance(label, str) else label_text(label) for label in labels[:_LISTED]]
    return ", ".join(texts) + (" and so on" if len(labels) > _LISTED else "")


def _kind(value: Any) -> str:
    if isinstance(value, Table):
        return f"a {value.kind}"
    if value is None or isinstance(value, Opaque):
        return repr(value)
    return _KINDS.get(type(value), "a single value")


def _has_nan(value: Any) -> bool:
    return any(type(x) is float and x != x for x in leaves(value))


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value), *_shape(value[0] if value else None)) if isinstance(value, list) else ()
