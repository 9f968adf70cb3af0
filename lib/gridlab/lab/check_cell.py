"""Moving to labkit.source."""

from labkit.source import imported as imported
