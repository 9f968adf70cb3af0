"""Runs become results: a pure function from a lab and a submission's files."""
