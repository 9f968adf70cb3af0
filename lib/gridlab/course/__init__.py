"""The course folder, its settings, and nbgrader's hooks."""
