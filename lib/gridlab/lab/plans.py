"""Turn a lab's labkit test cells into plans. This happens once per batch, and so does working out expected values."""

import ast
import contextlib
import io
import linecache
from collections.abc import Collection
from typing import Any

from gridlab.errors import GridlabError
from gridlab.lab.deferred import complete
from gridlab.lab.desk_files import without_withdrawn
from gridlab.lab.folder import LabFolder
from gridlab.lab.inputs.file import file_of
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks.plan import Plan
from labkit.runner.faults import exception_text
from labkit.source import parse, reported, statements, words


class Plans(dict[Cell, Plan | str]):
    """Each test cell's plan, or the error that the cell raised. A judge may read the lab's files while these last."""

    def __init__(self, lab: Lab) -> None:
        self.folder = LabFolder({**lab.files, **lab.hidden})
        self.faults: list[str] = []  # In the use of the model answer, or in a file of inputs. Each names its remedy.


def load_plans(lab: Lab, released: bool = False, only: Collection[Cell] | None = None) -> Plans:
    """With `released`, the plans are those of the students' copy."""
    plans = Plans(lab)
    with plans.folder.entered():
        for key, (notebook, test) in lab.tasks.items():
            if test.checked_name and (only is None or test in only):
                try:
                    plan = written_plan(notebook, test, released)
                    if released:
                        plan.do_without_model()
                    elif plan.deferred:
                        complete(plan, lab, key)
                    if not released:
                        plan.groups = without_withdrawn(plan.groups, lab, key)
                    plans[test] = plan if plan.requests else ""
                except GridlabError as error:
                    plans[test] = str(error)
                    plans.faults.append(str(error))
                except Exception as error:
                    plans[test] = exception_text(error)
    return plans


def with_model(lab: Lab) -> list[Cell]:
    """The test cells that name the model answer, or have a file of inputs."""
    tests = {key: cell for key, (_, cell) in lab.tasks.items() if cell.checked_name}
    return [cell for key, cell in tests.items() if "MODEL" in words(cell.full) or file_of(key) in lab.hidden]


def require_inputs(lab: Lab) -> None:
    """Grading never generates inputs, so it does not start without them."""
    if (tests := with_model(lab)) and (faults := load_plans(lab, only=tests).faults):
        raise GridlabError("\n".join(faults))


def written_plan(notebook: Notebook, test: Cell, released: bool = False) -> Plan:
    """What the cell itself makes. The lab's folder must have been entered."""
    assert test.check
    text = test.source if released else test.full
    scope: dict[str, Any] = {}
    provided = [c for c in notebook.cells[: notebook.cells.index(test)] if c.kind == "code" and c.is_locked]
    imports = [s for c in provided if not c.is_test for s in statements(c.full) if s.startswith(("import ", "from "))]
    name = f"<{test.grade_id}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    with contextlib.redirect_stdout(io.StringIO()):
        for statement in imports:
            # The rest may be slow to load, and are for the student.
            names = statement.split("import")[-1]
            if "*" in names or not words(names).isdisjoint(words(text)):
                exec(statement, scope)
        steps = [statement for statement in parse(text).body if not reported(statement)]
        exec(compile(ast.Module(steps, []), name, "exec", dont_inherit=True), scope)
    plan: Plan = scope[test.check.variable]._plan
    return plan
