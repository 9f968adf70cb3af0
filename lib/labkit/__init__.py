"""What students get: checks, pictures and explorers. It holds no solution to any task."""

from labkit.cases import RAISES
from labkit.check import Check
from labkit.kernel import progress
from labkit.messages import Given

__all__ = ["RAISES", "Check", "Given", "progress"]
