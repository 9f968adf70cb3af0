"""Numbers, as every page, sheet and message writes them."""

import pytest

from gridlab.render.text import figure, in_full


@pytest.mark.parametrize(
    ("value", "short", "whole"),
    [
        (100.0, "100", "100"),
        (1234567.0, "1234567", "1234567"),
        (0.1 + 0.2, "0.3", "0.3"),
        (12345.675, "12345.68", "12345.675"),
        (1e300, "1e+300", "1e+300"),
        (float("nan"), "nan", "nan"),
    ],
)
def test_points_keep_their_digits(value, short, whole):
    assert (figure(value), in_full(value)) == (short, whole)
