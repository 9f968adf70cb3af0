from datetime import UTC

import pytest

from gridlab.intake.times import read_time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Jan 15, 2030 905 PM", "2030-01-15 21:05:00"),
        ("Jan 15, 2030 1205 AM", "2030-01-15 00:05:00"),
        ("Sep 3, 2030 12_05\u202fPM", "2030-09-03 12:05:00"),
        ("15 January, 2030 2105", "2030-01-15 21:05:00"),
        ("Tuesday, 15 January 2030, 9:05 PM", "2030-01-15 21:05:00"),
        ("Dienstag, 5. März 2030, 21:05", "2030-03-05 21:05:00"),
        ("mar. 15 janv. 2030 à 21 h 05", "2030-01-15 21:05:00"),
        ("martes, 15 de enero de 2030, 9:05 p. m.", "2030-01-15 21:05:00"),
        ("2030-01-02 21:05:09", "2030-01-02 21:05:09"),
        ("02.01.2030 21:05", "2030-01-02 21:05:00"),
        ("1/15/2030 21:05", "2030-01-15 21:05:00"),
        ("01/02/2030 21:05", None),
        ("15 January 2030", None),
        ("January 15, 2030", None),
        ("31 February 2030, 21:05", None),
        ("15 tammikuuta 2030, 21:05", None),
        ("-", None),
    ],
)
def test_a_time_is_read_only_when_it_is_clear(text, expected):
    time = read_time(text, UTC)
    assert (time and f"{time:%Y-%m-%d %H:%M:%S}") == expected
