"""Who is in a lab's class: those who sent something, beside the roster."""

from dataclasses import replace

from gridlab.course.folder import Course
from gridlab.course.late import Deadline
from gridlab.intake.match import label, match, missing_students
from gridlab.intake.roster import Person, read_roster
from gridlab.intake.senders import Sender, known_students


class Enrolment:
    """`submitted` have a folder in submitted/. `students` also has those who sent something other than a notebook."""

    def __init__(self, course: Course, lab: str) -> None:
        self.senders = known_students(course.root, lab)
        self._roster = roster = read_roster(course.settings.roster) if course.settings.roster else None
        self._deadline = course.settings.deadline(lab)
        self.submitted = set(course.students(lab))
        self.students = sorted(self.submitted | {s for s, sender in self.senders.items() if sender.problem})
        self._people: dict[str, Person] = {}
        self._doubtful: dict[str, list[Person]] = {}
        if roster:
            found = match(roster, self.senders, self.students, by_name=roster.source == "moodle")
            self._people = {student: roster.people[place] for student, place in found.sure.items()}
            self._doubtful = {s: [roster.people[place] for place in places] for s, places in found.doubtful.items()}

    def sender(self, student: str) -> Sender:
        return self.senders.get(student, Sender())

    def name(self, student: str) -> str:
        """The roster's spelling comes first, since Canvas squashes names in its downloads."""
        return (self._people[student].name if student in self._people else "") or self.sender(student).name

    def missing(self) -> list[str]:
        """A line for each student on the roster who has sent nothing at all."""
        return missing_students(self._roster, self.senders, self.students) if self._roster else []

    def deadline(self) -> Deadline | None:
        """The lab's deadline, with each extension under the student's id here, whichever id the settings use."""
        if not self._deadline:
            return None
        dates = sorted(self._deadline.extensions.items(), key=lambda item: item[1].timestamp())
        meant = [(self._known_as(key), date) for key, date in dates]
        return replace(self._deadline, extensions={found[0]: date for found, date in meant if len(found) == 1})

    def strangers(self) -> list[str]:
        """A line for each submission that does not fit one line of the roster."""
        lines = []
        for student in [s for s in self.students if s not in self._people] if self._roster else ():
            others = " or ".join(map(str, self._doubtful.get(student, ())))
            trouble = f"is not the only match for {others}" if others else "is not on the roster"
            lines.append(f"{label(student, self.senders)} {trouble}.")
        return lines

    def unused_extensions(self) -> list[str]:
        lines = []
        # An extension for someone on the roster who has not handed in yet is no slip.
        awaited = {name for person in self._roster.people for name in _names_of(person)} if self._roster else set()
        awaited -= {name for people in self._doubtful.values() for person in people for name in _names_of(person)}
        for key in self._deadline.extensions if self._deadline else ():
            found = self._known_as(key)
            if len(found) > 1 or not (found or key.casefold() in awaited):
                fits = " and ".join(found) or "no submission"
                lines.append(f"The extension for {key} is not used: it fits {fits}. Use the id that `grade` shows.")
        return lines

    def _known_as(self, key: str) -> list[str]:
        if key in self.students:
            return [key]
        return [s for s in self.students if key.casefold() in {s.casefold(), *_names_of(self._people.get(s))}]


def _names_of(person: Person | None) -> set[str]:
    names = [person.name, *person.ids.values()] if person else []
    return {part.casefold() for name in names for part in (name, name.partition("@")[0]) if part}
