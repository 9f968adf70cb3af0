"""What instructors get: the grader, the course commands and the reference library."""
