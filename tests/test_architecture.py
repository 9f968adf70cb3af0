"""Imports run one way."""

import ast
import sys

import pytest

from builders import ROOT

# Each part, and the other parts that it may import.
MAY_IMPORT = {
    "labkit": set(),
    "errors": set(),
    "disk": set(),
    "reference": set(),
    "template": {"labkit"},
    "hidden": {"reference", "labkit"},
    "lms": {"disk", "errors"},
    "grading": {"labkit", "disk", "errors"},
    "audit": {"grading", "errors"},
    "pages": {"grading", "labkit"},
    "course": {"pages", "lms", "grading", "hidden", "labkit", "disk", "errors"},
    "commands": {"course", "audit", "lms", "grading", "disk", "errors"},
    "cli": {"errors"},
    "__main__": {"cli"},
    "__init__": set(),
}
MODULES = sorted((ROOT / "lib").rglob("*.py"))


def part_of(dotted):
    first, second, *_ = [*dotted.split("."), ""]
    return second if first == "gridlab" else first


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_each_part_imports_only_what_lies_below_it(part):
    owners = {path: part_of(".".join(path.relative_to(ROOT / "lib").with_suffix("").parts)) for path in MODULES}
    assert set(owners.values()) == set(MAY_IMPORT)
    for path in [path for path, owner in owners.items() if owner == part]:
        used = {part_of(name) for name in imports_of(path) if name.startswith(("gridlab.", "labkit"))}
        assert used - {part} <= MAY_IMPORT[part], path


def test_labkit_needs_only_what_comes_with_jupyter_matplotlib_and_ipywidgets():
    used = {name.partition(".")[0] for path in (ROOT / "lib/labkit").rglob("*.py") for name in imports_of(path)}
    assert used - set(sys.stdlib_module_names) <= {"labkit", "IPython", "matplotlib", "numpy", "PIL", "ipywidgets"}
