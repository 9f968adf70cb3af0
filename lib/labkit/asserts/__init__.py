"""Plain tests: what an assert claims, and what became of it."""
