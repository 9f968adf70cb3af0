"""Where to look: search for a small change to a student's own code that makes it pass."""
