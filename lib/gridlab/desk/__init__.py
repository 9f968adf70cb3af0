"""Marking by hand, doubts, and alike answers."""
