"""A submitted notebook becomes the lab's cells."""

from gridlab.lab.model import Notebook
from gridlab.repair.cells import Repaired, mend_cells
from gridlab.repair.matching import Match
from gridlab.repair.ordering import arrange


def repair(notebook: Notebook, match: Match) -> Repaired:
    repaired = mend_cells(notebook, match)
    arrange(notebook, repaired)
    return repaired
