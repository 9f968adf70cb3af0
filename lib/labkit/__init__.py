"""What students get: checks, pictures and explorers. It holds no solution to any task."""

from labkit.checks.cases import RAISES
from labkit.checks.check import Check
from labkit.notebook import progress
from labkit.runner.messages import Given

__all__ = ["RAISES", "Check", "Given", "progress"]
