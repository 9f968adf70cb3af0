"""The feedback page and the class report: data in, HTML out."""
