"""Turn a lab's labkit test cells into plans. This happens once per batch, and so does working out expected values."""

import ast
import contextlib
import io
import linecache
import re
from typing import Any

from gridlab.lab.folder import LabFolder
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks.plan import Plan
from labkit.runner.faults import exception_text
from labkit.source import parse, reported, statements


class Plans(dict[Cell, Plan | str]):
    """Each test cell's plan, or the error that the cell raised. A judge may read the lab's files while these last."""

    folder: LabFolder


def load_plans(lab: Lab, released: bool = False) -> Plans:
    """With `released`, the plans are those of the students' copy."""
    plans = Plans()
    plans.folder = LabFolder({**lab.files, **lab.hidden})
    with plans.folder.entered():
        plans.update({cell: _plan(n, cell, released) for n in lab.notebooks for cell in n.cells if cell.checked_name})
    return plans


def _plan(notebook: Notebook, test: Cell, released: bool) -> Plan | str:
    assert test.check
    text = test.source if released else test.full
    scope: dict[str, Any] = {}
    provided = [c for c in notebook.cells[: notebook.cells.index(test)] if c.kind == "code" and c.is_locked]
    imports = [s for c in provided if not c.is_test for s in statements(c.full) if s.startswith(("import ", "from "))]
    name = f"<{test.grade_id}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            for statement in imports:
                # The rest may be slow to load, and are for the student.
                if any(re.search(rf"\b{word}\b", text) for word in re.findall(r"\w+", statement.split("import")[-1])):
                    exec(statement, scope)
            steps = [statement for statement in parse(text).body if not reported(statement)]
            exec(compile(ast.Module(steps, []), name, "exec", dont_inherit=True), scope)
        plan: Plan = scope[test.check.variable]._plan
        return plan if plan.requests else ""
    except Exception as error:
        return exception_text(error)
