"""Who is in a lab's class: those who sent something and their group mates, beside the roster, less the dropped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from gridlab.course.folder import Course
from gridlab.course.late import Deadline
from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS, is_anonymous, with_export
from gridlab.lms.base import Lms, Sender
from gridlab.lms.roster import Person, Roster, read_roster
from gridlab.lms.spelling import loose
from gridlab.notes import Flag
from gridlab.store import intake_flags
from gridlab.store.attempts import Attempt, Attempts
from gridlab.store.identity import Identities, label, missing_students
from gridlab.store.synced import Listed, listing_of


class Enrolment:
    """`students` are those who get a mark, or a reason why not. `submitted` are the folders in submitted/ to grade.

    The two differ in group work, and where someone sent no notebook. `work_of` leads from one to the other.
    """

    def __init__(self, course: Course, lab: str, db: Any) -> None:
        self._course, self._lab, self.listing = course, lab, listing_of(db, lab)
        self.roster = self.listing.roster(course_roster(course))
        self.attempts = Attempts(course, lab, db)
        self._found = cache(self.attempts.as_found)
        self._senders = with_export(self.attempts.senders, self.roster)
        self._folders = self.attempts.with_submission()

        # For each student, the ids under which work has come in for them.
        self._works: dict[str, list[str]] = {}
        self._groups: dict[str, tuple[str, ...]] = {}
        for work in sorted(self._folders | {name for name, sender in self._senders.items() if sender.problem}):
            self._join(members := self._senders.get(work, Sender()).members)
            for member in members or [work]:
                self._works.setdefault(member, []).append(work)
        self._add_listed_groups()
        self.identities = Identities(self.roster, self._senders, set(self._works))
        self._add_groups()
        self.dropped, self.is_dropped = self.identities.dropped(course.settings.dropped)

        self.students = sorted(self._works.keys() - self.dropped)
        self._is_anonymous = 2 * sum(map(is_anonymous, self.students)) > len(self.students)
        self._work_of = {student: self._counting(student) for student in self.students}
        self.submitted = self._folders & set(self._work_of.values())
        self.senders = {name: self.sender(name) for name in self._senders if self._belongs(name)}
        self._extensions = self._find_extensions()

    def sender(self, student: str) -> Sender:
        """With the `problem` of the work that counts for them."""
        own, work = (self._senders.get(name, Sender()) for name in (student, self.work_of(student)))
        return own if own is work else replace(own, problem=work.problem)

    def name(self, student: str) -> str:
        """The roster's spelling comes first, since an LMS may squash names in its downloads."""
        person = self.identities.people.get(student)
        return (person.name if person else "") or self.sender(student).name

    def label(self, student: str) -> str:
        """The id, with the name if there is one."""
        name = self.name(student)
        return student if name in ("", student) else f"{student} ({name})"

    def lms_id(self, student: str) -> str:
        """Their id in the LMS that the lab is synced with, if they fit one student there."""
        person = self.identities.people.get(student)
        return person.ids.get(self.listing.source, "") if person else ""

    def listed(self, student: str) -> Listed:
        return self.listing.students.get(self.lms_id(student), Listed())

    def own_due(self, student: str) -> datetime | None:
        """The date that the LMS gives this student, or the latest in their group."""
        return max(filter(None, (self.listed(member).due for member in self._members(student))), default=None)

    def work_of(self, student: str) -> str:
        """The id under which the work that counts for this student lies, with its result and its gradebook entry."""
        return self._work_of.get(student, student)

    def works(self, student: str) -> list[str]:
        """Every id under which something came in for this student or their group."""
        members = self._members(student)
        return list(dict.fromkeys(work for member in members for work in self._works.get(member, [member])))

    def state_of(self, student: str) -> str:
        """Changes whenever new work comes in for this student or their group."""
        return " ".join(sorted(attempt.digest for attempt in self._current(student).values()))

    def group(self, student: str) -> tuple[str, ...]:
        return tuple(mate for mate in self._groups.get(student, (student,)) if mate not in self.dropped)

    def missing(self) -> list[str]:
        """A line for each student on the roster who has sent nothing at all. Anonymous work may be anyone's."""
        if not self.roster or self._is_anonymous:
            return []

        def is_let_off(person: Person) -> bool:
            listed = self.listing.students.get(person.ids.get(self.listing.source, ""), Listed())
            return listed.is_excused or self.is_dropped(person)

        return missing_students(self.roster, self.senders, self.students, is_let_off)

    def deadline(self, due: datetime | None = None) -> Deadline | None:
        """The lab's deadline, or its rules around `due`, with each extension under the student's id here."""
        deadline = self._course.settings.deadline(self._lab, due)
        return replace(deadline, extensions=self._extensions) if deadline else None

    def every_extension(self) -> list[datetime]:
        """Their dates, whoever has them, and whether or not they have handed in."""
        settings = self._course.settings
        statuses = [sender.status for sender in self._senders.values()]
        statuses += [person.status for person in self.roster.people] if self.roster else []
        return [*settings.lab(self._lab).extensions.values(), *filter(None, map(self._extension_in, statuses))]

    def marked_late_by(self, student: str) -> str:
        """The LMS that calls the work late, but gives no time. An extension may have covered it."""
        return "" if student in self._extensions else self._came_late_by(student)

    def flags(self, student: str) -> list[Flag]:
        """Why a person should look at how this student's work came in."""
        name, status, zone = self.work_of(student), self.sender(student).status, self._course.settings.timezone
        flags = [flag for lms in SYSTEMS.values() for flag in lms.status_flags(status, zone)]
        if (work := self.attempts.works.get(name)) and not work.automatic:
            is_timed = work.current and work.current.time
            flags += [flag for flag in work.flags if not (is_timed and isinstance(flag, intake_flags.UnclearTime))]
        if len(self.works(student)) > 1 and name in (current := self._current(student)):
            rivals = tuple(other for other, attempt in current.items() if attempt.content != current[name].content)
            if rivals and self._found(name).chosen != self.state_of(student):
                flags.append(intake_flags.RivalWork(name, rivals))
        return flags

    def unmatched(self) -> dict[str, Flag]:
        """The students who do not fit one line of the roster. The anonymous cannot, so `notes` tells of them."""
        found: dict[str, Flag] = {}
        for student in self.students if self.roster else ():
            if student in self.identities.people or (self._is_anonymous and is_anonymous(student)):
                continue
            who = label(student, self.senders)
            if others := self.identities.doubtful.get(student):
                found[student] = intake_flags.NotTheOnlyMatch(who, tuple(map(str, others)))
            elif any(lms.members(self.sender(student).name, self.roster) for lms in SYSTEMS.values()):
                found[student] = intake_flags.GroupTakenAsStudent(who)
            else:
                found[student] = intake_flags.NotOnRoster(who)
        return found

    def notes(self) -> list[str]:
        """What may be a slip in the settings, the roster or a file's name."""
        return [
            *(self.roster.warnings if self.roster else []),
            *(note for lms in SYSTEMS.values() for note in self._about_download(lms)),
            *self._unused_extensions(),
            *self._unused_drops(),
            *map(str, self.unmatched().values()),
            *self._lookalikes(),
        ]

    def _members(self, student: str) -> tuple[str, ...]:
        """`student` may also be the id under which their work lies."""
        first = next(iter(self._senders.get(student, Sender()).members), student)
        return self._groups.get(first, (first,))

    def _add_listed_groups(self) -> None:
        for members in self.listing.groups:
            if not self._works.keys().isdisjoint(members):
                for member in members:
                    name = self.listing.students[member].name
                    self._senders.setdefault(member, Sender(name, self.listing.source, member))
                    self._works.setdefault(member, [])
                self._join(members)

    def _add_groups(self) -> None:
        """The groups in the settings. One in which nobody has sent anything is missing like anyone else."""
        taken: set[str] = set()
        before = len(self._works)
        for keys in self._course.settings.lab(self._lab).groups:
            if present := [student for key in keys for student in self.identities.students_called(key)]:
                source = self._senders.get(present[0], Sender()).source
                try:
                    members = dict(self.identities.identify(key, source) for key in keys)
                except GridlabError as error:
                    raise GridlabError(f"gridlab.toml: in labs.{self._lab}.groups, {error}") from None
                if twice := taken.intersection(members):
                    raise GridlabError(f"gridlab.toml: labs.{self._lab}.groups has {min(twice)} in two groups.")
                taken.update(members)
                self._senders |= members
                self._works |= {member: [] for member in members if member not in self._works}
                self._join(members)
        if len(self._works) > before:
            self.identities = Identities(self.roster, self._senders, set(self._works))

    def _join(self, members: Iterable[str]) -> None:
        group = tuple(dict.fromkeys(mate for member in members for mate in self._groups.get(member, (member,))))
        self._groups |= dict.fromkeys(group, group)

    def _current(self, student: str) -> dict[str, Attempt]:
        return {work: attempt for work in self.works(student) if (attempt := self._found(work).current)}

    def _counting(self, student: str) -> str:
        """Of a group's works: one with a notebook, the one that a person chose, the latest, the first member's."""
        works = self.works(student)
        if len(works) == 1:
            return works[0]
        current = self._current(student)
        if chosen := [work for work in current if self._found(work).chosen == self.state_of(student)]:
            return chosen[0]
        never = datetime.min.replace(tzinfo=UTC)
        order = {w: (a.time or never, a.number, not self._senders.get(w, Sender()).members) for w, a in current.items()}
        if len({attempt.content for attempt in current.values()}) == 1:  # It was in as soon as one had sent it.
            return min(order, key=lambda work: (not current[work].time and bool(self.listing.source), order[work][:2]))
        return max(
            order, key=order.__getitem__, default=max(works, key=lambda w: (w in self._folders, is_anonymous(w)))
        )

    def _came_late_by(self, student: str) -> str:
        work = self.attempts.works.get(name := self.work_of(student))
        return self.sender(name).source.title() if work and work.current and work.current.late else ""

    def _extension_in(self, status: str) -> datetime | None:
        dates = (lms.extension(status, self._course.settings.timezone) for lms in SYSTEMS.values())
        return next(filter(None, dates), None)

    def _find_extensions(self) -> dict[str, datetime]:
        """The latest that the settings or the LMS give. A group shares its work, and so its extensions."""
        settings = self._course.settings
        given = [
            (self.identities.students_called(key), date) for key, date in settings.lab(self._lab).extensions.items()
        ]
        for student in self.students:
            if date := self._extension_in(self.sender(student).status):
                given.append(([student], date))
        extensions: dict[str, datetime] = {}
        for found, date in sorted(given, key=lambda pair: pair[1].timestamp()):
            if len(found) == 1:
                extensions |= dict.fromkeys([*self.group(found[0]), *self.works(found[0])], date)
        return extensions

    def _belongs(self, name: str) -> bool:
        """Someone in the class, or whose work has been moved away by hand."""
        if name in self._works:
            return name not in self.dropped
        sender = self._senders[name]
        return not (sender.members or sender.group or sender.through or self._is_dropped_key(name))

    def _is_dropped_key(self, key: str) -> bool:
        return key.casefold() in map(str.casefold, self._course.settings.dropped)

    def _about_download(self, lms: Lms) -> Iterator[str]:
        """What its download does not tell of groups and names. A synced LMS has told it all."""
        hiding = []
        for student in self.students:
            sender, person = self.sender(student), self.identities.people.get(student)
            if sender.source == lms.name and lms.group_number(student):
                yield lms.about_a_group_without_members.format(who=label(student, self.senders))
            if len(self._groups.get(student, ())) < 2 and lms.hides_a_group(sender, person.name if person else ""):
                hiding.append(student)
        if self.listing.source:
            return
        if self._is_anonymous and any(map(lms.is_anonymous, self.students)):
            yield lms.about_anonymous_work
        # Among the names of students, a few may have changed since the roster was made.
        if hiding and 2 * len(hiding) > len(self.submitted) - len(set(map(self.work_of, self._groups))):
            yield lms.about_hidden_groups.format(example=label(hiding[0], self.senders), lab=self._lab)

    def _unused_extensions(self) -> list[str]:
        lines = []
        doubtful = [person for people in self.identities.doubtful.values() for person in people]
        for key in self._course.settings.lab(self._lab).extensions:
            found, listed = self.identities.students_called(key), self.identities.people_called(key)
            # An extension for someone on the roster who has not handed in yet is no slip.
            is_awaited = listed and not any(person in doubtful for person in listed)
            if len(found) > 1 or not (found or is_awaited or self._is_dropped_key(key)):
                fits = " and ".join(found) or "no submission"
                lines.append(f"The extension for {key} is not used: it fits {fits}. Use the id that `grade` shows.")
        for student in self.students:
            if student in self._extensions and (lms := self._came_late_by(student)):
                until = f"{self._extensions[student]:%Y-%m-%d %H:%M}"
                lines.append(f"{student} has an extension until {until}. Only {lms} can show whether it was kept.")
        return lines

    def _unused_drops(self) -> list[str]:
        """Someone who left long ago is in no later lab, so the whole course is searched."""
        course, identities = self._course, self.identities
        unknown = [
            k for k in course.settings.dropped if not (identities.students_called(k) or identities.people_called(k))
        ]
        ever = {student.casefold() for lab in course.labs() for student in course.students(lab)} if unknown else set()
        return [f"dropped has {key}, which fits no one." for key in unknown if key.casefold() not in ever]

    def _lookalikes(self) -> list[str]:
        """With no roster to tell, s001, s001@example.edu and "s001 (1)" may well be one student."""
        alike = defaultdict(list)
        for student in self.students if not self.roster else ():
            alike[loose(student.partition(" (")[0])].append(student)
        return [f"{' and '.join(ids)} are marked apart, but may be one student." for ids in alike.values() if ids[1:]]


def course_roster(course: Course) -> Roster | None:
    return read_roster(course.settings.roster) if course.settings.roster else None


def remember_export(course: Course, lab: str, db: Any) -> None:
    """Keep what the roster says of this lab's groups and statuses, since the next lab's will take its place."""
    attempts = Attempts(course, lab, db)
    attempts.senders = with_export(attempts.senders, course_roster(course))
    attempts.save()
    db.commit()
