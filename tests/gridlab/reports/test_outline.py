"""What the pages call a lab's tasks."""

import pytest

from gridlab.reports.pages.outline import outline_of
from small_labs import code, source_with, text

ONE = code("### BEGIN SOLUTION\none = 1\n### END SOLUTION", "one", solution=True)
FIRST = ONE, code("assert one == 1", "one_checks", points=1, locked=True)


@pytest.mark.parametrize(
    ("cells", "titles"),
    [
        ([text("# Homework")], ["Homework"]),
        ([text("# Homework"), *FIRST], ["one", "squares"]),
        ([text("# Homework\n## Warm-up"), *FIRST], ["Warm-up", "squares"]),
        (
            [text("# HW\n## Ones"), *FIRST, code("assert one", "more", points=1, locked=True)],
            ["Ones (one)", "Ones (more)", "squares"],
        ),
        ([text("# Part A"), *FIRST, text("# Part B")], ["Part A", "Part B"]),
    ],
)
def test_the_first_of_several_tasks_is_not_named_after_the_lab(tmp_path, cells, titles):
    assert [task.title for task in outline_of(source_with(tmp_path, *cells).lab).tasks] == titles
