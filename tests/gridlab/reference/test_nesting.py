import pytest

from gridlab.reference.nesting import freq_count


@pytest.mark.parametrize(
    ("nested", "element", "counts"),
    [
        ([1, 4, 4, [1, 1, [1, 2, 1, 1]]], 1, [1, 2, 3]),
        ([1, 5, 5, [5, [1, 2, 1, 1], 5, 5], 5, [5]], 5, [3, 4, 0]),
        ([1, [2], 1, [[2]], 1, [[[2]]], 1, [[[[2]]]]], 2, [0, 1, 1, 1, 1]),
        ([], 1, [0]),
        ([1, [[]]], 1, [1, 0, 0]),
        ([1, "1", ["11", "1", "1"]], "1", [1, 2]),
    ],
)
def test_every_level_is_counted(nested, element, counts):
    assert freq_count(nested, element) == [[level, count] for level, count in enumerate(counts)]


def test_depth_is_not_limited_by_the_call_stack():
    nested = [7]
    for _ in range(5000):
        nested = [nested]
    assert freq_count(nested, 7)[-2:] == [[4999, 0], [5000, 1]]


def test_a_list_that_appears_twice_counts_twice():
    inner = [1]
    assert freq_count([inner, inner, [inner]], 1) == [[0, 0], [1, 2], [2, 1]]


def test_a_list_that_contains_itself_is_refused():
    nested = [1]
    nested.append([nested])
    with pytest.raises(ValueError, match="contain itself"):
        freq_count(nested, 1)


@pytest.mark.parametrize(
    ("nested", "element", "complaint"),
    [
        ("abc", "a", "nested must be a list"),
        ([1], [1], "element must be"),
        ([1], True, "element must be"),
        ([1, [(1, 2)]], 1, r"holds \(1, 2\)"),
        ([1.0], 1, "holds 1.0"),
    ],
)
def test_malformed_arguments_are_refused(nested, element, complaint):
    with pytest.raises(ValueError, match=complaint):
        freq_count(nested, element)
