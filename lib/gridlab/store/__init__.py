"""Results, people's marks and penalties become totals.

A *result* is what the grader made of a submission. An *entry* is a student's rows in nbgrader's gradebook, with a
*grade* for each task. A *mark* is what counts, and only totals.py works it out. Only writer.py writes entries.
"""
