"""Read one source notebook from its file, or from its pair of files, with the metadata that nbgrader needs."""

import hashlib
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions

from gridlab.disk import to_text
from gridlab.errors import GridlabError
from gridlab.lab.cell_kinds import Markers, add_metadata, cell_name
from gridlab.lab.model import INFERRED
from labkit.source import commands, written_file

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def read_source_notebook(paths: Sequence[Path], config: Any) -> Any:
    """`paths` are one notebook's, as `notebook_files` gives them. `config` is nbgrader's."""
    notebook, *others = (_read(path) for path in paths)
    for path, other in zip(paths[1:], others):
        _refuse_difference({paths[0]: notebook, path: other})
    if is_text := paths[0].suffix != ".ipynb":
        _restore_comments(notebook, to_text(paths[0].read_bytes()))
    for number, cell in enumerate(notebook.cells, 1):
        if written_file(cell.source) in [path.name for path in paths]:
            raise ValueError(f"{cell_name(number, cell.source)} would write over the lab itself. Rename its program")
    solutions, tests = ClearSolutions(config=config), ClearHiddenTests(config=config)
    markers = Markers(solutions.begin_solution_delimeter, solutions.end_solution_delimeter, tests.begin_test_delimeter)
    # A course that turns this off means its markers to work in cells that are no answers.
    is_inferred = solutions.enforce_metadata and add_metadata(notebook, markers)
    if is_inferred:
        notebook.metadata[INFERRED] = True
    if is_text or is_inferred:
        notebook.metadata.setdefault("kernelspec", nbformat.from_dict(_KERNEL))
        _give_ids(notebook)
    MetadataValidator().validate_nb(notebook)
    return notebook


def _read(path: Path) -> Any:
    if path.suffix == ".ipynb":
        return nbformat.read(path, nbformat.current_nbformat)
    import jupytext

    text = to_text(path.read_bytes()).replace("\r\n", "\n")
    is_myst = re.search(r"^`{3,}\{code-cell\}", text, re.MULTILINE)
    notebook = jupytext.reads(text, "py:percent" if path.suffix == ".py" else "md:myst" if is_myst else "md:markdown")
    notebook.metadata.pop("jupytext", None)
    for cell in notebook.cells:
        for key in ("lines_to_next_cell", "lines_to_end_of_cell_marker", "cell_marker", "region_name"):
            cell.metadata.pop(key, None)
    return notebook


def _restore_comments(notebook: Any, text: str) -> None:
    """jupytext takes the comments `# copy the list` and `# why?` for magics. Here a magic has its % or its !."""
    written = set(text.splitlines())
    comments = {re.sub(r"# ?", "", line, count=1): line for line in written if line.lstrip().startswith("#")}
    for cell in notebook.cells:
        if cell.cell_type == "code" and (written_file(cell.source) or not cell.source.startswith("%%")):
            lines = cell.source.split("\n")
            is_kept = [not line.strip() or line in written or commands(line) or "#" in line for line in lines]
            cell.source = "\n".join(line if kept else comments.get(line, line) for line, kept in zip(lines, is_kept))


def _refuse_difference(pair: dict[Path, Any]) -> None:
    """A file's time does not tell which is meant: a copy or a checkout sets it anew."""
    one, other = ([cell for cell in notebook.cells if cell.source.strip()] for notebook in pair.values())
    for number, cells in enumerate(zip_longest(one, other), 1):
        if None in cells or _what_counts(cells[0]) != _what_counts(cells[1]):
            older, newer = sorted(pair, key=lambda path: path.stat().st_mtime_ns)
            command = shlex.join(["jupytext", str(newer), "--output", str(older)])
            raise GridlabError(
                f"{older} and {newer.name} are the same notebook, but differ at "
                f"{cell_name(number, (cells[0] or cells[1]).source)}. Delete the one that is out of date. "
                f"Or, if {newer.name} is right (it was saved last), bring the other up to date with:\n  {command}"
            )


def _what_counts(cell: Any) -> tuple[object, ...]:
    marks = {key: value for key, value in cell.metadata.get("nbgrader", {}).items() if key != "checksum"}
    lines = [line.rstrip() for line in cell.source.strip("\n").splitlines() if line.strip()]
    return cell.cell_type, lines, marks, sorted(cell.metadata.get("tags", ()))


def _give_ids(notebook: Any) -> None:
    """Text keeps no ids, and a submission is matched by them, so each follows from its own cell."""
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
        if not re.fullmatch(r"[\w-]{1,60}", name, re.ASCII):
            name = hashlib.sha256((name or cell.source).encode()).hexdigest()[:8]
        seen[name] += 1
        cell.id = name if seen[name] == 1 else f"{name}-{seen[name]}"
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
