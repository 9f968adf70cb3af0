"""Read a labkit test cell without running it: what it checks, what it imports, and where its points stand."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)


@dataclass(frozen=True)
class CheckCell:
    """`variable` holds the Check that the cell's last statement reports. `points` is the span of that argument."""

    name: str
    title: str
    variable: str
    points: tuple[int, int] | None


@lru_cache(256)
def check_cell(source: str) -> CheckCell | None:
    """None unless the cell makes a `Check("name", …)` and ends by reporting it."""
    tree = parsed(source)
    variable = reported(tree.body[-1]) if tree.body else ""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and called(node) == "Check"]
    if not variable or not calls:
        return None
    assigned = [s.value for s in tree.body if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]) == variable]
    call = next((call for call in reversed(calls) if call in assigned), calls[0])
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    name = text_of(call.args[0] if call.args else options.get("name"))
    points = _span(source, options["points"]) if "points" in options else None
    return CheckCell(name, text_of(options.get("title")) or name, variable, points) if name else None


def reported(statement: ast.stmt) -> str:
    """`check` for the statement `check.report()`, and '' for any other."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(variable), "report"))):
            return variable
    return ""


def with_points(source: str, points: float) -> str:
    """The cell with this number as its check's `points=`. Any other cell stays as it is."""
    cell = check_cell(source)
    if not cell or not cell.points:
        return source
    start, end = cell.points
    return f"{source[:start]}{points:g}{source[end:]}"


def imported(source: str) -> set[str]:
    """The dotted names that the code imports: `from a import b` gives `a.b`."""
    names = set()
    for node in ast.walk(parsed(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def parsed(source: str) -> ast.Module:
    """A cell of the lab as a tree, which is empty if the cell is not Python. IPython's own lines are passed over."""
    for text in (source, _MAGIC.sub(lambda line: "#" * len(line[0]), source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except (SyntaxError, ValueError):
            continue
    return ast.Module([], [])


def called(call: ast.Call) -> str:
    """The last part of the called name: `Check` for `labkit.Check(…)`."""
    return ast.unparse(call.func).rpartition(".")[2]


def text_of(node: ast.expr | None) -> str:
    """The value of a plain string, or ''."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _span(source: str, node: ast.expr) -> tuple[int, int]:
    lines = source.encode().splitlines(keepends=True)

    def offset(line: int, column: int) -> int:
        # ast counts a column in bytes.
        return len((b"".join(lines[: line - 1]) + lines[line - 1][:column]).decode())

    return offset(node.lineno, node.col_offset), offset(node.end_lineno or 0, node.end_col_offset or 0)
