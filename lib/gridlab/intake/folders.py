"""Where in a download the students begin. A folder or zip is one student's, or is opened to find several."""

import re
from contextlib import ExitStack
from dataclasses import dataclass

from gridlab.errors import GridlabError
from gridlab.intake.files import DOWNLOAD, File, in_zip
from gridlab.lms import SYSTEMS
from gridlab.lms.base import Expected
from gridlab.lms.spelling import words
from gridlab.render.text import printable
from gridlab.store.submissions import SUBMISSION, SizeLimit

_MAX_DEPTH = 6
_ENDINGS = re.compile(r"(\.ipynb)?(\.tar)?\.[^.]*$", re.IGNORECASE)
_CLASS_FOLDER = re.compile(
    r"(late[\W_]*)?(submitted|(re)?submissions|downloads?|uploads|inbox)|late|"
    r"(sec|section|class|tutorial)([\W_]+\w+|\d+|[a-z])?|(week|lab|hw|homework|assignment|batch)[\W_]*\d\d?"
)
_STUDENT_NUMBER = re.compile(r"[a-z]\d{3,}|[a-zA-Z]{0,4}\d{6,}[a-zA-Z]?")  # But not cs101, a room or a year.
# What students call their own files and folders.
_WORK_WORDS = re.compile(
    r"answers?|assignment|attempt|backup|copy|draft|ex|exercise|final|fixed|homework|hw|lab|main|mine|my|new|notebook|"
    r"notes|of|old|part|problem|q|question|scratch|solutions?|submission|task|tests?|untitled|v|version|work|\d\d?"
)


@dataclass(frozen=True)
class Item:
    """A file, or a folder with all that is in it."""

    name: str
    above: tuple[str, ...]  # The folders and zips that were opened to reach it.
    files: list[File]  # Their parts start with its name.
    has_work: bool

    @property
    def is_folder(self) -> bool:
        return len(self.files[0].parts) > 1

    @property
    def is_notebook(self) -> bool:
        return self.files[0].is_notebook

    def head(self) -> bytes:
        return self.files[0].head()

    @property
    def stem(self) -> str:
        return (self.name if self.is_folder else _ENDINGS.sub("", self.name)).strip() or self.name


@dataclass(frozen=True)
class _Place:
    """Where an item lies, as far as that tells what it is."""

    is_alone: bool  # It is all the work there is.
    one_is_enough: bool  # Nothing beside it is a student's folder, so one student's name inside makes it a class.
    is_outermost: bool = True  # Further in, a folder called lab2 is a student's own.
    zips: int = 5  # How many more may be opened to see what it is. Each may have to be unpacked.


def find_items(files: list[File], expected: Expected, stack: ExitStack, above: tuple[str, ...] = ()) -> list[Item]:
    """The items that are one sender's each. Raises where one may as well be several students'."""
    items = _items(files, above)
    if any(item.name == expected.lab for item in items):
        items = [item for item in items if item.name not in expected.other_labs]
    if len(above) == _MAX_DEPTH:
        return items
    is_alone = sum(item.has_work for item in items) <= 1
    is_class = [_holds_students(item, expected, _Place(is_alone, is_alone)) for item in items]
    if any(is_class) or any(lms_of(item.name) and not item.is_folder for item in items):
        is_class = [
            found or _holds_students(item, expected, _Place(is_alone, True)) for item, found in zip(items, is_class)
        ]
    found = []
    for item, opens in zip(items, is_class):
        if opens is None and not expected.layout:
            raise _unclear(item)
        found += find_items(_inside(item, DOWNLOAD, stack), expected, stack, (*above, item.stem)) if opens else [item]
    return found


def lms_of(name: str) -> str:
    """The LMS that could have given this name, if any."""
    fitting = sorted((lms for lms in SYSTEMS.values() if lms.read_name(name)), key=lambda lms: lms.has_plain_names)
    return fitting[0].name if fitting else ""


def is_student_number(name: str) -> bool:
    return bool(_STUDENT_NUMBER.fullmatch(name))


def _holds_students(item: Item, expected: Expected, place: _Place) -> bool | None:
    """None if it could be one student's or several."""
    if expected.students.knows(item.stem) or lms_of(item.name) or len(item.above) > _MAX_DEPTH:
        return False
    if not item.is_folder and not (place.zips and item.files[0].is_zip):
        return False
    with ExitStack() as stack:
        limits = DOWNLOAD if place.is_outermost or place.is_alone else SUBMISSION
        inside = _items(_inside(item, limits, stack), (*item.above, item.stem))
        inside = [child for child in inside if child.has_work] or [child for child in inside if lms_of(child.name)]
        verdict = _by_names(item, inside, expected, place)
        if verdict or is_student_number(item.stem) or _holds_the_lab(inside, expected):
            return verdict
        zips = (place.zips - (not item.is_folder)) // max(1, sum(not child.is_folder for child in inside))
        deeper = _Place(place.is_alone and len(inside) == 1, False, False, zips)
        below = [_holds_students(child, expected, deeper) for child in inside]
    return True if any(below) else None if None in (verdict, *below) else False


def _by_names(item: Item, inside: list[Item], expected: Expected, place: _Place) -> bool | None:
    if expected.layout in SYSTEMS:
        return any(SYSTEMS[expected.layout].read_name(child.name) for child in inside)
    readings = [SYSTEMS[lms].read_name(child.name)[0] for child in inside if (lms := lms_of(child.name))]
    senders = {reading.name or reading.id for reading in readings}
    stems = {child.stem for child in inside if child.stem.casefold() != item.stem.casefold()}
    students = [stem for stem in stems if expected.students.knows(stem) or is_student_number(stem)]
    names = {_someones_name(file, item, expected) for child in inside for file in child.files if file.is_work} - {""}
    is_named_for_a_class = place.is_outermost and (
        item.stem == expected.lab or _CLASS_FOLDER.fullmatch(item.stem.casefold())
    )
    if is_student_number(item.stem):
        return None if len(students) > 1 or len(senders) > 2 else False
    if len(senders) > 1 or any(f"{item.name}\\{child.name}/" in child.files[0].shown for child in inside):
        return True  # The second is a Windows domain, as in CAMPUS\s001/.
    if _holds_the_lab(inside, expected):  # A student's, unless it is the blank copy that lies beside a class.
        if is_named_for_a_class and len(names) > 1:
            return True
        return None if len(students) > 1 or len(names) > 2 else False
    if len(students) > 1 or (names and is_named_for_a_class) or ((students or senders) and place.one_is_enough):
        return True
    return (place.is_alone or None) if len(names) > 1 else False


def _holds_the_lab(inside: list[Item], expected: Expected) -> bool:
    """The lab's notebook, or a folder for it as in nbgrader's submitted/."""
    for child in inside:
        if child.name == expected.lab:
            return any(file.parts[1:] == (name,) for file in child.files for name in expected.notebooks)
    return any(child.name in expected.notebooks or child.name in expected.other_labs for child in inside)


def _someones_name(file: File, parent: Item, expected: Expected) -> str:
    """The first name on a file's path that is more than the lab's, its folder's, a date and words such as draft 2."""
    common = {word for name in (parent.stem, expected.lab, *expected.notebooks) for word in words(name)}
    for part in (*file.parts[:-1], _ENDINGS.sub("", file.parts[-1])):
        own = words(re.sub(r"\(\d+\)|20\d\d[-_.]\d\d[-_.]\d\d[\d\W_T]*", "", part))
        if any(word not in common and not _WORK_WORDS.fullmatch(word) for word in own):
            return " ".join(own)
    return ""


def _items(files: list[File], above: tuple[str, ...]) -> list[Item]:
    named: dict[tuple[str, bool], list[File]] = {}
    for file in files:
        named.setdefault((file.parts[0], len(file.parts) > 1), []).append(file)
    return [Item(name, above, own, any(file.is_work for file in own)) for (name, _), own in named.items()]


def _inside(item: Item, limits: SizeLimit, stack: ExitStack) -> list[File]:
    files = item.files if item.is_folder else in_zip(item.files[0], limits, stack)
    return [file.at(file.parts[1:]) for file in files if len(file.parts) > 1]


def _unclear(item: Item) -> GridlabError:
    return GridlabError(
        printable(
            f"{'/'.join((*item.above, item.name))} may be one student's, or a folder of students. "
            "Nothing was taken in. If it is one student's, add --from plain. "
            "If not, add a roster, or take that folder in by itself."
        )
    )
