import pytest

from lab3_review.visible import header

STUB = '"""\nName:\nClass:\nLab:\nDescription:\n"""'
FILLED = '"""\nName: Student A\nClass: 101 Python\nLab: 3\nDescription: Review.\n"""'
LABELS = ["Name", "Class", "Lab", "Description"]


def refused(*cells):
    return [label for label in LABELS if header.filled_in(header.find({"In": ["", *cells]}, label), label)]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ([STUB, FILLED], []),
        ([FILLED.replace(": ", "  :\n    ")], []),
        ([FILLED, '"""Description: a helper."""\nimport math', 'def f():\n    """Name: Class: Lab:"""'], []),
        ([FILLED, '"""Name: never closed'], []),
        ([FILLED, FILLED.replace("3", " ")], ["Lab"]),
        ([FILLED.replace("Review.", "\n")], ["Description"]),
        ([FILLED.replace("Class:", "Course:")], ["Class"]),
        (["# Name: Student A"], LABELS),
        ([], LABELS),
    ],
)
def test_the_latest_header_is_judged_line_by_line(cells, labels):
    assert refused(*cells) == labels


def test_an_untouched_header_is_not_attempted():
    with pytest.raises(NotImplementedError):
        refused(FILLED, STUB)


def test_a_variable_called_in_does_not_hide_the_header():
    assert "Student A" in header.find({"In": 5, "_ih": [FILLED]}, "Name")
