"""Edits that add, move or drop a line."""

import ast
import re
from collections.abc import Iterator

from labkit.hints.code import Code, Edit, Function, Loop, Splice, call_name
from labkit.hints.expressions import as_item, other_operations
from labkit.hints.kinds import Kind

_SIMPLE = ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Break | ast.Continue | ast.Delete
_IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update"}
_PLAIN_RESULTS = ("0", "[]", "1", "True", "False", '""', "None")


def statement_edits(code: Code, node: ast.stmt) -> Iterator[Edit]:
    if not is_remark(node):
        for rule in (_assignments, _lost_values, _methods, _blocks, _flow, _steps, _functions, _start_values):
            yield from rule(code, node)


def renamings(code: Code, name: str) -> Iterator[Edit]:
    """Give the task's name to a function of the cell, if none has it."""
    functions = [node for node in code.tree.body if isinstance(node, Function)]
    for function in functions if all(function.name != name for function in functions) else ():
        uses = re.finditer(rf"\b{function.name}(?= *\()", code.text)
        yield Edit(Kind.NAME, code.start(function), tuple(Splice(*use.span(), name) for use in uses))


def is_remark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _assignments(code: Code, node: ast.stmt) -> Iterator[Edit]:
    if isinstance(node, ast.AugAssign):
        target, value = code.of(node.target), code.of(node.value)
        yield from other_operations(code, node.target, node.op, node.value, "=")
        yield code.replace(Kind.ASSIGNMENT, node, f"{target} = {value}")
        yield code.replace(Kind.VALUE, node.value, "1")
        yield code.swap(node.target, node.value)
        if isinstance(node.op, ast.Add):
            yield from as_item(code, node.value)
            yield code.replace(Kind.ORDER, node, f"{target} = {code.operand(node.value)} + {target}")
    elif isinstance(node, ast.Assign) and code.loops_around(node):
        yield code.replace(Kind.OPERATOR, node, f"{code.of(node.targets[0])} += {code.of(node.value)}")
        if isinstance(node.value, ast.Name | ast.Subscript):
            yield code.swap(node.targets[0], node.value)
        if code.of(node.value) in ("1", "-1"):
            yield code.replace(Kind.VALUE, node.value, f"-{code.of(node.targets[0])}")
    elif isinstance(node, ast.Expr):
        text = code.of(node)
        if isinstance(node.value, ast.Compare):
            yield code.replace(Kind.ASSIGNMENT, node, text.replace("==", "=", 1))
        elif isinstance(node.value, ast.BinOp) and isinstance(node.value.left, ast.Subscript):
            yield code.replace(Kind.ASSIGNMENT, node, f"{code.of(node.value.left)} = {text}")
        if not isinstance(node.value, ast.Compare) and not text.startswith("print"):
            yield code.replace(Kind.NO_RETURN, node, f"return {text}")
            names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
            for name in dict.fromkeys(name for name in names if name in code.variables(node)):
                yield code.replace(Kind.ASSIGNMENT, node, f"{name} = {text}")


def _lost_values(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """A helper's result that is dropped, a best so far that is not kept, and a swap that overwrites."""
    if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "func", None), ast.Name):
        if call_name(node.value) != "print":
            for name in code.variables(node):
                yield code.replace(Kind.LOST, node, f"{name} += {code.of(node)}")
    elif isinstance(node, ast.If) and isinstance(node.test, ast.Compare) and code.loops_around(node):
        sides = node.test.left, node.test.comparators[0]
        for best, new in (sides, sides[::-1]):
            if isinstance(best, ast.Name) and isinstance(node.test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                yield Edit(Kind.LOST, code.start(node), (code.after(node.body[-1], f"{best.id} = {code.of(new)}"),))
    elif isinstance(node, ast.Assign):
        block, one, other = code.block_of(node), code.of(node.targets[0]), code.of(node.value)
        for below in block[block.index(node) + 1 :][:1]:
            if isinstance(below, ast.Assign) and (code.of(below.targets[0]), code.of(below.value)) == (other, one):
                both = Splice(code.start(node), code.end(below), f"{one}, {other} = {other}, {one}")
                yield Edit(Kind.LOST, code.start(node), (both,))


def _methods(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """As in `x = x.append(1)`."""
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.Return) or not isinstance(node.value, ast.Call):
        return
    method, call = node.value.func, code.of(node.value)
    if isinstance(method, ast.Attribute) and method.attr in _IN_PLACE:
        yield code.replace(Kind.RETURNS_NONE, node, call)
        rest = code.of(node).replace(call, code.of(method.value))
        yield code.replace(Kind.RETURNS_NONE, node, f"{call}\n{code.indent(node)}{rest}")
        if method.attr == "sort":
            options = "".join(f", {option.arg}={code.of(option.value)}" for option in node.value.keywords)
            yield code.replace(Kind.RETURNS_NONE, node.value, f"sorted({code.of(method.value)}{options})")


def _blocks(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """Move a line out of the blocks around it, or into the one above it."""
    if not isinstance(node, _SIMPLE | ast.If) or code.of(node).startswith("elif"):
        return
    text, block = code.flush(node), code.block_of(node)
    later = [other for other in block[block.index(node) + 1 :] if not is_remark(other)]
    for outer in code.around(node):
        if not isinstance(outer, Loop | ast.If) or code.of(outer).startswith("elif"):
            continue
        if not later:
            is_early = isinstance(node, ast.Return) and isinstance(outer, Loop)
            yield code.move(Kind.EARLY_RETURN if is_early else Kind.INDENT, node, code.after(outer, text))
        if isinstance(node, ast.Assign) and isinstance(outer, Loop):
            yield code.move(Kind.MISPLACED, node, code.before(outer, text))
    above = block[block.index(node) - 1] if block[0] is not node else None
    if isinstance(above, _SIMPLE) and not is_remark(above):
        yield code.move(Kind.SEQUENCE, node, code.before(above, text))
    while isinstance(above, Loop | ast.If):
        above = (above.orelse or above.body)[-1]
        yield code.move(Kind.INDENT, node, code.after(above, text))
    for loop in later if isinstance(node, ast.Assign) else ():
        if isinstance(loop, Loop):
            yield code.move(Kind.MISPLACED, node, code.before(loop.body[0], text))


def _flow(code: Code, node: ast.stmt) -> Iterator[Edit]:
    if isinstance(node, _SIMPLE | ast.If) and not code.of(node).startswith("elif"):
        yield code.replace(Kind.BLOCK if isinstance(node, ast.If) else Kind.NEEDLESS, node, "pass")
    if isinstance(node, ast.Return) and not node.value:
        for result in _results(code, node):
            yield code.replace(Kind.NO_RETURN, node, f"return {result}")
    if isinstance(node, ast.If):
        word = "elif" if code.of(node).startswith("elif") else "if"
        for other in {"if": ("elif", "while"), "elif": ("if",)}[word]:
            yield Edit(
                Kind.CONDITION, code.start(node), (Splice(code.start(node), code.start(node) + len(word), other),)
            )
    if not code.loops_around(node):
        return
    if isinstance(node, ast.Break | ast.Continue):
        yield code.replace(Kind.GOES_ON, node, "continue" if isinstance(node, ast.Break) else "break")
    elif (
        isinstance(code.parents[node], ast.If) and code.block_of(node)[-1] is node and not isinstance(node, ast.Return)
    ):
        yield Edit(Kind.GOES_ON, code.start(node), (code.after(node, "break"),))


def _steps(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """A `while` loop whose counter never moves."""
    if isinstance(node, ast.While):
        for name in dict.fromkeys(part.id for part in ast.walk(node.test) if isinstance(part, ast.Name)):
            for step in ("+= 1", "-= 1") if name in code.variables(node) else ():
                yield Edit(Kind.NO_STEP, code.start(node), (code.after(node.body[-1], f"{name} {step}"),))


def _functions(code: Code, node: ast.stmt) -> Iterator[Edit]:
    body = [line for line in node.body if not is_remark(line)] if isinstance(node, Function) else []
    if not isinstance(node, Function) or not body:
        return
    first, last = body[0], body[-1]
    parameters = [argument.arg for argument in node.args.args if argument.arg != "self"]
    if not isinstance(last, ast.Return):
        for result in _results(code, last):
            end = code.end(last) - 1
            yield Edit(Kind.NO_RETURN, end, (code.after(last, f"return {result}"),))
    for argument, default in zip(reversed(node.args.args), reversed(node.args.defaults)):
        if isinstance(default, ast.List | ast.Dict):
            fresh = code.before(first, f"if {argument.arg} is None:\n    {argument.arg} = {code.of(default)}")
            yield Edit(
                Kind.SHARED, code.start(default), (Splice(code.start(default), code.end(default), "None"), fresh)
            )
    for name in parameters:
        for test in (f"len({name}) == 0", f"{name} == 0", f"{name} == 1", f"len({name}) == 1"):
            for result in (*_PLAIN_RESULTS, *parameters):
                yield Edit(Kind.BASE_CASE, code.start(node), (code.before(first, f"if {test}:\n    return {result}"),))
        yield from _copies(code, node, first, name)


def _copies(code: Code, function: Function, first: ast.stmt, name: str) -> Iterator[Edit]:
    """Copy an argument where it is passed on. A copy at the top of the function names the first line to change it."""
    copies, parts, changes = (f"list({name})", f"[row[:] for row in {name}]"), {name}, []
    names = sorted((part for part in ast.walk(function) if isinstance(part, ast.Name)), key=code.start)
    for use in (use for use in names if use.id in parts and call_name(code.parents[use]) != "len"):
        statement = next(outer for outer in code.around(use) if isinstance(outer, ast.stmt))
        if _is_changed(code, use):
            changes.append(use)
        elif isinstance(statement, ast.For):
            parts.update(part.id for part in ast.walk(statement.target) if isinstance(part, ast.Name))
        elif use.id == name and isinstance(use.ctx, ast.Load) and isinstance(statement, ast.Assign | ast.Return):
            yield from (code.replace(Kind.SHARED, use, copy) for copy in copies)
    for copy in copies if changes else ():
        yield Edit(Kind.CHANGES_INPUT, code.start(changes[0]), (code.before(first, f"{name} = {copy}"),))


def _is_changed(code: Code, node: ast.expr) -> bool:
    """Whether this list, or one inside it, is changed in place here."""
    parent = code.parents[node]
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return not isinstance(parent.ctx, ast.Load) or _is_changed(code, parent)
    if isinstance(parent, ast.AugAssign):
        return parent.target is node
    return getattr(parent, "attr", "") in (*_IN_PLACE, "pop", "clear")


def _start_values(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """Set a variable before a loop that may never set it."""
    if not isinstance(node, Loop) or code.loops_around(node):
        return
    names = [part for part in code.parents if isinstance(part, ast.Name)]
    earlier = {name.id for name in names if code.start(name) < code.start(node)}
    *_, scope = code.around(node)
    earlier.update(argument.arg for argument in ast.walk(scope) if isinstance(argument, ast.arg))
    unset = [n for n in ast.walk(node) if isinstance(n, ast.Name) and n.id not in earlier]
    for name in {n.id: n for n in reversed(unset) if n.id in code.variables(n) or n.id not in code.defined}.values():
        for value in ("0", "[]", "-1", "1", '""', "False"):
            yield Edit(Kind.NO_START, code.start(name), (code.before(node, f"{name.id} = {value}"),))


def _results(code: Code, node: ast.stmt) -> list[str]:
    variables = code.variables(node)
    return [*variables, *(f"len({name})" for name in variables), *_PLAIN_RESULTS[:5], "-1"]
