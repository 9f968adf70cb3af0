"""The digests of what an answer does."""

from labkit.checks.hinting import traces

__all__ = ["traces"]
