"""What `gridlab sync` needs of an LMS. A module that gives a `Connection` is all that another LMS takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Protocol

from gridlab.errors import GridlabError


class LmsError(GridlabError):
    """A request came to nothing. `status` is the HTTP status, or 0 if there was no usable reply."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Assignment:
    id: str  # Also tells it from those of other courses.
    title: str
    points: float
    due_dates: tuple[datetime, ...]  # Its own, and those of any section, group or student.
    deducts_for_lateness: bool
    is_anonymous: bool
    shares_marks: bool  # A mark for one member of a group reaches them all.
    hides_marks: bool  # Until the instructor posts them.


@dataclass(frozen=True)
class Attachment:
    id: int  # Grows with each file.
    name: str
    size: int | None
    url: str


@dataclass(frozen=True)
class HandIn:
    time: datetime
    files: tuple[Attachment, ...]

    @property
    def number(self) -> int:
        return max((file.id for file in self.files), default=0)

    @property
    def key(self) -> str:
        return f"{self.time.timestamp():.0f}-{self.number}"


@dataclass(frozen=True)
class Student:
    """One student's place in the assignment, as the LMS shows it now."""

    id: str  # The one that the LMS's download has.
    account: str  # Stays the same when anonymity is lifted.
    name: str
    ids: Mapping[str, str]  # Others, by the roster's kinds.
    due: datetime | None
    group: str
    is_excused: bool
    hand_ins: tuple[HandIn, ...]  # The earliest first.
    attempt: int  # The LMS's own count of them.
    score: float | None  # As entered, before any late policy. None also if it only stands for missing work.
    comments: tuple[str, ...]  # The earliest first.


class Connection(Protocol):
    """To one assignment. Only `upload` and `send` write."""

    name: str
    assignment: Assignment

    def students(self) -> list[Student]:
        """Everyone who has the assignment. Of a group, the one who stands for it in a download comes first."""

    def look_again(self, student: Student) -> Student: ...

    def download(self, file: Attachment, target: IO[bytes], most: int) -> None: ...

    def upload(self, student: Student, name: str, page: bytes) -> str:
        """Gives an id for `send`. The student sees nothing yet."""

    def send(self, student: Student, score: str, comment: str, page: str) -> None:
        """What is empty is left out. It is tried once, and may have arrived even if it raises."""
