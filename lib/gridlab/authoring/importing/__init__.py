"""Make a lab from an otter-grader or nbgrader notebook. Nothing outside this folder knows otter's format."""
