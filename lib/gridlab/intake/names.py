"""What each LMS writes into the name of a file or folder in its download."""

import re
from dataclasses import dataclass

# Nothing but a download has names like these. Canvas's are only numbers between underscores, as many others are.
_TELLING = {
    "moodle": [r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?"],
    "blackboard": [r"(?P<id>.+?_.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"],
    "brightspace": [
        r"(?P<id>\d+)-\d+ ?- (?P<name>.+?) - (?P<when>(?:(?! - ).)*\d{4}(?:(?! - ).)*)(?: - (?P<file>.+))?",
        r"(?P<id>\d+)-\d+ ?- (?P<name>[^ ]+?_.+?)_(?P<when>[^_]*\b20\d\d [^_]*)(?:_(?P<file>.+))?",
    ],
}
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})_(?P<when>\d+)_(?P<file>.+)")
_TYPED = re.compile(r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?P<file>(?:text|link)\.html)")
_TWO_NUMBERS = re.compile(r"(?=_([1-9]\d{0,19})_([1-9]\d{0,19})_(.+))")
_DATE = re.compile(r"_20\d\d_\d\d?_")

SOURCES = (*_TELLING, "canvas")


@dataclass(frozen=True)
class Name:
    id: str = ""
    name: str = ""
    when: str = ""  # A time, or Canvas's number for the file.
    file: str = ""  # The student's own name for it; empty for a folder or a receipt.
    late: str = ""


def readings(text: str, source: str) -> list[Name]:
    """The ways to read a name as this LMS's. Only Canvas's can have several, and the likeliest comes first."""
    if source != "canvas":
        return [Name(**found.groupdict("")) for p in _TELLING[source] if (found := re.fullmatch(p, text))][:1]
    if found := _ANONYMOUS.fullmatch(text):
        return [Name(**found.groupdict(""))]
    date = _DATE.search(text)
    names = []
    for pair in _TWO_NUMBERS.finditer(text):
        before = text[: pair.start()]
        if before.endswith(("_LATE", "_late")):
            return [Name(pair[1], before[:-5], pair[2], pair[3], before[-5:])]
        if not date or pair.start() + len(pair[1]) + 1 < date.start():
            names.append(Name(pair[1], before, pair[2], pair[3]))
    if not names and (found := _TYPED.fullmatch(text)):
        return [Name(**found.groupdict(""))]
    return sorted(names, key=lambda name: len(name.id) == 1)  # That is rather the end of a name, as in student_2.


def source_of(text: str) -> str:
    """The LMS that could have given this name, if any."""
    return next((source for source in SOURCES if readings(text, source)), "")
