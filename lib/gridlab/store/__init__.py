"""What is known of a class, kept in the gradebook: attempts, results and people's marks, and the totals they make.

A *result* is what the grader made of a submission. An *entry* is a student's rows in nbgrader's gradebook, with a
*grade* for each task. A *mark* is what counts, and only totals.py works it out. Only `Writer` writes entries.
"""
