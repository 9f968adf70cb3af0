"""A submitted notebook becomes the lab's cells."""

from gridlab.lab.model import Notebook
from gridlab.repair.cells import Repaired
from gridlab.repair.matching import Match
from gridlab.repair.submission import _repaired


def repair(notebook: Notebook, match: Match) -> Repaired:
    return _repaired(None, notebook, match, {}, {})
