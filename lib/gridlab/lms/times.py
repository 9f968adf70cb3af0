"""Submission times, as the systems write them."""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel import Locale
from dateutil import parser

from gridlab.disk import to_text

# Polish, Czech and Croatian are left out, since they give one name to different months.
_LANGUAGES = "en de fr es pt it nl et ca da sv nb fi hu ro tr el ru"
_CLOCK = re.compile(r"(.*\d)\D*?[ ,t](\d{1,2})(?:[:_.h]| h )?(\d\d)(?:[:_](\d\d))? ?(?:([ap])\.? ?m\.?|uhr|h)?")


def read_time(text: str, zone: tzinfo) -> datetime | None:
    """A local date and time, or None if it is unclear, as 01/02/2030 is. An hour that comes twice is its first."""
    found = _CLOCK.fullmatch(" ".join(_bare(text[:200]).split()))
    if not found or not (day := _day(found[1])):
        return None
    hour = int(found[2])
    if found[5]:
        hour = hour % 12 + (12 if found[5] == "p" else 0)
    try:
        return datetime(*day, hour, int(found[3]), int(found[4] or 0), tzinfo=zone)
    except ValueError:
        return None


def _day(text: str) -> tuple[int, int, int] | None:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    months = [_months()[word] for word in re.findall(r"[^\W\d_]+", text) if word in _months()]
    if not numbers or not 1970 < max(numbers) < 9000:
        return None
    if months and len(numbers) == 2:
        return max(numbers), months[-1], min(numbers)  # The last, since mar. is also a Tuesday.
    if len(numbers) != 3:
        return None
    first, second, third = numbers
    if first > 31:
        return first, second, third
    if first > 12 or first == second or "." in text:
        return third, second, first
    return (third, first, second) if second > 12 else None


@cache
def _months() -> dict[str, int]:
    """Each month's number by its names, long and short. A name that two months share is left out."""
    numbers = defaultdict(set)
    for language in _LANGUAGES.split():
        forms = [
            names for widths in Locale(language).months.values() for width, names in widths.items() if width != "narrow"
        ]
        for number, name in (pair for names in forms for pair in names.items()):
            numbers[re.findall(r"\w+", _bare(name))[-1]].add(number)
    return {name: min(found) for name, found in numbers.items() if len(found) == 1}


def _bare(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


def to_timestamp(time: datetime) -> str:
    """The text of nbgrader's timestamp.txt. Such texts sort by time."""
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f UTC")


def from_timestamp(data: bytes, zone: tzinfo) -> datetime | None:
    """Read a timestamp.txt, or None if it is unclear. As in nbgrader, a time without a zone is in UTC.

    `zone` is the course's. It only tells which of its meanings an abbreviation such as CST has.
    """
    text = " ".join(to_text(data[:400]).split())
    text = re.sub(r"(UTC|GMT)(?=[+-]\d)", "", text)  # dateutil would turn the sign round, as POSIX does.
    clock, _, last = text.rpartition(" ")
    named = ZoneInfo(last) if last[:1].isalpha() and last != "UTC" and last in _zone_names() else None
    if named:
        text = clock

    def offset(name: str | None, seconds: int | None) -> tzinfo:
        if seconds is not None:
            return timezone(timedelta(seconds=seconds))
        return _abbreviated(name, zone) if name else named or UTC

    try:
        # dateutil fills in what is missing and guesses at 01/02/2030, so it must read the same with other guesses.
        time = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=offset)
        other = parser.parse(text, default=datetime(2004, 3, 3), tzinfos=offset, dayfirst=not text[:4].isdigit())
    except (ValueError, ArithmeticError):
        return None
    return time if time == other and 1970 < time.year < 9000 else None


@cache
def _zone_names() -> set[str]:
    return available_timezones()


@cache
def _abbreviated(name: str, own: tzinfo) -> tzinfo:
    """What an abbreviation means in the course's zone, or else wherever it is used."""
    # Manila and Havana have borrowed PST and CDT.
    others = [ZoneInfo(key) for key in _zone_names() if key not in ("Asia/Manila", "America/Havana", "Cuba")]
    for zones in ([own], others):
        days = [datetime(2025, month, 15, tzinfo=zone) for zone in zones for month in (1, 7)]
        offsets = {day.utcoffset() or timedelta(0) for day in days if day.tzname() == name}
        if len(offsets) == 1:
            return timezone(offsets.pop())
    raise ValueError(name)
