"""Hold the packages that a lab declares against this machine, and against what its notebooks import."""

import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gridlab.lab.model import Lab, programs_of
from gridlab.lab.packages import FILE
from labkit.source import imported

# What the students' page of the manual asks everyone to have.
_ASSUMED = {"labkit", "IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "numpy"}


def missing_packages(lab: Lab) -> Iterator[str]:
    """A line for each declared package that grading would have to do without."""
    for line in lab.packages:
        try:
            wanted = Requirement(line)
        except InvalidRequirement:
            yield f'"{line}" in {FILE} is not a package. Write one on each line, as in pandas>=2.'
            continue
        if wanted.marker and not wanted.marker.evaluate():
            continue
        remedy = f'Install it beside gridlab: {sys.executable} -m pip install "{line}"'
        try:
            version = metadata.version(wanted.name)
        except metadata.PackageNotFoundError:
            yield f"{FILE} asks for {line}, which is not installed. {remedy}"
            continue
        if not wanted.specifier.contains(version, prereleases=True):
            yield f"{FILE} asks for {line}, but version {version} is installed. {remedy}"


def undeclared_packages(lab: Lab) -> Iterator[str]:
    """A line for each package that students need and are not told of."""
    code = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.kind == "code"]
    texts = [cell.model if cell.is_answer else cell.source for cell in code]
    modules = {name.partition(".")[0] for text in texts for name in imported(text)}
    own = {Path(name).parts[0].removesuffix(".py") for name in (*lab.files, *programs_of(lab.notebooks))}
    others = modules - own - _ASSUMED - sys.stdlib_module_names
    if not others or not any(notebook.uses_labkit for notebook in lab.notebooks):
        return
    declared = {canonicalize_name(_name(line)) for line in lab.packages}
    providers = metadata.packages_distributions()
    for module in sorted(others):
        packages = providers.get(module, [module])
        if declared.isdisjoint(map(canonicalize_name, packages)):
            yield f"The lab imports {module}. To tell students, add the line {packages[0]} to its {FILE}."


def _name(line: str) -> str:
    try:
        return Requirement(line).name
    except InvalidRequirement:
        return line
