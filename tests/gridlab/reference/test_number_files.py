import pytest

from gridlab.reference import number_files


@pytest.mark.parametrize(
    "text",
    [
        "1 20\n-3\n",
        "1 20\n-3",
        "  1    20 \n -3  \n",
        "1 20\r\n-3\r\n",
        "1 20\r-3\r",
        "1\t20\t\n-3\n",
        "\ufeff1 20\n-3\n",
        "1 20\n-3\n\n \n\r\n",
        "01 +20\n-3\n",
    ],
)
def test_layout_does_not_change_the_numbers(text):
    assert number_files.parse(text) == [[1, 20], [-3]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "empty"),
        ("\ufeff \n\n", "empty"),
        ("\n1 2\n", "line 1 is blank"),
        ("1 2\n \n3\n", "line 2 is blank"),
        ("1 2\n3 x\n", "line 2 holds 'x'"),
        ("1,2\n", "line 1 holds '1,2'"),
        ("1.0\n", "holds '1.0'"),
        ("1_0\n", "holds '1_0'"),
        (b"1 2\n", "must be a string"),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        number_files.parse(text)
