"""A cell's code, parsed, and edits to its text. An edit leaves the rest of the cell as the student wrote it."""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from labkit.hints.kinds import Kind

Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.While
_Placed = ast.expr | ast.stmt
_REACHES_OUT = re.compile(
    r"\b(?:os|shutil|subprocess|socket|urllib|smtplib|sqlite3)\b|\brequests\.|\bopen\(.*[\"'][wax][bt+]*[\"']"
    r"|\.(?:write\w*|unlink|rmdir|rename|to_csv|to_excel|save\w*)\("
)


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    """`at` is the place in the text to point the student to. Splices are in order, and do not overlap."""

    kind: Kind
    at: int
    splices: tuple[Splice, ...]

    def apply(self, text: str) -> str:
        for start, end, new in reversed(self.splices):
            text = text[:start] + new + text[end:]
        return text

    def place_before(self, place: int) -> int:
        """Where a place in the edited text was before the edit."""
        for start, end, new in self.splices:
            if place >= start + len(new):
                place += end - start - len(new)
            elif place >= start:
                return self.at
        return place


class Code:
    """Raises SyntaxError if the text is not Python. `known` are the names that other cells have defined."""

    def __init__(self, text: str, known: Collection[str] = ()) -> None:
        self.text, self._known = text, known
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(text)
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._variables: dict[ast.AST, list[str]] = {}

    def start(self, node: _Placed) -> int:
        return self._place(node.lineno, node.col_offset)

    def end(self, node: _Placed) -> int:
        return self._place(node.end_lineno or 0, node.end_col_offset or 0)

    def of(self, node: _Placed) -> str:
        return self.text[self.start(node) : self.end(node)]

    def operand(self, node: ast.expr) -> str:
        """The node's text, in brackets unless it needs none beside an operator."""
        is_whole = isinstance(node, (ast.Name, ast.Constant, ast.Call, ast.Subscript, ast.Attribute, ast.List))
        return self.of(node) if is_whole else f"({self.of(node)})"

    def indent(self, statement: ast.stmt) -> str:
        line = self._lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def replace(self, kind: Kind, node: _Placed, text: str) -> Edit:
        return Edit(kind, self.start(node), (Splice(self.start(node), self.end(node), text),))

    def swap(self, one: ast.expr, other: ast.expr) -> Edit:
        splices = (Splice(self.start(a), self.end(a), self.of(b)) for a, b in ((one, other), (other, one)))
        return Edit(Kind.ORDER, self.start(one), tuple(splices))

    def before(self, statement: ast.stmt, text: str) -> Splice:
        """Puts these lines above a statement, in its block."""
        place = self._starts[statement.lineno - 1]
        return Splice(place, place, "".join(f"{self.indent(statement)}{line}\n" for line in text.split("\n")))

    def after(self, statement: ast.stmt, text: str) -> Splice:
        place = self._starts[statement.end_lineno or 0] - 1
        return Splice(place, place, "".join(f"\n{self.indent(statement)}{line}" for line in text.split("\n")))

    def without(self, statement: ast.stmt) -> Splice:
        if len(self.block_of(statement)) == 1:
            return Splice(self.start(statement), self.end(statement), "pass")
        return Splice(self._starts[statement.lineno - 1] - 1, self._starts[statement.end_lineno or 0] - 1, "")

    def move(self, kind: Kind, statement: ast.stmt, to: Splice) -> Edit:
        gone = self.without(statement)
        return Edit(kind, self.start(statement), tuple(sorted([gone._replace(start=max(gone.start, 0)), to])))

    def flush(self, statement: ast.stmt) -> str:
        """A statement's text, as if it stood at the left margin."""
        return self.of(statement).replace(f"\n{self.indent(statement)}", "\n")

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        blocks = (getattr(self.parents[statement], name, []) for name in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)

    def around(self, node: ast.AST) -> Iterator[Any]:
        """What holds the node, from the inside out, up to its function or the whole cell."""
        while node in self.parents:
            node = self.parents[node]
            yield node
            if isinstance(node, Function):
                return

    def loops_around(self, node: ast.AST) -> list[Loop]:
        return [outer for outer in self.around(node) if isinstance(outer, Loop)]

    def variables(self, node: ast.AST) -> list[str]:
        """The parameters and variables of the function that holds the node, or those of the cell."""
        *_, scope = self.around(node)
        if scope not in self._variables:
            found = [part.arg for part in _own_parts(scope) if isinstance(part, ast.arg)]
            found += [p.id for p in _own_parts(scope) if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)]
            self._variables[scope] = list(dict.fromkeys(found))
        return self._variables[scope]

    @cached_property
    def defined(self) -> set[str]:
        """Every name that means something somewhere in the cell."""
        names = {*self._known, *vars(builtins)}
        for node in self.parents:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            else:
                names.add(getattr(node, "arg", None) or getattr(node, "name", None) or "")
        return names

    def _place(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))


def may_do_harm(cell: str) -> bool:
    """Whether changed copies could harm files, or reach the network, if they ran outside the sandbox."""
    return bool(_REACHES_OUT.search(cell))


def call_name(node: ast.AST) -> str:
    """The function or method that the node calls, or ''."""
    function = getattr(node, "func", None)
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def _own_parts(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, (Function, ast.ClassDef)):
            yield child
            yield from _own_parts(child)
