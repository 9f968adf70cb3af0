from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from gridlab.lms.times import from_timestamp, read_time, to_timestamp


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
        ("15 gen 2030 2105", "2030-01-15 21:05:00"),
        ("15. tammikuuta 2030, 21.05", "2030-01-15 21:05:00"),
        ("15 listopada 2030, 21:05", None),
        ("-", None),
    ],
)
def test_a_time_is_read_only_when_it_is_clear(text, expected):
    time = read_time(text, UTC)
    assert (time and f"{time:%Y-%m-%d %H:%M:%S}") == expected


@pytest.mark.parametrize(
    ("text", "zone", "in_utc"),
    [
        ("2030-01-15 09:05:00.000000 UTC", "Asia/Tokyo", "09:05"),
        ("2030-01-15 09:05:00", "Asia/Tokyo", "09:05"),
        ("2030-01-15T09:05:00Z\r\n", "UTC", "09:05"),
        ("2030-01-15 09:05:00.123456 America/Los_Angeles", "UTC", "17:05"),
        ("2030-01-15 09:05:00 EST", "UTC", "14:05"),
        ("2030-01-15 09:05:00 PST", "UTC", "17:05"),
        ("2030-01-15 09:05:00 CEST", "UTC", "07:05"),
        ("2030-01-15 09:05:00 -0800", "UTC", "17:05"),
        ("2030-01-15 09:05:00 +03", "UTC", "06:05"),
        ("2030-01-15 09:05:00 UTC+2", "UTC", "07:05"),
        ("2030-01-15 9:05 PM", "UTC", "21:05"),
        ("Tue Jan 15 09:05:00 PDT 2030", "UTC", "16:05"),
        ("2030-01-15 09:05:00 CST", "America/Chicago", "15:05"),
        ("2030-01-15 09:05:00 CST", "Asia/Shanghai", "01:05"),
        ("2030-01-15 09:05:00 CST", "UTC", None),
        ("2030-01-15 09:05:00 XYZ", "UTC", None),
        ("2030-01-15 09:05:00 Mars/Olympus", "UTC", None),
        ("2030-01-15 09:05:00 +9900", "UTC", None),
        ("01/02/2030 09:05", "UTC", None),
        ("09:05", "UTC", None),
        ("", "UTC", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_timestamp_keeps_its_zone_or_is_not_read(text, zone, in_utc, encoding):
    time = from_timestamp(text.encode(encoding), ZoneInfo(zone))
    assert (time and to_timestamp(time)) == (in_utc and f"2030-01-15 {in_utc}:00.{time.microsecond:06} UTC")
