"""What `gridlab sync` keeps: the class as the LMS last listed it, what was fetched, and what was sent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from gridlab.lms.connection import Connection, Student
from gridlab.lms.roster import Person, Roster
from gridlab.lms.table import CsvTable
from gridlab.store.tables import StoredValues


@dataclass(frozen=True)
class Listed:
    name: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    due: datetime | None = None
    group: str = ""
    is_excused: bool = False


@dataclass(frozen=True)
class Listing:
    """Every command goes by it. It is empty for a lab that was never synced."""

    source: str = ""
    students: dict[str, Listed] = field(default_factory=dict)
    last_due: datetime | None = None
    deducts_for_lateness: bool = False
    is_anonymous: bool = False

    def updated(self, lms: Connection, students: Sequence[Student]) -> "Listing":
        """One who has left the course stays first in their group, since its work and marks may lie under their id."""
        about, by_id = lms.assignment, {student.id: student for student in students}
        before = self.students if self.is_anonymous == about.is_anonymous else {}
        listed = {key: one for key, one in before.items() if one.group and key not in by_id}
        for key, one in sorted(by_id.items()):
            listed[key] = Listed(one.name, {**one.ids, lms.name: key}, one.due, one.group, one.is_excused)
        last_due = max([*about.due_dates, *(student.due for student in students if student.due)], default=None)
        return Listing(lms.name, listed, last_due, about.deducts_for_lateness, about.is_anonymous)

    @property
    def groups(self) -> list[list[str]]:
        members = defaultdict(list)
        for student, listed in self.students.items():
            members[listed.group].append(student)
        return [own for group, own in members.items() if group]

    def roster(self, file: Roster | None) -> Roster | None:
        """The LMS says who is in the class. A file can add other ids for them, such as emails."""
        if not self.students:
            return file
        known = {pair: person.ids for person in (file.people if file else ()) for pair in person.ids.items()}
        people = []
        for listed in self.students.values():
            more = next((known[pair] for pair in listed.ids.items() if pair in known and not self.is_anonymous), {})
            people.append(Person(listed.name, {**listed.ids, **more, **listed.ids}, ()))
        return Roster(Path(), self.source, people, CsvTable([], []), {})


@dataclass(frozen=True)
class Sent:
    """`scores` may be ours in the LMS: two while it is not known whether the newer one arrived.

    `page` is the stamp of the page that is known to have arrived, and `draft` that of the one written to feedback/.
    """

    scores: tuple[float, ...] = ()
    page: str = ""
    draft: str = ""


_LISTINGS = StoredValues("gridlab_lms_listing", Listing)
# In these two, a row's name is the assignment's id.
FETCHED = StoredValues("gridlab_lms_fetched", list[str])
SENT = StoredValues("gridlab_lms_sent", Sent)


def listing_of(db: Any, lab: str) -> Listing:
    return _LISTINGS.by_student(db, lab).get("", Listing())


def update_listing(db: Any, lab: str, lms: Connection, students: Sequence[Student]) -> None:
    """The caller commits."""
    before = listing_of(db, lab)
    if (now := before.updated(lms, students)) != before:
        _LISTINGS.put(db, lab, "", now)
