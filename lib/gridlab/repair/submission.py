"""A submission's files become the lab's notebooks, with every answer found and every test the lab's own."""

from collections.abc import Mapping

from gridlab.lab.model import Lab, Notebook
from gridlab.render.markdown import with_pictures
from gridlab.repair.added import added_cells
from gridlab.repair.cells import Piece, Repaired
from gridlab.repair.matching import Match, match_notebooks
from gridlab.repair.ordering import arrange
from gridlab.repair.other_files import answers_in_other_files
from gridlab.repair.restoring import restore_cells
from gridlab.repair.versions import answer_cells, is_untouched


def repair(lab: Lab, files: Mapping[str, bytes], chosen: Mapping[str, str] | None = None) -> dict[Notebook, Repaired]:
    """Each notebook that was handed in. `chosen` has the versions that a marker picked, by `notebook/grade_id`.

    Raises Ungradable if none can be read.
    """
    matches = match_notebooks(lab, files)
    handed_in = [notebook for notebook in lab.notebooks if notebook.name in matches]
    return {notebook: _repaired(lab, notebook, matches[notebook.name], files, chosen or {}) for notebook in handed_in}


def _repaired(
    lab: Lab, notebook: Notebook, match: Match, files: Mapping[str, bytes], chosen: Mapping[str, str]
) -> Repaired:
    draft = restore_cells(notebook, match)
    arrange(notebook, draft, chosen)
    answers = [cell for cell in notebook.cells if cell.is_answer]
    unanswered = [answer for answer in answers if is_untouched(draft, answer)]
    parts = {answer: answer_cells(draft, answer) for answer in answers}
    return Repaired(
        pieces=[Piece(p.kind, p.source, p.origin, p.runs, p.attachments) for p in draft.pieces],
        repairs=tuple(draft.repairs),
        flags=(*draft.flags, *answers_in_other_files(lab, notebook, unanswered, files)),
        code={
            answer: "\n\n".join(with_pictures(cell.source, cell.attachments) for cell in cells)
            for answer, cells in parts.items()
        },
        added=added_cells(notebook, draft, {cell for cells in parts.values() for cell in cells}),
        unanswered=tuple(unanswered),
        versions=draft.versions,
    )
