"""Turn what was seen of a failed plain test into the failure that a card shows, as for a check."""

from dataclasses import replace
from typing import Any

from labkit.asserts.claims import Relation
from labkit.asserts.watching import Call, Observation, Side, ValueSource
from labkit.checks import problems
from labkit.checks.cases import Case, Outcome
from labkit.checks.compare import Tolerance, other_container, same
from labkit.checks.explain import explain
from labkit.checks.options import RAISES, CheckOptions, Raises
from labkit.checks.panels import clip, compared, input_panel, is_grid, result_panel
from labkit.checks.verdict import CaseKind, Failure, Panel
from labkit.runner.messages import Reply, Request, RequestKind, as_reply
from labkit.runner.tables import Table
from labkit.runner.values import Array, Instance, Opaque, as_lists, leaves

_MAX_CALL, _MAX_LABEL, _MAX_CALLS = 3000, 80, 12
_MATCHES = (Relation.EQUAL, Relation.CLOSE)
_WANTED = {
    Relation.UNEQUAL: "anything but {}",
    Relation.SAME_ITEMS: "{}, in any order",
    Relation.IS: "{} itself, and not a copy",
    Relation.IS_NOT: "another object than {}",
    Relation.IN: "something that is in {}",
    Relation.NOT_IN: "something that is not in {}",
    Relation.CONTAINS: "something that contains {}",
    Relation.LACKS: "something that does not contain {}",
    Relation.LESS: "less than {}",
    Relation.AT_MOST: "at most {}",
    Relation.MORE: "more than {}",
    Relation.AT_LEAST: "at least {}",
    Relation.INSTANCE: "a value of type {}",
    Relation.TRUE: "True, or a value that counts as true",
    Relation.FALSE: "False, or a value that counts as false",
}
_LABELS = {ValueSource.VARIABLE: "yours", ValueSource.ARGUMENT: "argument after", ValueSource.PRINTED: "printed"}


def failure_of(seen: Observation, place: str) -> Failure | None:
    """None if the failure was not traced to the answer. `place` says where in the test it was."""
    seen = _as_equality(_with_culprit(seen))
    own, error = seen.own, str(seen.error)
    if not own.source:
        return None
    reply = as_reply(own.calls[-1].reply) if own.calls else Reply()
    if reply.fault and seen.is_refuted:
        return None  # The test caught the exception, and it cannot be told what it made of it.
    failure = _results(seen, reply)
    is_told = seen.is_refuted or seen.relation is Relation.RAISES
    if not reply.fault and not is_told and seen.relation:
        error = f"The test could not use that: {error}"
    # Where the card would show no difference, only the test's own words tell what is wrong.
    is_needed = seen.has_message or not (is_told and _shows_a_difference(seen, failure))
    is_repeat = reply.fault and (reply.fault.is_accident or reply.fault.exception == seen.error.name)
    lines = [failure.problem, error if is_needed and not is_repeat else "", "" if reply.fault else place]
    if not any(lines[:2]):
        lines[0] = "It fails an assertion."
    tried, given = _tried(seen)
    kind = CaseKind.VARIABLE if not own.calls else CaseKind.STEPS if "\n" in tried else CaseKind.CALL
    problem = "\n".join(filter(None, lines))
    return replace(failure, tried=tried, given=given, problem=problem, request="", case_kind=kind)


def culprit(seen: Observation) -> Call | None:
    """The one call that is worth stepping through."""
    calls = _with_culprit(seen).own.calls
    return calls[0] if len(calls) == 1 else None


def _with_culprit(seen: Observation) -> Observation:
    """Where a list of results is compared with a list, the first call whose result differs."""
    own, wanted = seen.own, seen.wanted.value
    results = [call.reply.get("value") for call in own.calls]
    if own.calls and "fault" in own.calls[-1].reply and not seen.is_refuted:
        is_direct = len(own.calls) == 1 and not own.text
        return replace(seen, own=replace(own, calls=own.calls[-1:]), wanted=seen.wanted if is_direct else Side())
    if seen.relation is Relation.EQUAL and results[1:] and own.value == results and isinstance(wanted, list):
        for call, result, expected in zip(own.calls, results, wanted if len(wanted) == len(results) else ()):
            if not same(result, expected):
                own = replace(own, value=result, calls=[call], text="")
                return replace(seen, own=own, wanted=Side(expected, is_known=True))
    return seen


def _as_equality(seen: Observation) -> Observation:
    """Most claims of truth or identity are plainest as a value that was expected."""
    wanted = seen.wanted
    if seen.relation in (Relation.TRUE, Relation.FALSE) and isinstance(seen.own.value, bool | None):
        if seen.own.text and not seen.own.is_known:
            return seen
        return replace(seen, relation=Relation.EQUAL, wanted=Side(seen.relation is Relation.TRUE, is_known=True))
    if seen.relation in (Relation.IS, Relation.IS_NOT) and wanted.is_known and isinstance(wanted.value, bool | None):
        return replace(seen, relation=Relation.EQUAL if seen.relation is Relation.IS else Relation.UNEQUAL)
    return seen


def _results(seen: Observation, reply: Reply) -> Failure:
    """What came back and what was expected, with what can be said of the two."""
    own, wanted, tolerance = seen.own, seen.wanted, Tolerance(*seen.tolerance)
    is_match = seen.relation in _MATCHES and wanted.is_known
    if seen.relation is Relation.RAISES:
        names = tuple(repr(kind) for kind in leaves(wanted.value) if isinstance(kind, Instance))
        problem = problems.Faulted(reply.fault) if reply.fault else problems.NotRefused()
        expected = Raises(names, or_any_refusal=False) if names else RAISES
        is_met = reply.fault and expected.is_met_by(reply.fault)  # Then it is the message that is wrong.
        return Failure(problem=problem.sentence()) if is_met else _explained(reply, problem, expected)
    if reply.fault:
        failure = _explained(reply, problems.Faulted(reply.fault), None)
        return replace(failure, results=() if own.text else _wanted(seen))
    label = _label(own)
    panels = [result_panel("returned", reply.value)] if _shows_result(own, reply) else []
    failure = Failure()
    if is_match and own.is_known:
        if not own.text and wanted.source is not ValueSource.RESULT and seen.is_refuted:
            failure = _in_words(seen, reply, tolerance)
        panels += compared((label, _wanted_label(seen)), (own.value, wanted.value), tolerance, _are_lines(own, wanted))
    else:
        panels += [result_panel(label, own.value)] if own.is_known else []
        panels += _wanted(seen) if own.is_known or not own.text else ()
    if own.source is ValueSource.RESULT and len(own.calls) == 1 and reply.changed:
        changed = [after for before, after in zip(own.calls[0].arguments, reply.changed) if repr(before) != repr(after)]
        panels += [result_panel("argument after", after) for after in changed[:1] if not same(after, reply.value)]
    return replace(failure, results=tuple(panels))


def _in_words(seen: Observation, reply: Reply, tolerance: Tolerance) -> Failure:
    """What a check would say of the two values, where the test compares them as a check does."""
    value, expected = seen.own.value, seen.wanted.value
    is_alike = type(value) is type(expected) or value is None
    if seen.own.source is ValueSource.PRINTED or not (is_alike or seen.relation is Relation.EQUAL):
        return Failure()
    problem: problems.Problem = problems.Mismatch(as_lists(value), expected)
    if same(as_lists(value), as_lists(expected), tolerance):
        if seen.relation is not Relation.EQUAL or not (containers := other_container(value, expected)):
            return Failure()
        problem = problems.WrongContainer(*containers)
    if seen.own.source is ValueSource.ARGUMENT:
        is_as_before = reply.changed is None
        return (
            _explained(Reply(), problem, expected, value, options=CheckOptions(changes=0))
            if is_as_before
            else Failure()
        )
    kind = CaseKind.VARIABLE if seen.own.source is ValueSource.VARIABLE else CaseKind.CALL
    return _explained(
        replace(reply, value=value), problem, expected, options=CheckOptions(tolerance=tolerance), kind=kind
    )


def _explained(reply: Reply, problem: problems.Problem, expected: Any, *arguments: Any, **how: Any) -> Failure:
    """`how` are further fields of the case."""
    return explain(Case(Request(RequestKind.CALL, "", b""), arguments, expected, **how), Outcome(reply, problem), "")


def _shows_result(own: Side, reply: Reply) -> bool:
    """Whether what the call returned needs a panel beside the value that was tested."""
    is_other = bool(own.text) or not own.is_known
    is_telling = not isinstance(reply.value, Opaque) or not own.is_known
    return (
        own.source is ValueSource.RESULT and len(own.calls) == 1 and is_other and is_telling and not own.calls[0].makes
    )


def _shows_a_difference(seen: Observation, failure: Failure) -> bool:
    if seen.relation is Relation.RAISES:
        return bool(failure.results)
    if seen.relation not in _MATCHES:
        return seen.wanted.is_known or seen.relation in (Relation.TRUE, Relation.FALSE)
    value, expected = seen.own.value, seen.wanted.value
    is_other = not same(value, expected, Tolerance(*seen.tolerance)) or type(value) is not type(expected)
    return seen.wanted.is_known and is_other and repr(value) != repr(expected)


def _are_lines(*sides: Side) -> bool:
    """Texts of several lines read best as they would be printed, unless they differ only in what is not seen."""
    texts = [side.value for side in sides]
    return (
        all(isinstance(text, str) and "\n" in text.strip() for text in texts) and texts[0].split() != texts[1].split()
    )


def _label(own: Side) -> str:
    if not own.text:
        return _LABELS.get(own.source, "returned")
    return own.text if len(own.text) <= _MAX_LABEL else "what the test makes of it"


def _wanted(seen: Observation) -> tuple[Panel, ...]:
    wanted, relation = seen.wanted, seen.relation
    if not relation or not (wanted.is_known or relation in (Relation.TRUE, Relation.FALSE)):
        return ()
    panel = result_panel(_wanted_label(seen), wanted.value)
    return (panel if relation in _MATCHES else Panel(panel.label, _WANTED[relation].format(panel.text)),)


def _wanted_label(seen: Observation) -> str:
    wanted, (relative, absolute) = seen.wanted, seen.tolerance
    if wanted.source is ValueSource.RESULT and not wanted.text and len(wanted.calls) == 1:
        return f"expected, from your {clip(_written(wanted.calls[0], {}), _MAX_LABEL)}"
    return f"expected, within {absolute:g}" if absolute and not relative else "expected"


def _tried(seen: Observation) -> tuple[str, tuple[Panel, ...]]:
    """The calls as they would be typed, and the inputs that are better drawn."""
    if not seen.own.calls:
        return f"The variable {seen.own.variable}", ()
    calls = [*seen.earlier, *seen.own.calls]
    values = [*calls[-1].arguments, *(value for _, value in calls[-1].keywords)] if len(calls) == 1 else []
    drawn = [value for value in values if is_grid(value) or isinstance(value, (Table, Array))]
    labels = {id(value): f"input {turn}" if drawn[1:] else "input" for turn, value in enumerate(drawn, 1)}
    lines = [(f"{call.makes} = " if call.makes else "") + _written(call, labels) for call in calls[-_MAX_CALLS:]]
    lines[:0] = ["…"] if len(calls) > _MAX_CALLS else []
    return "\n".join(lines), tuple(input_panel(labels[id(value)], value) for value in drawn)


def _written(call: Call, labels: dict[int, str]) -> str:
    def text(value: Any) -> str:
        return labels.get(id(value), f"<{value.kind}>") if isinstance(value, Table) else repr(value)

    texts = [*map(text, call.arguments), *(f"{name}={text(value)}" for name, value in call.keywords)]
    return clip(f"{call.name}({', '.join(texts)}", _MAX_CALL) + ")"
