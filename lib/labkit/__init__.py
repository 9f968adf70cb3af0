"""What students get: checks, pictures and explorers. It holds no solution to any task."""

from pathlib import Path

from labkit.checks.cases import RAISES
from labkit.checks.check import Check
from labkit.checks.plots import Plot
from labkit.notebook.showing import progress, where_to_look
from labkit.runner.messages import Given
from labkit.runner.steps import Steps

__all__ = ["RAISES", "Check", "Given", "Plot", "Steps", "progress", "where_to_look"]

# Earlier courses import labkit.properties and labkit.header, which lie in the shipped labs: in a wheel, or a checkout.
for _labs in (Path(__file__).parent / "../gridlab/starter/source", Path(__file__).parent / "../../source"):
    __path__ += [str(folder.resolve()) for folder in _labs.glob("*/visible")]
