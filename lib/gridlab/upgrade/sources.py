"""Rewrite an author's code of format 1, so that it means today what it meant then. Layout and comments stay."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from labkit.source import as_python, parse

_RULES = ("unchanged", "new", "lists", "bool")  # On by default in format 1, beside "repeatable".


class _Edit(NamedTuple):
    """Text to put in the place of a node, or else just `before` or `after` it."""

    node: ast.expr | ast.stmt | ast.keyword
    text: str
    before: bool = False
    after: bool = False


def names_of_check(sources: Iterable[str]) -> set[str]:
    """How a lab's code spells labkit's Check. Another class of that name is none of our business."""
    names = set()
    for node in (node for source in sources for node in ast.walk(parse(source))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "labkit":
            names |= {alias.asname or "Check" for alias in node.names if alias.name in ("Check", "*")}
        elif isinstance(node, ast.Import):
            names |= {f"{alias.asname or alias.name}.Check" for alias in node.names if alias.name == "labkit"}
    return names


def with_all_rules(source: str, names: Set[str]) -> str:
    """Each Check asks for the rules that it had without asking. Raises SyntaxError if the code cannot be read."""
    edits: list[_Edit] = []
    for call in (node for node in ast.walk(_tree(source)) if isinstance(node, ast.Call)):
        is_partial = ast.unparse(call.func).endswith("partial") and call.args
        if ast.unparse(call.args[0] if is_partial else call.func) in names:
            edits += _asking_for_rules(call)
    return _edited(source, edits)


def _asking_for_rules(call: ast.Call) -> Iterator[_Edit]:
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    rules, others = options.get("rules"), options.get(None)
    if isinstance(rules, ast.Dict) and all(isinstance(key, ast.Constant) for key in rules.keys):
        named = [ast.literal_eval(key) for key in rules.keys if key]
        if lacking := _turned_on(rule for rule in _RULES if rule not in named):
            first = rules.keys[0] if named else None
            yield _Edit(first, f"{lacking}, ", before=True) if first else _Edit(rules, "True")
    elif rules:
        if not isinstance(rules, ast.Constant) and not ast.unparse(rules).startswith("(lambda r:"):
            yield _Edit(rules, f"(lambda r: r if r in (True, False) else {{{_turned_on(_RULES)}, **r}})(", before=True)
            yield _Edit(rules, ")", after=True)
    elif others:
        if not ast.unparse(others).startswith("{'rules': True"):
            yield _Edit(others, '{"rules": True, **(', before=True)
            yield _Edit(others, ")}", after=True)
    elif call.keywords or call.args:
        yield _Edit(call.keywords[-1] if call.keywords else call.args[-1], ", rules=True", after=True)


def _turned_on(rules: Iterable[str]) -> str:
    return ", ".join(f'"{rule}": True' for rule in rules)


def with_moved_modules(source: str, moved: Mapping[str, str]) -> str:
    """`moved` gives each module's new dotted name. Its last part stays the same."""
    edits = []
    for node in ast.walk(_tree(source)):
        if isinstance(node, ast.ImportFrom) and any(f"{node.module}.{alias.name}" in moved for alias in node.names):
            homes: dict[str, list[str]] = {}
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}"
                homes.setdefault(moved.get(dotted, dotted).rpartition(".")[0], []).append(ast.unparse(alias))
            imports = [f"from {home} import {', '.join(names)}" for home, names in sorted(homes.items())]
            edits.append(_Edit(node, ("; " if node.col_offset else "\n").join(imports)))
    dotted_names = rf"(?<![\w.])({'|'.join(map(re.escape, moved))})\b"
    return re.sub(dotted_names, lambda found: moved[found[1]], _edited(source, edits)) if moved else source


def _tree(source: str) -> ast.Module:
    """With places as in `source`, less one line. That line lets in a cell that is indented as a whole."""
    code = as_python(source)
    first = next((line for line in code.split("\n") if line.strip()[:1] not in ("", "#")), "")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(("if True:\n" if first[:1].isspace() else "\n") + code)


def _edited(source: str, edits: list[_Edit]) -> str:
    lines = as_python(source).split("\n")

    def place(line: int | None, column: int | None) -> int:
        """Python counts columns in bytes."""
        *above, own = lines[: (line or 0) - 1]
        return sum(len(text) + 1 for text in above) + len(own.encode()[:column].decode())

    spans = []
    for node, text, before, after in edits:
        start, end = place(node.lineno, node.col_offset), place(node.end_lineno, node.end_col_offset)
        spans.append((end if after else start, start if before else end, text))
    for start, end, text in sorted(spans, reverse=True):
        source = source[:start] + text + source[end:]
    return source
