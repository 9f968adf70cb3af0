"""What students get: checks, pictures and explorers. It holds no solution to any task."""

from pathlib import Path

from labkit.checks.cases import RAISES
from labkit.checks.check import Check
from labkit.notebook import progress
from labkit.runner.messages import Given

__all__ = ["RAISES", "Check", "Given", "progress"]

# Earlier courses import labkit.properties and labkit.header, which lie in the shipped labs: in a wheel, or a checkout.
for _labs in (Path(__file__).parent / "../gridlab/starter/source", Path(__file__).parent / "../../source"):
    __path__ += [str(folder.resolve()) for folder in _labs.glob("*/visible")]
