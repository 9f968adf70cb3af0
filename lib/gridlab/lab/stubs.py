"""The release step that turns model answers into stubs."""

from typing import Any

from nbgrader.preprocessors import ClearSolutions

from labkit.source import program_stub, with_points, written_file


class MakeStubs(ClearSolutions):  # type: ignore[misc]
    """nbgrader's ClearSolutions, with three additions.

    A program's stub does not raise, so `%run` works on it. Cell metadata `{"gridlab": {"stub": text}}` gives a stub of
    its own. A check's `points=` follows the cell's points, so those are changed in one place.
    """

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> tuple[Any, Any]:
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        if written_file(cell.source):
            cell.source = program_stub(cell.source)
        cell.source = cell.metadata.pop("gridlab", {}).get("stub", cell.source)
        if "points" in (marks := cell.metadata.get("nbgrader", {})):
            cell.source = with_points(cell.source, marks["points"])
        return cell, resources
