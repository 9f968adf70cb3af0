"""Let a plain test import a module that holds answers, although that file is not in the submission's folder."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

from gridlab.lab.mentions import reached, with_folders
from gridlab.lab.model import Lab
from labkit.source import parse

Import = ast.Import | ast.ImportFrom


def with_modules(test: str, lab: Lab) -> str:
    """The test, with each import carrying the withheld modules that it needs. Every line keeps its number."""
    if not any(name.endswith(".py") for name in lab.hidden):
        return test
    code = {name: content for name, content in {**lab.files, **lab.hidden}.items() if name.endswith(".py")}

    def lending(node: Import) -> str | None:
        statement = ast.unparse(node)
        if not (files := reached(code, (), [statement]) & lab.hidden.keys()):
            return None
        folders = with_folders(files) - files - with_folders(lab.files)
        modules = {_module(path): (path, code.get(path, b"")) for path in [*sorted(folders), *sorted(files)]}
        lender = f"from __future__ import annotations\n{inspect.getsource(_lend)}"
        bound = f"(lambda g: exec({lender!r}, g) or g['_lend'])({{}})({modules!r}, {statement!r})"
        if (names := [alias.asname or alias.name.partition(".")[0] for alias in node.names]) == ["*"]:
            return f"globals().update({bound})"
        return f"[{', '.join(names)}] = (lambda bound: [bound[name] for name in {names!r}])({bound})"

    return replace_imports(test, lending)


def replace_imports(code: str, replacement: Callable[[Import], str | None]) -> str:
    """At any depth. A replacement is one line that ends in a bracket, or None to leave the import."""
    lines = [line.encode(errors="replace") for line in code.split("\n")]
    nodes = [node for node in ast.walk(parse(code)) if isinstance(node, Import)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        old = b"\n".join(lines[first : last + 1])
        start, end = node.col_offset, len(old) - len(b"".join(lines[last : last + 1])[node.end_col_offset :])
        # Behind a magic, the columns are not those of the text.
        is_there = ast.unparse(parse(old[start:end].decode(errors="replace"))) == ast.unparse(node)
        if is_there and (new := replacement(node)):
            padded = new[:-1] + "\n" * (last - first) + new[-1]
            lines[first : last + 1] = (old[:start] + padded.encode() + old[end:]).split(b"\n")
    return b"\n".join(lines).decode()


def _module(path: str) -> str:
    return path.removesuffix("/__init__.py").removesuffix(".py").replace("/", ".")


def _lend(modules: dict[str, tuple[str, bytes]], statement: str) -> dict[str, Any]:
    """Runs beside the submission, from its text alone. The modules can be imported only while the statement runs."""
    import sys
    from importlib.machinery import ModuleSpec

    class Lender:
        def find_spec(self: Any, name: str, *_: Any) -> Any:
            if name not in modules:
                return None
            return ModuleSpec(name, self, is_package=not modules[name][0].endswith(f"{name.rpartition('.')[2]}.py"))

        def create_module(self, spec: Any) -> None:
            return None

        def exec_module(self, module: Any) -> None:
            module.__file__, text = modules[module.__name__]
            exec(text, vars(module))

    own = {name: sys.modules.pop(name) for name in modules if name in sys.modules}
    bound: dict[str, Any] = {}
    sys.meta_path.insert(0, lender := Lender())
    try:
        exec(statement, {}, bound)
    finally:
        sys.meta_path.remove(lender)
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(own)
    return bound
