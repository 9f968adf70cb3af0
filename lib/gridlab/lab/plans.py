"""Turn a lab's labkit test cells into plans. This happens once per batch, and so does working out expected values."""

import ast
import contextlib
import importlib
import io
import linecache
import re
import sys
from typing import Any

from gridlab.disk import folder_with
from gridlab.lab.check_cell import parsed, reported
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.source_text import statements
from labkit.checks.trial import Plan
from labkit.runner.faults import exception_text


def load_plans(lab: Lab) -> dict[Cell, Plan | str]:
    """Each test cell's plan, or the error that the cell raised."""
    with folder_with({**lab.files, **lab.hidden}) as folder, contextlib.chdir(folder):
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
        try:
            return {cell: _plan(n, cell) for n in lab.notebooks for cell in n.cells if cell.checked_name}
        finally:
            sys.path.remove(str(folder))
            # Every lab's own package has the same name.
            for name, module in list(sys.modules.items()):
                if name == "hidden" or str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
                    del sys.modules[name]


def _plan(notebook: Notebook, test: Cell) -> Plan | str:
    assert test.check
    scope: dict[str, Any] = {}
    provided = [c for c in notebook.cells[: notebook.cells.index(test)] if c.kind == "code" and c.is_locked]
    imports = [s for c in provided if not c.is_test for s in statements(c.full) if s.startswith(("import ", "from "))]
    name = f"<{test.grade_id}>"
    linecache.cache[name] = (len(test.full), None, test.full.splitlines(keepends=True), name)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            for statement in imports:
                # The rest may be slow to load, and are for the student.
                if any(
                    re.search(rf"\b{word}\b", test.full) for word in re.findall(r"\w+", statement.split("import")[-1])
                ):
                    exec(statement, scope)
            steps = [statement for statement in parsed(test.full).body if not reported(statement)]
            exec(compile(ast.Module(steps, []), name, "exec", dont_inherit=True), scope)
        plan: Plan = scope[test.check.variable]._plan
        return plan if plan.requests else ""
    except Exception as error:
        return exception_text(error)
