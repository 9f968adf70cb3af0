"""Inputs that are generated from a check's examples: which are fair, and the file that keeps them."""
