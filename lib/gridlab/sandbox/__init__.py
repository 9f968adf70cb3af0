"""Cells and requests run: in a confined fork of a warm process, watched from outside, or in an ordinary kernel."""
