"""Who is in a lab's class: those who sent something and their group mates, beside the roster, less the dropped."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from gridlab.course.folder import Course
from gridlab.course.late import Deadline
from gridlab.errors import GridlabError
from gridlab.intake import worksheet
from gridlab.intake.drops import Drops
from gridlab.intake.files import safe_name
from gridlab.intake.match import label, match, missing_students
from gridlab.intake.senders import Sender, known_students
from gridlab.intake.store import store_of
from gridlab.lms.roster import Person, names_of, read_roster
from gridlab.lms.spelling import loose


class Enrolment:
    """`students` are those who get a mark, or a reason why not. `submitted` are the folders in submitted/ to grade.

    The two differ in group work, and where someone sent no notebook. `work_of` leads from one to the other.
    """

    def __init__(self, course: Course, lab: str) -> None:
        self._course, self._lab, self._store = course, lab, store_of(course, lab)
        self.roster = read_roster(course.settings.roster) if course.settings.roster else None
        self._senders = worksheet.with_worksheet(known_students(course.root, lab), self.roster)
        self.senders: dict[str, Sender] = {}
        self._folders = set(course.students(lab))
        self._listed: dict[str, list[Person]] = defaultdict(list)
        for person in self.roster.people if self.roster else ():
            for name in names_of(person):
                self._listed[name].append(person)

        sent = self._folders | {student for student, sender in self._senders.items() if sender.problem}
        self._everyone = {member for work in sent for member in self.sender(work).members or [work]}
        self._match()
        # The ids under which work for each student has come in.
        self._works: dict[str, list[str]] = {student: [] for student in self._everyone}
        for work in sorted(sent):
            for member in self.sender(work).members or [work]:
                self._works[member].append(work)
        self._groups: dict[str, tuple[str, ...]] = {}
        for work in sorted(sent):
            self._join(self.sender(work).members)
        self._add_groups()
        self.dropped = {student for key in course.settings.dropped for student in self._find_dropped(key)}
        everyone = {student: self.sender(student) for student in self._everyone}
        self._drops = Drops(course.settings.dropped, self.dropped, everyone, self._people)

        self.students = sorted(self._everyone - self.dropped)
        self._work_of = {student: self._counting(student) for student in self.students}
        self.submitted = self._folders & set(self._work_of.values())
        self._extensions = self._find_extensions()
        self.senders = {s: self._as_it_counts(s) for s in self._senders if self._belongs(s)}

    def sender(self, student: str) -> Sender:
        return self.senders.get(student) or self._senders.get(student, Sender())

    def name(self, student: str) -> str:
        """The roster's spelling comes first, since Canvas squashes names in its downloads."""
        return (self._people[student].name if student in self._people else "") or self.sender(student).name

    def label(self, student: str) -> str:
        """The id, with the name if there is one."""
        name = self.name(student)
        return student if name in ("", student) else f"{student} ({name})"

    def work_of(self, student: str) -> str:
        """The id under which the work that counts for this student lies, with its result and its gradebook entry."""
        return self._work_of.get(student, student)

    def works(self, student: str) -> list[str]:
        """Every id under which something came in for this student or their group."""
        first = next(iter(self.sender(student).members), student)
        members = self._groups.get(first, (first,))
        return list(dict.fromkeys(work for member in members for work in self._works.get(member, [member])))

    def state_of(self, student: str) -> str:
        """Changes whenever new work comes in for this student or their group."""
        return " ".join(
            sorted(version.digest for work in self.works(student) if (version := self._store.current(work)))
        )

    def group(self, student: str) -> tuple[str, ...]:
        return tuple(mate for mate in self._groups.get(student, (student,)) if mate not in self.dropped)

    def identify(self, key: str, source: str = "plain") -> tuple[str, Sender]:
        """The student whom a person means by an id, username, email or name, even one who has sent nothing.

        Such a student gets the id that a download from `source` would give.
        """
        found, listed = self._known_as(key), self._listed.get(key.casefold(), [])
        if len(found) == 1:
            return found[0], self.sender(found[0])
        if found or len(listed) > 1:
            raise GridlabError(f"{key} could be {' or '.join(found or map(str, listed))}. Use an id that only one has.")
        if not listed:
            numbered = source in ("canvas", "moodle") and key.isdigit()
            return safe_name(key.lstrip(".")), Sender("", source if numbered else "plain", key)
        [person] = listed
        own = person.ids.get("username" if source == "blackboard" else source)
        if not own:
            source, own = "plain", key if key in person.ids.values() and "@" not in key else person.id
        return safe_name(own.lstrip(".")), Sender(person.name, source, own)

    def is_listed(self, key: str) -> bool:
        """Has the roster such an id, username, email or name?"""
        return key.casefold() in self._listed

    def is_dropped(self, person: Person) -> bool:
        """For a line of any roster, not only the course's."""
        return self._drops.has(person)

    def missing(self) -> list[str]:
        """A line for each student on the roster who has sent nothing at all."""
        return missing_students(self.roster, self.senders, self.students, self.is_dropped) if self.roster else []

    def deadline(self, due: datetime | None = None) -> Deadline | None:
        """The lab's deadline, or its rules around `due`, with each extension under the student's id here."""
        deadline = self._course.settings.deadline(self._lab, due)
        return replace(deadline, extensions=self._extensions) if deadline else None

    def flags(self, student: str) -> list[str]:
        """Why a person should look at how this student's work came in."""
        work = self.work_of(student)
        found = worksheet.doubts(self.sender(student).status, self._course.settings.timezone)
        if self.sender(work).doubt and not self.sender(work).automatic:
            found.append(self.sender(work).doubt)
        rivals = [other for other in self.works(student) if other != work and other in self._folders]
        rivals = [other for other in rivals if self._store.hashes(other) != self._store.hashes(work)]
        if rivals and self.sender(work).chosen != self.state_of(student):
            found.append(f"The work that came in as {work} counts, but other work came in as {' and '.join(rivals)}.")
        return found

    def unmatched(self) -> dict[str, str]:
        """The students who do not fit one line of the roster, each with a sentence that says so."""
        groups, lines = worksheet.groups(self.roster), {}
        for student in [s for s in self.students if s not in self._people] if self.roster else ():
            if others := " or ".join(map(str, self._doubtful.get(student, ()))):
                trouble = f"is not the only match for {others}"
            elif worksheet.members(self.sender(student).name, groups):
                trouble = "is a Moodle group. Take the download in again, now that the worksheet is here"
            else:
                trouble = "is not on the roster"
            lines[student] = f"{label(student, self.senders)} {trouble}."
        return lines

    def notes(self) -> list[str]:
        """What may be a slip in the settings, the roster or a file's name."""
        unknown = [s for s in self.students if s.startswith(worksheet.GROUP) and self.sender(s).source == "moodle"]
        ask = [
            f"{label(s, self.senders)} is a Moodle group. Its members need the worksheet as the roster."
            for s in unknown
        ]
        return [
            *ask,
            *self._unused_extensions(),
            *self._unused_drops(),
            *self.unmatched().values(),
            *self._lookalikes(),
        ]

    def _match(self) -> None:
        self._people: dict[str, Person] = {}
        self._doubtful: dict[str, list[Person]] = {}
        if roster := self.roster:
            found = match(roster, self._senders, sorted(self._everyone), by_name=roster.source == "moodle")
            self._people = {student: roster.people[place] for student, place in found.sure.items()}
            self._doubtful = {s: [roster.people[place] for place in places] for s, places in found.doubtful.items()}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for student in sorted(self._everyone):
            for name in {student.casefold(), *names_of(self._people.get(student))}:
                self._by_name[name].append(student)

    def _known_as(self, key: str) -> list[str]:
        return [key] if key in self._everyone else self._by_name.get(key.casefold(), [])

    def _add_groups(self) -> None:
        """The groups in the settings. One in which nobody has sent anything is missing like anyone else."""
        taken: set[str] = set()
        for keys in self._course.settings.lab(self._lab).groups:
            if present := [student for key in keys for student in self._known_as(key)]:
                try:
                    members = dict(self.identify(key, self.sender(present[0]).source) for key in keys)
                except GridlabError as error:
                    raise GridlabError(f"gridlab.toml: in labs.{self._lab}.groups, {error}") from None
                if twice := taken.intersection(members):
                    raise GridlabError(f"gridlab.toml: labs.{self._lab}.groups has {min(twice)} in two groups.")
                taken.update(members)
                self._senders |= members
                self._works |= {member: [] for member in members if member not in self._works}
                self._join(members)
        if taken - self._everyone:
            self._everyone |= taken
            self._match()

    def _join(self, members: Iterable[str]) -> None:
        group = tuple(dict.fromkeys(mate for member in members for mate in self._groups.get(member, (member,))))
        self._groups |= dict.fromkeys(group, group)

    def _find_dropped(self, key: str) -> list[str]:
        found, listed = self._known_as(key), self._listed.get(key.casefold(), [])
        if len(found) > 1 or (len(listed) > 1 and key not in self._everyone):
            fits = " or ".join(map(str, listed if len(listed) > 1 else found))
            raise GridlabError(f"gridlab.toml: in dropped, {key} could be {fits}. Use an id that only one has.")
        return found + [student for student, people in self._doubtful.items() if people == listed]

    def _counting(self, student: str) -> str:
        """Of a group's works: one with a notebook, the one that a person chose, the latest, the first member's."""
        works = self.works(student)
        if len(works) == 1:
            return works[0]
        versions = {work: version for work in works if (version := self._store.current(work))}
        if chosen := [work for work in versions if self.sender(work).chosen == self.state_of(student)]:
            return chosen[0]
        order = {work: (v.timestamp, v.sequence, not self.sender(work).members) for work, v in versions.items()}
        if len({self._store.hashes(work) for work in order}) == 1:  # The same work was in as soon as one had sent it.
            return min(order, key=lambda work: order[work][:2])
        return max(order, key=order.__getitem__, default=works[0])

    def _find_extensions(self) -> dict[str, datetime]:
        """The latest that the settings or Moodle give. A group shares its work, and so its extensions."""
        given = [(self._known_as(key), date) for key, date in self._course.settings.lab(self._lab).extensions.items()]
        for student in self.students:
            if date := worksheet.extension(self.sender(student).status, self._course.settings.timezone):
                given.append(([student], date))
        extensions: dict[str, datetime] = {}
        for found, date in sorted(given, key=lambda pair: pair[1].timestamp()):
            if len(found) == 1:
                extensions |= dict.fromkeys([*self.group(found[0]), *self.works(found[0])], date)
        return extensions

    def _belongs(self, student: str) -> bool:
        """Someone in the class, or whose work has been moved away by hand."""
        if student in self._everyone:
            return student not in self.dropped
        sender = self._senders[student]
        return not (sender.members or sender.group or sender.through or student.casefold() in self._drops.keys)

    def _as_it_counts(self, student: str) -> Sender:
        sender, work = self._senders[student], self._senders.get(self.work_of(student), Sender())
        late = work.marked_late and student not in self._extensions
        sender = replace(sender, marked_late=late, problem=work.problem)
        if sender.source == "canvas" and not sender.file_id:  # Older records have it only with the attempt.
            versions = [self._store.current(student), *self._store.kept(student).values()]
            sender = replace(sender, file_id=str(max((v.sequence for v in versions if v), default=0) or ""))
        return sender

    def _unused_extensions(self) -> list[str]:
        lines = []
        # An extension for someone on the roster who has not handed in yet is no slip.
        awaited = set(self._listed) - {n for people in self._doubtful.values() for p in people for n in names_of(p)}
        for key in self._course.settings.lab(self._lab).extensions:
            found = self._known_as(key)
            if len(found) > 1 or not (found or key.casefold() in awaited | self._drops.keys):
                fits = " and ".join(found) or "no submission"
                lines.append(f"The extension for {key} is not used: it fits {fits}. Use the id that `grade` shows.")
        for student in self.students:
            if student in self._extensions and self._senders.get(self.work_of(student), Sender()).marked_late:
                until = f"{self._extensions[student]:%Y-%m-%d %H:%M}"
                lines.append(f"{student} has an extension until {until}. Only Canvas can show whether it was kept.")
        return lines

    def _unused_drops(self) -> list[str]:
        """Someone who left long ago is in no later lab, so the whole course is searched."""
        if not self._course.settings.dropped:
            return []
        ever = {student.casefold() for lab in self._course.labs() for student in self._course.students(lab)}
        known = ever | self._listed.keys() | self._by_name.keys()
        return [
            f"dropped has {key}, which fits no one."
            for key in self._course.settings.dropped
            if key.casefold() not in known
        ]

    def _lookalikes(self) -> list[str]:
        """With no roster to tell, s001, s001@example.edu and "s001 (1)" may well be one student."""
        alike = defaultdict(list)
        for student in self.students if not self.roster else ():
            alike[loose(student.partition(" (")[0])].append(student)
        return [f"{' and '.join(ids)} are marked apart, but may be one student." for ids in alike.values() if ids[1:]]
