"""Who is who. A download, the roster, the settings and a marker each have their own names for a student.

All of them are resolved here. A doubtful match is reported, never guessed.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from gridlab.course.folder import Course
from gridlab.disk import safe_name
from gridlab.errors import GridlabError
from gridlab.lms.roster import Person, Roster, names_of
from gridlab.lms.spelling import loose, name_key, squashed, squashed_forms, words
from gridlab.render.text import printable

_Key = tuple[str, str]  # A way of knowing someone, and its value.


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


class Identities:
    """These students beside the roster. `people` are their lines in it, and `doubtful` those that may be."""

    def __init__(self, roster: Roster | None, senders: Mapping[str, Sender], students: Collection[str]) -> None:
        self.roster, self._senders, self._students = roster, senders, students
        self._everyone = everyone = roster.people if roster else []
        found = match(roster, senders, sorted(students), roster.source == "moodle") if roster else Matches({}, {})
        self.people = {student: everyone[place] for student, place in found.sure.items()}
        self.doubtful = {student: [everyone[place] for place in places] for student, places in found.doubtful.items()}
        self._listed: dict[str, list[Person]] = defaultdict(list)
        for person in everyone:
            for name in names_of(person):
                self._listed[name].append(person)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for student in sorted(students):
            for name in {student.casefold(), *names_of(self.people.get(student))}:
                self._by_name[name].append(student)

    def students_called(self, key: str) -> list[str]:
        """`key` is an id, username, email or name."""
        return [key] if key in self._students else self._by_name.get(key.casefold(), [])

    def people_called(self, key: str) -> list[Person]:
        return self._listed.get(key.casefold(), [])

    def identify(self, key: str, source: str) -> tuple[str, Sender]:
        """The student whom a person means. One who has sent nothing gets the id that `source` would give."""
        found, listed = self.students_called(key), self.people_called(key)
        if len(found) == 1:
            return found[0], self._senders.get(found[0], Sender())
        if found or len(listed) > 1:
            raise GridlabError(f"{key} could be {' or '.join(found or map(str, listed))}. Use an id that only one has.")
        if not listed:
            numbered = source in ("canvas", "moodle") and key.isdigit()
            return _as_id(key), Sender("", source if numbered else "plain", key)
        [person] = listed
        own = person.ids.get("username" if source == "blackboard" else source)
        if not own:
            source, own = "plain", key if key in person.ids.values() and "@" not in key else person.id
        return _as_id(own), Sender(person.name, source, own)

    def dropped(self, keys: Collection[str]) -> tuple[set[str], Callable[[Person], bool]]:
        """The students whom these keys in the settings mean, and a test for the lines of any roster."""
        gone: set[str] = set()
        for key in keys:
            found, listed = self.students_called(key), self.people_called(key)
            if len(found) > 1 or (len(listed) > 1 and key not in self._students):
                fits = " or ".join(map(str, listed if len(listed) > 1 else found))
                raise GridlabError(f"gridlab.toml: in dropped, {key} could be {fits}. Use an id that only one has.")
            gone.update(found, (student for student, people in self.doubtful.items() if people == listed))
        senders = {student: self._senders.get(student, Sender()) for student in self._students}
        folded = {key.casefold() for key in keys}
        ids = {pair for student in gone & self.people.keys() for pair in self.people[student].ids.items()}
        kept_ids = {pair for student in self.people.keys() - gone for pair in self.people[student].ids.items()}
        # Brightspace's number is in no export, and Moodle's only in this lab's, so there the name must do.
        unlisted = [senders[student] for student in gone - self.people.keys()]
        names = {name_key(sender.name) for sender in unlisted if sender.source in ("brightspace", "moodle")}
        names -= {(), *(name_key(senders[student].name) for student in senders.keys() - gone)}

        def is_dropped(person: Person) -> bool:
            if not ids.isdisjoint(person.ids.items()) or name_key(person.name) in names:
                return True
            return not folded.isdisjoint(names_of(person)) and kept_ids.isdisjoint(person.ids.items())

        return gone, is_dropped

    def knows(self, name: str) -> bool:
        """Is a file or folder named after a student, however loosely?"""
        return ("loose", loose(name)) in self._keys or ("name", squashed(name)) in self._keys

    def knows_in_canvas(self, name: str, user: str) -> bool:
        return ("canvas", user) in self._keys or ("name", squashed(name)) in self._keys

    @cached_property
    def _keys(self) -> set[_Key]:
        keys = {key for person in self._everyone for key in _person_keys(person)}
        keys.update(("loose", loose(student)) for student in self._students)
        return keys | {(sender.source, sender.lms_id) for sender in self._senders.values()}


def ids_for(
    course: Course, roster: Roster | None, known: Collection[str], senders: Iterable[Sender]
) -> dict[str, tuple[str, str]]:
    """By the id that each sender came with: its form as a folder's name, and the id under which their work is kept.

    Ids that differ only in case are one student's, as first spelt in any lab, unless the roster lists both.
    """
    listed = {value for person in roster.people for value in person.ids.values()} if roster else set()
    ever = sorted(folder.name for folder in (course.root / course.layout.submitted_directory).glob("*/"))
    spellings = {student.casefold(): student for student in [*ever, *known]}
    ids = {}
    for sender in sorted(senders, key=lambda sender: sender.lms_id.swapcase()):
        own = student = _as_id(sender.lms_id)
        if own not in known and sender.source != "canvas":  # Canvas's anonymous ids do differ in case alone.
            first = spellings.setdefault(own.casefold(), own)
            student = own if {own, first} <= listed else first
        ids[sender.lms_id] = own, student
    return ids


@dataclass(frozen=True)
class Matches:
    """People are given by their place in the roster."""

    sure: dict[str, int]
    doubtful: dict[str, list[int]]


def match(roster: Roster, senders: Mapping[str, Sender], students: Iterable[str], by_name: bool = False) -> Matches:
    """Try ids, then names. With `by_name`, names also count where the LMS's own ids are there and disagree."""
    index: dict[_Key, set[int]] = defaultdict(set)
    for place, person in enumerate(roster.people):
        for key in _person_keys(person):
            index[key].add(place)
    kinds = {kind for person in roster.people for kind in person.ids}
    groups = {tuple(words(person.group)) for person in roster.people if person.group}
    claims: dict[int, list[str]] = defaultdict(list)
    hinted: dict[int, list[str]] = defaultdict(list)
    doubtful = {}
    for student in students:
        sender = senders.get(student, Sender())
        keys = _sender_keys(student, sender, set() if by_name else kinds)
        candidates = [index.get(key, set()) for key in keys]
        if sender.source == "moodle":
            namesakes = index.get(("name", squashed(sender.name)), set())
            candidates = [{p for p in own if _is_participant(sender, roster, p, groups)} for own in candidates]
            candidates = [own & namesakes if namesakes else own for own in candidates]
        places, found = next(filter(None, candidates), set()), claims
        if sender.source == "plain" and not places:
            places, found = _named_within(sender.lms_id or student, index), hinted
        if len(places) == 1:
            found[min(places)].append(student)
        elif places:
            doubtful[student] = sorted(places)
    for place, claimants in hinted.items():
        if place in claims:
            doubtful |= {student: [place] for student in claimants}
        else:
            claims[place] = claimants
    sure = {}
    for place, claimants in claims.items():
        # Two submissions for one person: which of them counts is for the instructor to say.
        if len(claimants) == 1:
            sure[claimants[0]] = place
        else:
            doubtful |= {student: [place] for student in claimants}
    return Matches(sure, doubtful)


def missing_students(
    roster: Roster | None,
    senders: Mapping[str, Sender],
    submitted_ids: Iterable[str],
    is_dropped: Callable[[Person], bool] = lambda person: False,
) -> list[str]:
    """One printable line for everyone who has nothing to grade, with the reason where it is known."""
    submitted = set(submitted_ids)
    empty_handed = {student: sender for student, sender in senders.items() if student not in submitted}
    lines = []
    if roster:
        found = match(roster, senders, submitted)
        # Moodle numbers its participants anew for each assignment, so another lab's worksheet gives only names.
        by_name = roster.source == "moodle" and not found.sure
        found = match(roster, senders, submitted, by_name)
        reasons = {}
        for student, place in match(roster, senders, empty_handed, by_name).sure.items():
            reasons[place] = empty_handed.pop(student).problem
        present = {*found.sure.values(), *(place for place, p in enumerate(roster.people) if is_dropped(p))}
        alike: dict[tuple[int, ...], int] = defaultdict(int)
        for places in found.doubtful.values():
            alike[tuple(places)] += 1
        for group, count in alike.items():
            if count >= len(group):
                present.update(group)
            else:
                reasons |= dict.fromkeys(group, f"only {count} of the {len(group)} students of this name handed in")
        lines = [_line(str(p), reasons.get(place, "")) for place, p in enumerate(roster.people) if place not in present]
    return lines + [_line(label(student, senders), sender.problem) for student, sender in empty_handed.items()]


def label(student: str, senders: Mapping[str, Sender]) -> str:
    name = senders.get(student, Sender()).name
    return f"{name} ({student})" if name else student


def _as_id(name: str) -> str:
    return safe_name(name.lstrip("."))


def _line(who: str, reason: str) -> str:
    return printable(f"{who}: {reason}" if reason else who)


def _is_participant(sender: Sender, roster: Roster, place: int, groups: Collection[tuple[str, ...]]) -> bool:
    """A Moodle group's number may equal a participant's, so the name in the download must not say otherwise."""
    person, name = roster.people[place], words(sender.name)
    if not name or name == words(person.name) or "moodle" not in person.ids:
        return True
    if tuple(name) in groups:
        return False
    identifier = roster.table.rows[person.rows[0]][roster.columns["moodle"]]  # Blind marking shows only its word.
    legible = words(person.name) and "?" not in person.name
    return not legible or not set(name).isdisjoint(words(f"{person.name} {identifier}"))


def _named_within(name: str, index: Mapping[_Key, set[int]]) -> set[int]:
    """Those whose id is a part of a name such as CS_101_20301234_lab3. A short one could be there by chance."""
    parts = [loose(part) for part in re.split(r"[\s_()-]+", name) if len(part) > 3 and re.search(r"\d", part)]
    return {place for part in parts for place in index.get(("loose", part), ())}


def _person_keys(person: Person) -> Iterable[_Key]:
    yield from person.ids.items()
    for value in person.ids.values():
        yield from (("id", value), ("loose", loose(value)))
        if not person.name:
            yield "nameless", value
    for name in squashed_forms(person.name):
        yield "name", name
        yield from (("both", f"{name} {value}") for value in person.ids.values())


def _sender_keys(student: str, sender: Sender, kinds: set[str]) -> list[_Key]:
    """The surest first. An LMS's internal number may equal someone else's student number, so it is not enough."""
    own = sender.lms_id or student
    name = squashed(sender.name)
    if sender.source == "brightspace" and "_" in sender.name:  # Some sites put the student's number first.
        number, _, rest = sender.name.partition("_")
        return [("number", number), ("username", number), ("name", squashed(rest)), ("name", name)]
    if sender.source == "plain":
        return [("id", own), ("loose", loose(own)), ("name", squashed(own))]
    if sender.source == "blackboard":
        keys = [("username", own), ("id", own), ("loose", loose(own))]
        return keys if "username" in kinds else [*keys, ("name", name)]
    if sender.source in kinds:
        return [(sender.source, own)]
    keys = [(sender.source, own), ("both", f"{name} {own}"), ("name", name)]
    return keys if sender.source == "brightspace" else [*keys, ("nameless", own)]
