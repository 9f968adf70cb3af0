"""Cells and requests run, in the sandbox or in an ordinary kernel."""
