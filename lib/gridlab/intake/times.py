"""Submission times, as the systems write them."""

import re
import unicodedata
from datetime import UTC, datetime, tzinfo

# English, German, French, Spanish, Portuguese, Italian, Dutch and Estonian, without accents.
_MONTH_NAMES = (
    "january januar janvier janv enero ene janeiro gennaio januari jaanuar jan",
    "february februar fevrier fevr febrero fevereiro fev febbraio februari veebruar feb",
    "march marz mars marzo marco maart mrt marts mar",
    "april avril avr abril abr aprile aprill apr",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno juuni jun",
    "july juli juillet juil julio julho luglio juuli jul",
    "august aout agosto ago augustus aug",
    "september septembre septiembre setembro set settembre sept sep",
    "october oktober octobre octubre outubro out ottobre oktoober okt oct",
    "november novembre noviembre novembro nov",
    "december dezember decembre diciembre dic dezembro dicembre detsember dez dec",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_CLOCK = re.compile(r"(.*\d)\D*?[ ,t](\d{1,2})(?:[:_.h]| h )?(\d\d)(?:[:_](\d\d))? ?(?:([ap])\.? ?m\.?|uhr|h)?")


def read_time(text: str, zone: tzinfo) -> datetime | None:
    """A local date and time, or None if it is unclear, as 01/02/2030 is. An hour that comes twice is its first."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))
    found = _CLOCK.fullmatch(" ".join(plain.split()))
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
    months = [_MONTHS[word] for word in re.findall("[a-z]+", text) if word in _MONTHS]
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


def to_timestamp(time: datetime) -> str:
    """The text of nbgrader's timestamp.txt. Such texts sort by time."""
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f UTC")


def from_timestamp(data: bytes) -> datetime | None:
    """Read a timestamp.txt. As in nbgrader, a time without a zone is in UTC."""
    try:
        time = datetime.fromisoformat(re.sub(r"\s*(UTC|GMT)$", "", data.decode("utf-8-sig").strip()))
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if 1970 < time.year < 9000 else None
