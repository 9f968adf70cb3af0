"""Imports run one way."""

import ast
import sys

import pytest

from builders import ROOT

# Each part may import those before it.
ORDER = [
    *("labkit", "notes", "errors", "disk", "reference", "course", "render", "lab", "lms", "repair", "sandbox"),
    *("grading", "store", "intake", "reports", "pipeline", "authoring", "desk", "upgrade", "nbgrader_plugin"),
    *("course.hooks", "cli", "__main__", "__init__"),
]
LABKIT_ORDER = [
    *("source", "runner", "checks", "hints", "replay", "asserts", "notebook", "pictures", "explore", "check"),
    "__init__",
]
MODULES = sorted((ROOT / "lib").rglob("*.py"))


def part_of(dotted):
    return max((part for part in ORDER if f"{dotted}.".removeprefix("gridlab.").startswith(f"{part}.")), key=len)


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", ORDER)
def test_each_part_imports_only_what_lies_below_it(part):
    owners = {path: part_of(".".join(path.relative_to(ROOT / "lib").with_suffix("").parts)) for path in MODULES}
    for path in [path for path, owner in owners.items() if owner == part]:
        used = {part_of(name) for name in imports_of(path) if name.startswith(("gridlab.", "labkit"))}
        assert used <= set(ORDER[: ORDER.index(part) + 1]), path


@pytest.mark.parametrize("path", sorted((ROOT / "lib/labkit").glob("[!_]*")), ids=lambda path: path.stem)
def test_each_part_of_labkit_imports_only_what_lies_below_it(path):
    files = [path] if path.suffix == ".py" else list(path.rglob("*.py"))
    used = {name.split(".")[1] for file in files for name in imports_of(file) if name.startswith("labkit.")}
    assert not files or used <= set(LABKIT_ORDER[: LABKIT_ORDER.index(path.stem) + 1])


def test_labkit_needs_only_what_comes_with_jupyter_matplotlib_and_ipywidgets():
    used = {name.partition(".")[0] for path in (ROOT / "lib/labkit").rglob("*.py") for name in imports_of(path)}
    used -= {"pyodide", "pyodide_js"}  # The standard library of a browser's Python.
    assert used - set(sys.stdlib_module_names) <= {"labkit", "IPython", "matplotlib", "numpy", "PIL", "ipywidgets"}
