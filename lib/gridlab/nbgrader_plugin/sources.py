"""Let nbgrader read a source as gridlab does: from text too, and with no metadata in its cells.

It looks for *.ipynb and opens each itself, and has no setting for either.
"""

import glob
import os
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader import validator
from nbgrader.converters import GenerateAssignment, GenerateSolution, NbGraderException
from nbgrader.converters.base import BaseConverter
from nbgrader.nbgraderformat import read

from gridlab.course.folder import notebook_files
from gridlab.errors import GridlabError
from gridlab.lab.reading import read_source_notebook


def read_sources_as_gridlab_does(config: Any) -> None:
    GenerateAssignment.init_notebooks = GenerateSolution.init_notebooks = _find_notebooks
    config.GenerateSolution.setdefault("exporter_class", SolutionWriter)

    def to_validate(name: str, as_version: int) -> Any:
        is_released = b'"checksum"' in Path(name).read_bytes()
        return read(name, as_version) if is_released else read_source_notebook([Path(name)], config)

    validator.read_nb = to_validate


class SolutionWriter(NotebookExporter):
    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        path = Path(filename)
        try:
            notebook = read_source_notebook(notebook_files(path.parent)[path.stem], self.config)
        except (GridlabError, ValueError) as error:
            self.log.error("%s: %s", path.stem, error)
            raise NbGraderException(str(error)) from None
        resources["metadata"] = {"name": path.stem, "path": str(path.parent)}
        return self.from_notebook_node(notebook, resources, **options)  # type: ignore[no-untyped-call]


def _find_notebooks(converter: Any) -> None:
    """A notebook in text is listed as the .ipynb that it stands for."""
    layout, found = converter.coursedir, {}
    if converter.exporter_class.__module__.startswith("gridlab."):  # One server may hold other courses too.
        for folder in glob.glob(converter._format_source(layout.assignment_id, layout.student_id)):
            if names := [name for name in notebook_files(Path(folder)) if fnmatch(name, layout.notebook_id)]:
                found[folder] = [os.path.join(folder, f"{name}.ipynb") for name in names]
    if found:
        converter.assignments, converter.notebooks = found, []
    else:
        BaseConverter.init_notebooks(converter)
