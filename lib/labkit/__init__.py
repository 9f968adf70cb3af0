"""What students get: checks, pictures and explorers. It holds no solution to any task."""

from labkit.check import Check
from labkit.checks.options import MODEL, RAISES
from labkit.checks.plots import Plot
from labkit.notebook.progress import progress
from labkit.notebook.where_to_look import where_to_look
from labkit.runner.messages import Given
from labkit.runner.steps import Steps

__all__ = ["MODEL", "RAISES", "Check", "Given", "Plot", "Steps", "progress", "where_to_look"]
