"""What gridlab asks of an LMS. Each has a module beside this one that answers for it."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from gridlab.lms.spelling import squashed, words
from gridlab.lms.table import CsvTable, number
from gridlab.lms.times import read_time
from gridlab.notes import Flag

if TYPE_CHECKING:
    from gridlab.lms.roster import Person, Roster

NUMBER = re.compile(r"\d+(?:[.,'’ ]\d+)*")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Roles = Mapping[str, int]  # Which column of an export holds each kind of id and name.
Key = tuple[str, str]  # A way of knowing someone, and its value.


@dataclass(frozen=True)
class Sender:
    """Whoever stands behind an id in one lab: a student, a group, or a file that a marker gave to a student."""

    name: str = ""
    source: str = "plain"  # Or the name of an LMS.
    lms_id: str = ""  # Exactly as the LMS gave it.
    problem: str = ""  # What they sent in place of a notebook; empty once one has come.
    file_id: str = ""  # Canvas's number for the file that holds their notebook, by which it takes a file back.
    file_name: str = ""  # That file's own name, which Canvas gives to the one that it takes back.
    folder: str = ""  # Brightspace's name for their attempt, by which it takes a file back.
    status: str = ""  # As a Moodle worksheet words it. It tells of drafts and extensions.
    members: tuple[str, ...] = ()  # Whose work this is, if the id is no student's own.
    group: str = ""  # The Moodle group that has handed in for this student.
    through: str = ""  # The work that a marker gave to this student, who had sent none of their own.


@dataclass(frozen=True)
class DownloadName:
    """What an LMS has written into the name of a file or folder in its download."""

    id: str = ""
    name: str = ""
    file: str = ""  # The student's own name for it; empty for a folder or a receipt.
    when: str = ""
    number: int = 0  # Canvas's id for the file.
    late: bool = False
    folder: str = ""  # Brightspace's name for the attempt.


class DownloadItem(Protocol):
    """A file or folder in a download."""

    @property
    def stem(self) -> str: ...
    @property
    def has_work(self) -> bool: ...
    @property
    def is_folder(self) -> bool: ...
    @property
    def is_notebook(self) -> bool: ...
    def head(self) -> bytes: ...


ItemT = TypeVar("ItemT", bound=DownloadItem)
Named = list[tuple[ItemT, DownloadName]]


class Students(Protocol):
    """Those whom the course knows already."""

    roster: "Roster | None"

    def students_called(self, key: str) -> list[str]: ...
    def knows(self, name: str) -> bool: ...
    def knows_from(self, source: str, name: DownloadName) -> bool: ...


@dataclass(frozen=True)
class Expected:
    """What is known before a download is opened."""

    lab: str
    notebooks: Sequence[str]  # The lab's own file names.
    other_labs: Collection[str]
    students: Students
    layout: str = ""  # As --from names it.


@dataclass(frozen=True)
class SentItems(Generic[ItemT]):
    """The items that came from one sender at one time."""

    sender: Sender
    named: Named[ItemT]
    time: datetime | None = None
    number: int = 0  # Grows with each attempt.
    late: bool = False
    unclear_time: str = ""


@dataclass(frozen=True)
class Column:
    """A column of marks. `index` is its place in the export, and None for one that the sheet adds."""

    index: int | None
    heading: str
    title: str
    maximum: str = ""  # As the export writes it.
    point: str = "."  # The decimal mark, where the export's language settles it.
    scale: tuple[str, ...] = ()  # The labels that it takes in place of numbers, from the lowest up.

    @property
    def top(self) -> float | None:
        """The maximum. None if it is no number, or could be two, as 1,000 can."""
        if (mark := self.decimal_mark) is None:
            return None
        if not NUMBER.fullmatch(self.maximum):
            return number(self.maximum)
        whole, _, decimals = self.maximum.partition(mark)
        if not re.fullmatch(r"\d+|\d{1,3}(\D\d{3})+", whole):
            return None
        return number(re.sub(r"\D", "", whole) + "." + (decimals or "0"))

    @property
    def decimal_mark(self) -> str | None:
        marks = re.findall("[.,]", self.maximum)
        if _THOUSANDS_OR_DECIMALS.fullmatch(self.maximum):
            return self.point or None
        if len(marks) > 1 and len(set(marks)) == 1:  # Only thousands repeat.
            return "," if marks[0] == "." else "."
        return str(marks[-1]) if marks else "."


class Lms(ABC):
    name: str
    # What the instructor is told to do.
    how_to_export: str
    how_to_import: str
    how_to_return_pages: str
    if_no_one_matches = "Check that it is this course's export."
    about_a_new_column: str  # With {title} in it.
    about_anonymous_work = ""
    about_hidden_groups = ""  # With {example} and {lab}.
    about_a_group_without_members = ""  # With {who}.

    ids: Mapping[str, str]  # The headings by which an import knows a student, and the kind of id under each.
    headings: tuple[str, ...]  # Those that an import knows, as it spells them and in the order that it wants.
    takes_several_labs = True
    takes_pages = True  # In bulk.
    own_files: tuple[str, ...] = ()  # Those in its download that are no student's.

    has_plain_names = False  # Many a file that it never wrote has a name like those in its download.
    times_are_apart = False  # They come in another file than the download, which may be older or newer.
    id_kind: str  # Of the ids in its download, as a class list has them.
    ids_are_numbers = False
    ids_have_case = False  # Two may differ in case alone.
    ids_are_per_lab = False
    ids_are_listed = True  # An export for the whole course has them.

    @property
    def title(self) -> str:
        return self.name.title()

    # Its download.

    @abstractmethod
    def read_name(self, name: str) -> list[DownloadName]:
        """The ways to read a name as one of its own, the likeliest first. Only Canvas's can have several."""

    def wrote(self, named: Named[ItemT], others: int, expected: Expected) -> bool:
        """Whether a download is its own. `others` is the number of items with work whose names it cannot read."""
        return len(named) >= max(others, 1) or len({name.id for _, name in named}) > 1

    def hand_ins(self, attempts: list[Named[ItemT]], expected: Expected, zone: tzinfo) -> list[SentItems[ItemT]]:
        """Each of `attempts` has the items whose names have one id and time."""
        found = []
        for named in attempts:
            name = named[0][1]
            sender, time = Sender(name.name, self.name, name.id, folder=name.folder), read_time(name.when, zone)
            number = int(f"{time:%Y%m%d%H%M%S}") if time else 0
            found.append(SentItems(sender, named, time, number, unclear_time="" if time else name.when))
        return found

    def own_names(self, files: Sequence[str], code: Callable[[], str], notebooks: Collection[str]) -> dict[str, str]:
        """For each file of one upload that it may have renamed, the name by which the student's `code` knows it."""
        return {}

    def first_name(self, file: str) -> str:
        """What the file was called, if this is a name that the LMS gives to a second upload of it."""
        return file

    # Its students and their groups.

    def is_anonymous(self, student: str) -> bool:
        return False

    def group_number(self, student: str) -> str:
        """If the id stands for a group, the LMS's own number for it."""
        return ""

    def hides_a_group(self, sender: Sender, on_roster: str) -> bool:
        """Whether a group's work seems to have come under one member's id. `on_roster` is that member's name."""
        return False

    def members(self, name: str, roster: "Roster | None") -> "list[Person]":
        """Of the group in its export that a download names so."""
        return []

    def with_export(self, senders: Mapping[str, Sender], roster: "Roster | None", afresh: bool) -> dict[str, Sender]:
        """The senders, with any groups and statuses that its export gives. Known members give way only `afresh`."""
        return dict(senders)

    def extension(self, status: str, zone: tzinfo) -> datetime | None:
        return None

    def status_flags(self, status: str, zone: tzinfo) -> list[Flag]:
        return []

    def keys(self, own: str, name: str, kinds: Collection[str]) -> list[Key]:
        """How to look a sender up in a class list with these kinds of id, the surest way first.

        An LMS's internal number may equal someone else's student number, so it is not enough.
        """
        if self.name in kinds:
            return [(self.name, own)]
        keys = [(self.name, own), ("both", f"{squashed(name)} {own}"), ("name", squashed(name))]
        return [*keys, ("nameless", own)] if self.ids_are_numbers else keys

    def among(self, sender: Sender, places: set[int], namesakes: set[int], roster: "Roster") -> set[int]:
        """Which of the people whom a key has found may be this sender. They are given by their place in the roster."""
        return places

    # Its export.

    @abstractmethod
    def roles_in(self, export: CsvTable, roles: Roles) -> Roles | None:
        """None if the table is not this LMS's. `roles` are as in any class list."""

    @abstractmethod
    def columns(self, export: CsvTable, roles: Roles) -> list[Column]:
        """Those that take marks."""

    def identities(self, export: CsvTable, roles: Roles) -> list[int]:
        """The columns that go back beside the marks. An export goes stale, so these are as few as will do."""
        places = list(map(squashed, export.header))
        return [places.index(heading) for heading in map(squashed, self.headings) if heading in places]

    def objection(self, export: CsvTable, roles: Roles, row: Sequence[str], column: Column) -> str:
        """Why the student in this row must not get a mark, or ''."""
        is_excused = column.index is not None and words(row[column.index]) in (["ex"], ["excused"], ["exempt"])
        return f"is excused in {self.title}" if is_excused else ""

    # Its sheet.

    @abstractmethod
    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> CsvTable:
        """In place of an export: a row for each student, who is given by their name and their cells under `ids`."""

    def new_column(self, title: str, maximum: str) -> Column:
        return Column(None, title, title, maximum)

    def above_maximum(self, mark: str, maximum: str) -> tuple[str, str]:
        """What the sheet has for such a mark, and what the instructor should know of it, if anything."""
        return mark, ""

    def sheet(self, identities: CsvTable, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> CsvTable:
        """`marks` has a row for each of those in `identities`."""
        spelt = {squashed(heading): heading for heading in self.headings}
        header = [*identities.header, *(column.heading for column in columns)]
        rows = [[*map(_as_exported, who), *cells] for who, cells in zip(identities.rows, marks, strict=True)]
        return CsvTable([spelt.get(squashed(heading), heading.strip()) for heading in header], rows)

    # Its feedback.

    def upload_name(self, recipient: Sender, stem: str) -> str:
        """The name by which the LMS finds whom a page is for, or ''. It ends in the form that the page must take."""
        return ""


def headed(export: CsvTable, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """The columns whose headings fit."""
    for index, heading in enumerate(export.header):
        if found := pattern.fullmatch(plain(heading)):
            yield index, found


def plain(cell: str) -> str:
    """Without the special spaces and digits that a locale may bring."""
    return unicodedata.normalize("NFKC", cell).strip()


def without_underscores(name: str) -> str:
    """For an LMS that splits a file's name at its underscores and goes by the numbers."""
    return re.sub(r"[^\w-]+|_", " ", name).strip()


def _as_exported(cell: str) -> str:
    """Without the spaces, or the .0 after an id, that a spreadsheet may have added."""
    return re.sub(r"^(\d+)\.0+$", r"\1", cell.strip())
