"""Edits within a line."""

import ast
import difflib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations, takewhile

from labkit.hints.code import Code, Edit, Function, Splice, call_name
from labkit.hints.kinds import Kind

_ORDERINGS: dict[type, str] = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "==", ast.NotEq: "!="}
_OTHER_TESTS: dict[type, tuple[str, ...]] = {
    ast.In: ("not in",),
    ast.NotIn: ("in",),
    ast.Is: ("==", "is not"),
    ast.IsNot: ("!=", "is"),
    ast.Eq: ("in",),
    ast.NotEq: ("not in",),
}
_OPERATIONS: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+",),
    ast.Mult: ("+", "//", "/"),
    ast.Div: ("//", "*", "%"),
    ast.FloorDiv: ("/", "%"),
    ast.Mod: ("//",),
    ast.Pow: ("*",),
    ast.BitXor: ("**",),
}
_SIGN = re.compile(r"\b(?:not +in|is +not|in|is|and|or)\b|[-+*/%^<>=!]+")
_CONFUSED = [
    *(("min", "max"), ("any", "all"), ("int", "float"), ("sum", "len"), ("sorted", "list", "reversed", "set", "tuple")),
    *(("pop", "remove"), ("lower", "upper"), ("keys", "values", "items"), ("index", "count"), ("floor", "ceil")),
    *(("read", "readline", "readlines"), ("split", "splitlines", "strip"), ("append", "add"), ("mean", "median")),
]
_METHODS = sorted({name for kind in (list, str, dict, set) for name in vars(kind) if not name.startswith("_")})
_START_VALUES = ("0", "1", "[]", '""', "-1", "True", "False", "None")
_MOST_MIXED = 4


def expression_edits(code: Code, node: ast.expr) -> Iterator[Edit]:
    for rule in _RULES:
        yield from rule(code, node)


def other_operations(
    code: Code, left: ast.expr, operator: ast.operator, right: ast.expr, suffix: str
) -> Iterator[Edit]:
    for sign in _OPERATIONS.get(type(operator), ()):
        yield from _between(code, Kind.OPERATOR, left, right, sign + suffix)


def _between(code: Code, kind: Kind, left: ast.expr, right: ast.expr, sign: str) -> Iterator[Edit]:
    if found := _SIGN.search(code.text, code.end(left), code.start(right)):
        yield Edit(kind, found.start(), (Splice(found.start(), found.end(), sign),))


def _names(code: Code, node: ast.expr) -> Iterator[Edit]:
    if not isinstance(node, ast.Name):
        return
    variables, parent = code.variables(node), code.parents[node]
    is_called = isinstance(parent, ast.Call) and parent.func is node
    uses = [other for other in code.parents if isinstance(other, ast.Name) and other.id == node.id]
    uses.sort(key=code.start)
    is_unknown = node.id not in code.defined or (node.id in ("list", "str", "dict", "sum") and not is_called)
    # `totl += 1` makes a variable of the misspelling.
    if is_unknown or all(isinstance(code.parents[use], ast.AugAssign) for use in uses):
        close = difflib.get_close_matches(node.id, sorted(code.defined), 2)
        for name in dict.fromkeys([*close, *([] if is_called else variables)]):
            splices = tuple(Splice(code.start(use), code.end(use), name) for use in uses)
            yield Edit(Kind.NAME, splices[0].start, splices)
        if node.id in sys.stdlib_module_names and isinstance(parent, ast.Attribute):
            yield Edit(Kind.NAME, code.start(node), (code.before(code.tree.body[0], f"import {node.id}"),))
    is_loop_variable = isinstance(node.ctx, ast.Store) and not isinstance(parent, ast.Assign | ast.AugAssign)
    if not is_called and not is_loop_variable:
        for name in variables:
            yield code.replace(Kind.VARIABLE, node, name)
    if (isinstance(parent, ast.Call) and node in parent.args) or getattr(parent, "slice", None) is node:
        yield code.replace(Kind.VARIABLE, node, "0")


def _mixed_up(code: Code, node: ast.expr) -> Iterator[Edit]:
    """Two variables that have each other's places, as rows and columns often do."""
    if isinstance(code.parents[node], ast.stmt):
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in code.variables(node)]
        counts = Counter(name.id for name in names)
        once = sorted(
            (name for name in names if counts[name.id] == 1 and isinstance(name.ctx, ast.Load)), key=code.start
        )
        for one, other in combinations(once, 2) if len(once) <= _MOST_MIXED else ():
            yield code.swap(one, other)._replace(kind=Kind.MIXED_UP)


def _comparisons(code: Code, node: ast.expr) -> Iterator[Edit]:
    if not isinstance(node, ast.Compare):
        return
    sides = [node.left, *node.comparators]
    for left, test, right in zip(sides, node.ops, sides[1:]):
        signs = [*(_ORDERINGS.values() if type(test) in _ORDERINGS else ()), *_OTHER_TESTS.get(type(test), ())]
        for sign in signs:
            yield from _between(code, Kind.COMPARISON, left, right, sign)
    last = code.of(sides[-1])
    if len(sides) == 3 and last in ("True", "False"):
        first = code.text[code.start(node) : code.end(sides[1])]
        yield code.replace(Kind.CHAINED, node, first if last == "True" else f"not ({first})")
    if len(sides) == 2 and last.replace(" ", "") in ("[]", "()", '""', "''", "{}", "None", "False", "0"):
        sign = "!=" if isinstance(node.ops[0], ast.NotEq | ast.IsNot) else "=="
        yield code.replace(Kind.EMPTY, node, f"len({code.of(node.left)}) {sign} 0")


def _conditions(code: Code, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.BoolOp):
        word = "and" if isinstance(node.op, ast.Or) else "or"
        for left, right in zip(node.values, node.values[1:]):
            yield from _between(code, Kind.CONDITION, left, right, word)
            if isinstance(left, ast.Compare) and not isinstance(right, ast.Compare):  # As in `x == 1 or 2 or 3`.
                asked = code.text[code.start(left) : code.start(left.comparators[0])]
                bare = takewhile(lambda v: not isinstance(v, ast.Compare), node.values[node.values.index(right) :])
                places = [code.start(value) for value in bare]
                yield Edit(Kind.CHAINED, places[0], tuple(Splice(place, place, asked) for place in places))
        if len(node.values) > 2:
            yield code.replace(Kind.CONDITION, node, f" {word} ".join(map(code.operand, node.values)))
        for value in node.values:
            rest = [code.operand(other) for other in node.values if other is not value]
            yield code.replace(Kind.CONDITION, node, (" or " if word == "and" else " and ").join(rest))
        if len(node.values) == 2:
            yield code.swap(*node.values)
    if isinstance(node, ast.UnaryOp):
        yield code.replace(
            Kind.CONDITION if isinstance(node.op, ast.Not) else Kind.OPERATOR, node, code.of(node.operand)
        )
    elif getattr(code.parents[node], "test", None) is node and not isinstance(node, ast.Compare):
        yield code.replace(Kind.CONDITION, node, f"not {code.operand(node)}")


def _lower_bounds(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A position that is tested against the far end only. The slip is often made for each part of a condition."""
    splices = []
    for test in node.values if isinstance(node, ast.BoolOp) else [node]:
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and not isinstance(test.left, ast.Constant):
            value, whole = code.of(test.left), code.of(test)
            if isinstance(test.ops[0], ast.Lt | ast.LtE) and not isinstance(test.comparators[0], ast.Constant):
                splices.append(Splice(code.start(test), code.end(test), f"0 <= {whole}"))
            elif isinstance(test.ops[0], ast.Gt | ast.GtE) and not isinstance(test.comparators[0], ast.Constant):
                splices.append(Splice(code.start(test), code.end(test), f"({value} < 0 or {whole})"))
    if splices:
        yield Edit(Kind.ONE_END, splices[0].start, tuple(splices))


def _untaken(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A `while` loop that looks at an end of its list, and leaves the item there."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load) and code.of(node.slice) in ("0", "-1"):
        items = code.of(node.value)
        if any(isinstance(loop, ast.While) and items in code.of(loop.test) for loop in code.loops_around(node)):
            for taking in (f"pop({code.of(node.slice)})", "popleft()"):
                yield code.replace(Kind.NEVER_TAKEN, node, f"{items}.{taking}")


def _factors(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A term of a sum that lacks a variable, an item or an alternating sign."""
    parent = code.parents[node]
    is_added = isinstance(parent, ast.AugAssign) or isinstance(getattr(parent, "op", None), ast.Add | ast.Sub)
    is_term = getattr(parent, "elt", None) is node or (
        is_added and isinstance(node, ast.BinOp | ast.Call | ast.Subscript)
    )
    if not is_term or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    loops = [loop for outer in code.around(node) for loop in getattr(outer, "generators", [outer])]
    counters = [
        loop.target.id
        for loop in loops
        if isinstance(getattr(loop, "target", None), ast.Name) and hasattr(loop, "iter")
    ]
    *_, scope = code.around(node)
    parameters = [part.arg for part in scope.args.args] if isinstance(scope, Function) else []
    places = [f"[{a}]" for a in counters] + [f"[{a}][{b}]" for a, b in permutations(["0", *counters], 2)]
    items = [name + place for name in parameters for place in places]
    for factor in [*code.variables(node), *items, *(f"(-1) ** {name}" for name in counters)] if counters else ():
        yield code.replace(Kind.FACTOR, node, f"{factor} * {code.operand(node)}")


def _arithmetic(code: Code, node: ast.expr) -> Iterator[Edit]:
    if not isinstance(node, ast.BinOp):
        return
    yield from other_operations(code, node.left, node.op, node.right, "")
    yield code.swap(node.left, node.right)
    for kept, dropped in ((node.left, node.right), (node.right, node.left)):
        yield code.replace(Kind.BOUND if isinstance(dropped, ast.Constant) else Kind.OPERATOR, node, code.operand(kept))
        if isinstance(node.op, ast.Add) and isinstance(dropped, ast.Name | ast.Subscript):
            yield from as_item(code, dropped)
    if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield code.replace(Kind.SHARED, node, f"[{code.of(node.left.elts[0])} for _ in range({code.of(node.right)})]")


def as_item(code: Code, node: ast.expr) -> Iterator[Edit]:
    yield code.replace(Kind.ITEM_OR_LIST, node, f"[{code.of(node)}]")
    yield code.replace(Kind.ITEM_OR_LIST, node, f"({code.of(node)},)")


def _bounds(code: Code, node: ast.expr) -> Iterator[Edit]:
    parent = code.parents[node]
    is_index = isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node
    if isinstance(node, ast.Constant):
        if type(node.value) is int:
            if node.value == 1 and isinstance(parent, ast.Tuple | ast.List):
                yield code.replace(Kind.VALUE, node, "-1")
            for number in dict.fromkeys([node.value + 1, node.value - 1, 0, 1]):
                yield code.replace(Kind.BOUND, node, str(number))
            if abs(node.value) > 1 or is_index:  # The example's number, in place of a variable.
                for name in code.variables(node):
                    yield code.replace(Kind.VALUE, node, name)
        elif type(node.value) is bool:
            yield code.replace(Kind.VALUE, node, str(not node.value))
        return
    is_bound = call_name(parent) == "range" and node in getattr(parent, "args", ())
    is_result = isinstance(parent, ast.Return | ast.Compare | ast.Assign | ast.Tuple)
    is_passed = isinstance(node, ast.Name) and isinstance(parent, ast.Call) and node in parent.args
    can_be_number = isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.UnaryOp | ast.Subscript)
    is_read = call_name(parent) != "len" and not isinstance(getattr(node, "ctx", None), ast.Store)
    if (is_bound or is_index or is_result or is_passed) and can_be_number and is_read:
        yield code.replace(Kind.BOUND, node, f"{code.of(node)} + 1")
        yield code.replace(Kind.BOUND, node, f"{code.of(node)} - 1")
    if isinstance(node, ast.Call) and call_name(node) == "range" and len(node.args) == 1:
        yield code.replace(Kind.BOUND, node, f"range(1, {code.of(node.args[0])})")
        yield code.replace(Kind.BOUND, node, f"range(1, {code.of(node.args[0])} + 1)")
    if isinstance(node, ast.Call) and call_name(node) == "range" and len(node.args) == 2:
        start, stop = map(code.of, node.args)
        yield code.replace(Kind.BOUND, node, f"range({start} - 1, {stop} - 1)")
        if isinstance(node.args[0], ast.BinOp):
            yield code.replace(Kind.BOUND, node.args[0], f"max(0, {start})")
    if isinstance(node, ast.Slice) and bool(node.lower) != bool(node.upper) and not node.step:
        edge = code.of(node.lower or node.upper or node)
        yield code.replace(Kind.ORDER, node, f":{edge}" if node.lower else f"{edge}:")
        yield code.replace(Kind.BOUND, node, f"{edge}:-1" if node.lower else f"1:{edge}")


def _values(code: Code, node: ast.expr) -> Iterator[Edit]:
    parent = code.parents[node]
    if not isinstance(parent, ast.Return | ast.Assign) or parent.value is not node:
        return
    is_plain = isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Subscript)
    if is_plain or (isinstance(parent, ast.Return) and isinstance(code.parents[parent], ast.If)):
        for value in [*_START_VALUES, *(f"len({name})" for name in code.variables(node)[:4])]:
            yield code.replace(Kind.VALUE, node, value)
    if is_plain:
        for name in code.variables(node):
            yield code.replace(Kind.VALUE, node, name)
    if isinstance(node, ast.List) and not node.elts:
        yield code.replace(Kind.TYPE, node, "{}")
    if isinstance(parent, ast.Assign) and code.of(node).lstrip("-").isdigit() and not code.loops_around(node):
        yield code.replace(Kind.VALUE, node, 'float("inf")')
        yield code.replace(Kind.VALUE, node, 'float("-inf")')
    if not isinstance(node, ast.Constant):
        for conversion in ("list", "int", "str"):
            yield code.replace(Kind.TYPE, node, f"{conversion}({code.of(node)})")
    if isinstance(node, ast.Name | ast.Subscript):
        yield code.replace(Kind.SHARED, node, f"{code.of(node)}[:]")
        yield code.replace(Kind.ORDER, node, f"{code.of(node)}[::-1]")
        yield code.replace(Kind.SHARED, node, f"[row[:] for row in {code.of(node)}]")


def _calls(code: Code, node: ast.expr) -> Iterator[Edit]:
    parent = code.parents[node]
    if isinstance(node, ast.Attribute) and getattr(parent, "func", None) is not node:
        if isinstance(parent, ast.Subscript):
            yield code.replace(Kind.CALL, parent, f"{code.of(node)}({code.of(parent.slice)})")
        elif not isinstance(parent, ast.Attribute):
            yield code.replace(Kind.CALL, node, f"{code.of(node)}()")
    if isinstance(node, ast.Attribute) and node.attr not in _METHODS:
        for close in difflib.get_close_matches(node.attr, _METHODS, 2):
            yield code.replace(Kind.NAME, node, f"{code.operand(node.value)}.{close}")
    if not isinstance(node, ast.Call):
        return
    name = call_name(node)
    start = code.of(node.func).removesuffix(name)
    for other in (other for names in _CONFUSED if name in names for other in names):
        yield code.replace(Kind.OPERATOR, node.func, start + other)
    if name in ("append", "extend"):
        yield code.replace(Kind.ITEM_OR_LIST, node.func, start + ("extend" if name == "append" else "append"))
    if name == "reversed" and node.args:
        yield code.replace(Kind.TYPE, node, f"{code.operand(node.args[0])}[::-1]")
    if isinstance(node.func, ast.Attribute) and not node.args and not isinstance(parent, ast.Expr):
        yield code.replace(Kind.OPERATOR, node, code.operand(node.func.value))
    if len(node.args) == 2:
        yield code.swap(*node.args)
    if len(node.args) != 1:
        return
    argument = node.args[0]
    if isinstance(node.func, ast.Name) and name in code.variables(node):
        yield code.replace(Kind.CALL, node, f"{name}[{code.of(argument)}]")
    elif name == "print":
        yield code.replace(Kind.PRINTS, node, ("return " if isinstance(parent, ast.Expr) else "") + code.of(argument))
    elif name == "append":  # A value that is made on the spot cannot be shared.
        is_kept = isinstance(argument, ast.Name | ast.Subscript | ast.Attribute)
        yield code.replace(Kind.SHARED if is_kept else Kind.TYPE, argument, f"list({code.of(argument)})")
    elif name == "set":
        yield code.replace(Kind.ORDER, node, f"list(dict.fromkeys({code.of(argument)}))")
    elif name == "list":
        yield code.replace(Kind.ITEM_OR_LIST, node, f"[{code.of(argument)}]")
    if name != "print":
        yield code.replace(Kind.OPERATOR, node, code.operand(argument))
    for conversion in ("int", "str") if name in ("append", "print") else ():
        yield code.replace(Kind.TYPE, argument, f"{conversion}({code.of(argument)})")


def _positions(code: Code, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name):
        yield code.replace(Kind.POSITION_OR_ITEM, node, node.slice.id)
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
        yield code.swap(node.value.slice, node.slice)
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in code.variables(node):
        if isinstance(code.parents[node], ast.Compare):
            yield code.replace(Kind.POSITION_OR_ITEM, node, f"{node.id}[0]")
            yield code.replace(Kind.POSITION_OR_ITEM, node, f"{node.id}[1]")
        for loop in code.loops_around(node):
            if isinstance(loop, ast.For) and code.of(loop.target) == node.id:
                for name in {p.id: None for p in ast.walk(loop.iter) if isinstance(p, ast.Name)}:
                    if name in code.variables(node):
                        yield code.replace(Kind.POSITION_OR_ITEM, node, f"{name}[{node.id}]")
                        yield code.replace(Kind.POSITION_OR_ITEM, node, f"{name}.index({node.id})")


def _sizes(code: Code, node: ast.expr) -> Iterator[Edit]:
    """The number of rows in place of the number of columns, or the other way round."""
    if isinstance(node, ast.Call) and call_name(node) == "len" and len(node.args) == 1:
        [whole] = node.args
        other = code.of(whole.value) if isinstance(whole, ast.Subscript) else f"{code.operand(whole)}[0]"
        yield code.replace(Kind.SIZE, whole, other)


def _types(code: Code, node: ast.expr) -> Iterator[Edit]:
    is_value = isinstance(node, ast.Subscript) or getattr(node, "id", None) in code.variables(node)
    is_operand = isinstance(code.parents[node], ast.BinOp | ast.Compare | ast.AugAssign)
    if is_value and is_operand and isinstance(getattr(node, "ctx", None), ast.Load):
        for conversion in ("int", "str", "len"):
            yield code.replace(Kind.TYPE, node, f"{conversion}({code.of(node)})")


def _loops(code: Code, node: ast.expr) -> Iterator[Edit]:
    if getattr(code.parents[node], "iter", None) is not node:
        return
    text, inner = code.of(node), node
    while isinstance(inner, ast.Call) and call_name(inner) in ("range", "len", "enumerate") and len(inner.args) == 1:
        inner = inner.args[0]
    items = code.of(inner)
    for other in (
        items,
        f"range(len({items}))",
        f"range({items})",
        f"enumerate({items})",
        f"str({items})",
        f"{items}.items()",
    ):
        if call_name(inner) != "range":
            yield code.replace(Kind.LOOP_OVER, node, other)
    target = code.parents[node].target  # type: ignore[attr-defined]
    if isinstance(target, ast.Tuple) and len(target.elts) == 2:
        yield code.swap(*target.elts)
    yield code.replace(Kind.SHARED, node, f"list({text})")
    yield code.replace(Kind.ORDER, node, f"reversed(list({text}))")


_RULES = (
    *(_names, _mixed_up, _comparisons, _conditions, _lower_bounds, _untaken, _factors, _arithmetic),
    *(_bounds, _values, _calls, _positions, _sizes, _types, _loops),
)
