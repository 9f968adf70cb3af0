"""Read what a statement of a plain test claims, however it is spelt. Nothing is run."""

import ast
from dataclasses import dataclass, replace
from enum import Enum

from labkit.source import called


class Relation(str, Enum):
    """How a claim's left side should stand to its right."""

    EQUAL = "=="
    UNEQUAL = "!="
    CLOSE = "close"  # Item by item, and within the tolerance if there is one.
    SAME_ITEMS = "same items"
    IS = "is"
    IS_NOT = "is not"
    IN = "in"
    NOT_IN = "not in"
    CONTAINS = "contains"
    LACKS = "lacks"
    LESS = "<"
    AT_MOST = "<="
    MORE = ">"
    AT_LEAST = ">="
    INSTANCE = "instance"
    TRUE = "true"
    FALSE = "false"
    RAISES = "raises"


@dataclass(frozen=True)
class Claim:
    """Either side may be the answer's. `right` is None for TRUE and FALSE, and for RAISES with any exception.

    The expressions are the statement's own nodes, except for what it leaves unsaid, such as a usual tolerance.
    """

    relation: Relation
    left: ast.expr
    right: ast.expr | None = None
    relative: ast.expr | None = None
    absolute: ast.expr | None = None
    message: ast.expr | None = None


_R = Relation
_OPERATORS: dict[type, Relation] = {
    ast.Eq: _R.EQUAL,
    ast.NotEq: _R.UNEQUAL,
    ast.Is: _R.IS,
    ast.IsNot: _R.IS_NOT,
    ast.In: _R.IN,
    ast.NotIn: _R.NOT_IN,
    ast.Lt: _R.LESS,
    ast.LtE: _R.AT_MOST,
    ast.Gt: _R.MORE,
    ast.GtE: _R.AT_LEAST,
}
_OPPOSITES = {_R.EQUAL: _R.UNEQUAL, _R.IS: _R.IS_NOT, _R.IN: _R.NOT_IN, _R.LESS: _R.AT_LEAST, _R.MORE: _R.AT_MOST}
_OPPOSITES |= {_R.TRUE: _R.FALSE}
_OPPOSITES |= {one: other for other, one in _OPPOSITES.items()}
_MIRRORED = {_R.IN: _R.CONTAINS, _R.NOT_IN: _R.LACKS, _R.LESS: _R.MORE, _R.AT_MOST: _R.AT_LEAST}
_MIRRORED |= {one: other for other, one in _MIRRORED.items()}

# Functions go by their names without "assert", capitals and underscores, so that nose's and unittest's are one.
_PAIRS = {
    **dict.fromkeys(("equal", "equals", "eq", "listequal", "tupleequal", "dictequal", "setequal"), _R.EQUAL),
    **dict.fromkeys(("multilineequal", "stringequal"), _R.EQUAL),
    **dict.fromkeys(("notequal", "notequals"), _R.UNEQUAL),
    **dict.fromkeys(("arrayequal", "sequenceequal", "indexequal"), _R.CLOSE),
    "is": _R.IS,
    "isnot": _R.IS_NOT,
    "in": _R.IN,
    "notin": _R.NOT_IN,
    "isinstance": _R.INSTANCE,
    "less": _R.LESS,
    "lessequal": _R.AT_MOST,
    "greater": _R.MORE,
    "greaterequal": _R.AT_LEAST,
    "countequal": _R.SAME_ITEMS,
}
# The usual tolerances, relative and absolute.
_TOLERANCES = {
    "math": (1e-9, 0.0),
    "numpy": (1e-5, 1e-8),
    "approx": (1e-6, 1e-12),
    "allclose": (1e-7, 0.0),
    "frameequal": (1e-5, 1e-8),
    "seriesequal": (1e-5, 1e-8),
    "arrayalmostequal": (0.0, 1.5e-6),
    "almostequal": (0.0, 5e-8),
    "almostequals": (0.0, 5e-8),
    "approxequal": (1e-6, 0.0),
}
_SIDES = (("first", "actual", "left", "x", "a"), ("second", "desired", "right", "y", "b"))


def claims(statement: ast.stmt) -> list[Claim]:
    """All that must hold for the statement to pass, in the order in which it is tested. Empty if it is no assertion."""
    match statement:
        case ast.Assert(test, message):
            return [replace(claim, message=message) for claim in _that(test)]
        case ast.If(test, [only], []) if _fails(only):
            return [replace(claim, message=_message_of(only)) for claim in _that_not(test)]
        case ast.Expr(ast.Call() as call):
            return [replace(claim, message=_message(call, claim)) for claim in _asserted_by(call)]
        case ast.With([ast.withitem(ast.Call(_, [kind, *_]) as call)], [*_, ast.Expr(tried) | ast.Assign(_, tried)]):
            return [Claim(_R.RAISES, tried, kind)] if _name(call).startswith("raises") else []
        case ast.Try(body, handlers, otherwise):
            return _refusal([*body, *otherwise], handlers)
    return []


def mirrored(relation: Relation) -> Relation:
    """How the right side should stand to the left."""
    return _MIRRORED.get(relation, relation)


def _that(test: ast.expr) -> list[Claim]:
    match test:
        case ast.BoolOp(ast.And(), parts):
            return [claim for part in parts for claim in _that(part)]
        case ast.UnaryOp(ast.Not(), inner):
            return _that_not(inner)
        case ast.Compare(left, operators, rest):
            return [_compared(a, _OPERATORS[type(op)], b) for a, op, b in zip([left, *rest], operators, rest)]
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(each) | ast.ListComp(each)]):
            return _that(each)
        case ast.Call(ast.Attribute(inner, "all"), []) | ast.Call(ast.Name("all") | ast.Attribute(_, "all"), [inner]):
            match _that(inner):
                case [Claim(_R.EQUAL | _R.CLOSE) as claim]:
                    return [replace(claim, relation=_R.CLOSE)]
        case ast.Call(ast.Name("isinstance"), [left, right]):
            return [Claim(_R.INSTANCE, left, right)]
        case ast.Call(ast.Attribute(left, "equals"), [right]):
            return [Claim(_R.CLOSE, left, right)]
        case ast.Call() if sides := _sides(test):
            if _name(test) == "arrayequal":
                return [Claim(_R.CLOSE, *sides)]
            if _name(test) in ("isclose", "allclose"):
                is_maths = ast.unparse(test.func) in ("isclose", "math.isclose", "cmath.isclose")
                return [_close(*sides, test, "math" if is_maths else "numpy")]
    return [Claim(_R.TRUE, test)]


def _that_not(test: ast.expr) -> list[Claim]:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _that(inner)
        case ast.BoolOp(ast.Or(), parts):
            return [claim for part in parts for claim in _that_not(part)]
        case ast.Compare(left, [operator], [right]):
            return [_compared(left, _OPPOSITES[_OPERATORS[type(operator)]], right)]
    return [Claim(_R.FALSE, test)]


def _compared(left: ast.expr, relation: Relation, right: ast.expr) -> Claim:
    for one, other, way in ((left, right, relation), (right, left, mirrored(relation))):
        if way in (_R.LESS, _R.AT_MOST) and (sides := _distance(one)):
            return Claim(_R.CLOSE, *sides, absolute=other)
        if way is _R.EQUAL and isinstance(other, ast.Call) and other.args and _name(other) == "approx":
            return _close(one, other.args[0], other, "approx")
    match left, relation, right:
        case ast.Call(ast.Name("round"), [ast.BinOp(a, ast.Sub(), b), places]), _R.EQUAL, ast.Constant(0):
            return Claim(_R.CLOSE, a, b, absolute=_to_places(0.5, places))
    return Claim(relation, left, right)


def _distance(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two sides of `abs(a - b)`, or of the largest of such."""
    match node:
        case ast.Call(_, [ast.BinOp(left, ast.Sub(), right)]) if _name(node) in ("abs", "fabs", "absolute"):
            return left, right
        case ast.Call(ast.Attribute(inner, "max"), []) | ast.Call(ast.Name("max") | ast.Attribute(_, "max"), [inner]):
            return _distance(inner)
    return None


def _asserted_by(call: ast.Call) -> list[Claim]:
    name, spelt = _name(call), called(call)
    if not spelt.startswith("assert") and spelt not in ("eq_", "ok_", "raises"):
        return []
    match name, call.args:
        case "true" | "ok" | "", [test, *_] if not isinstance(test, ast.Starred):
            return _that(test)
        case "false", [test, *_] if not isinstance(test, ast.Starred):
            return _that_not(test)
        case "isnone" | "isnotnone", [left, *_] if not isinstance(left, ast.Starred):
            return [Claim(_R.IS if name == "isnone" else _R.IS_NOT, left, ast.Constant(None))]
        case ("raises", [kind, function, *rest]) | ("raisesregex" | "raisesregexp", [kind, _, function, *rest]):
            return [Claim(_R.RAISES, ast.Call(function, rest, call.keywords), kind)]
    if not (sides := _sides(call)):
        return []
    if _keyword(call, "check_like"):
        return [Claim(_R.SAME_ITEMS, *sides)]
    if name in _TOLERANCES:
        return [_close(*sides, call, name)]
    if name == "equal" and "testing" in ast.unparse(call.func):
        return [Claim(_R.CLOSE, *sides)]
    return [_compared(sides[0], _PAIRS[name], sides[1])] if name in _PAIRS else []


def _close(left: ast.expr, right: ast.expr, call: ast.Call, usual: str) -> Claim:
    relative, absolute = _keyword(call, "rel_tol", "rtol", "rel"), _keyword(call, "abs_tol", "atol", "abs", "delta")
    third, fourth, *_ = *call.args[1 if usual == "approx" else 2 :], None, None
    if "almost" not in usual:
        relative, absolute = relative or third, absolute or fourth
    elif places := _keyword(call, "decimal"):
        absolute = _to_places(1.5, places)
    elif places := _keyword(call, "places") or third:
        absolute = _to_places(0.5, places)
    usual_relative, usual_absolute = map(ast.Constant, _TOLERANCES[usual])
    if usual != "approx" or not absolute:
        relative = relative or usual_relative
    return Claim(_R.CLOSE, left, right, relative, absolute or usual_absolute)


def _to_places(units: float, places: ast.expr) -> ast.expr:
    return ast.BinOp(ast.Constant(units), ast.Div(), ast.BinOp(ast.Constant(10), ast.Pow(), places))


def _refusal(steps: list[ast.stmt], handlers: list[ast.ExceptHandler]) -> list[Claim]:
    """A `try` that fails unless something is raised."""
    accepted = [handler.type for handler in handlers if not _fails(handler.body[-1])]
    match steps:
        case [*_, ast.Expr(tried) | ast.Assign(_, tried), last] if _fails(last) and len(accepted) == 1:
            return [Claim(_R.RAISES, tried, accepted[0], message=_message_of(last))]
    return []


def _fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise() | ast.Assert(ast.Constant(False | 0)):
            return True
        case ast.Expr(ast.Call() as call):
            return _name(call) == "fail"
    return False


def _message_of(failing: ast.stmt) -> ast.expr | None:
    match failing:
        case ast.Assert(_, message) | ast.Raise(ast.Call(_, [message, *_])) | ast.Expr(ast.Call(_, [message, *_])):
            return message
    return None


def _message(call: ast.Call, claim: Claim) -> ast.expr | None:
    """The last argument, if the claim has no other use for it."""
    used = {node for part in vars(claim).values() if isinstance(part, ast.AST) for node in ast.walk(part)}
    spare = [argument for argument in call.args[1:][-1:] if used.isdisjoint(ast.walk(argument))]
    return _keyword(call, "msg", "err_msg") or next(iter(spare), None)


def _sides(call: ast.Call) -> tuple[ast.expr, ast.expr] | None:
    left, right = (call.args[n] if n < len(call.args) else _keyword(call, *_SIDES[n]) for n in (0, 1))
    return (left, right) if left and right and not any(isinstance(a, ast.Starred) for a in call.args) else None


def _keyword(call: ast.Call, *names: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg in names), None)


def _name(call: ast.Call) -> str:
    return called(call).lower().replace("_", "").removeprefix("assert")
