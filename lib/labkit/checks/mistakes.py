"""Name the way in which a result differs from the expected one, where that is a way common to all tasks."""

from typing import Any

from labkit.checks.cases import surplus
from labkit.checks.compare import Tolerance, same
from labkit.checks.panels import differences, is_grid, label_text
from labkit.runner.tables import Table
from labkit.runner.values import Array, Opaque, as_lists, leaves

_LISTED = 6
_KINDS: dict[type, str] = {
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    set: "a set",
    str: "text",
    Array: "a NumPy array",
}


def general_mistake(result: Any, expected: Any, tolerance: Tolerance) -> tuple[str, str]:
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
        flat = "The result is one flat list, and should be a list of rows."
        return flat, "Where does each row get a list of its own?"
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
    return f"The first difference is in {place}.", general_mistake(result.rows[r][c], expected.rows[r][c], tolerance)[1]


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
