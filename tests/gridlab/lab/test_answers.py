"""The sample class."""

from gridlab.lab.answers import sample_class


def test_no_two_submissions_are_alike_not_even_the_empty_ones(lab4):
    assert len({tuple(files.values()) for _, files in sample_class(lab4, 100)}) == 100
