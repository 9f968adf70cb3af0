import pytest

from gridlab.reference.buildings import halloween, numbering


@pytest.mark.parametrize(
    ("floors", "visited"),
    [
        ([[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]], [4, 6, 10, 12]),
        ([[*range(n, n + 5)] for n in (1, 10, 21, 31, 40)] + [[50]], [10, 12, 14, 32, 34, 50]),
        ([[2, 4]], []),
        ([[2], [8, 3, 6], [4], [8]], [8, 6, 8]),
    ],
)
def test_halloween_visits_even_doors_on_even_floors_in_order(floors, visited):
    assert halloween(floors) == visited


def test_a_label_is_the_floor_and_then_the_place():
    assert numbering(3, 4) == [["11", "12", "13", "14"], ["21", "22", "23", "24"], ["31", "32", "33", "34"]]
    assert numbering(10, 11)[-1][-1] == "1011"


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (halloween, ([],), "at least one floor"),
        (halloween, ("1 2",), "at least one floor"),
        (halloween, ([[1], []],), "floor 2 must be a list"),
        (halloween, ([1, 2],), "floor 1 must be a list"),
        (halloween, ([["1"]],), "floor 1 must be a whole number"),
        (numbering, (0, 1), "floors must be at least 1"),
        (numbering, (1, 0), "apartments must be at least 1"),
        (numbering, (2.0, 1), "floors must be a whole number"),
    ],
)
def test_malformed_arguments_are_refused(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
