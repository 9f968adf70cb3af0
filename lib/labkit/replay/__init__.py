"""Step through a failure: record the student's code on one input, and show it line by line."""
