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
from gridlab.lms import SYSTEMS
from gridlab.lms.base import DownloadName, Key, Sender
from gridlab.lms.roster import Person, Roster, names_of
from gridlab.lms.spelling import loose, name_key, squashed, squashed_forms
from gridlab.render.text import printable


class Identities:
    """These students beside the roster. `people` are their lines in it, and `doubtful` those that may be."""

    def __init__(self, roster: Roster | None, senders: Mapping[str, Sender], students: Collection[str]) -> None:
        self.roster, self._senders, self._students = roster, senders, students
        self._everyone = everyone = roster.people if roster else []
        found = match(roster, senders, sorted(students), roster.is_per_lab) if roster else Matches({}, {})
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
        lms = SYSTEMS.get(source)
        if not listed:
            numbered = lms and lms.ids_are_numbers and key.isdigit()
            return _as_id(key), Sender("", source if numbered else "plain", key)
        [person] = listed
        own = person.ids.get(lms.id_kind) if lms else None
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
        unlisted = [senders[student] for student in gone - self.people.keys()]
        names = {name_key(s.name) for s in unlisted if s.source in SYSTEMS and not SYSTEMS[s.source].ids_are_listed}
        names -= {(), *(name_key(senders[student].name) for student in senders.keys() - gone)}

        def is_dropped(person: Person) -> bool:
            if not ids.isdisjoint(person.ids.items()) or name_key(person.name) in names:
                return True
            return not folded.isdisjoint(names_of(person)) and kept_ids.isdisjoint(person.ids.items())

        return gone, is_dropped

    def knows(self, name: str) -> bool:
        """Is a file or folder named after a student, however loosely?"""
        return ("loose", loose(name)) in self._keys or ("name", squashed(name)) in self._keys

    def knows_from(self, source: str, name: DownloadName) -> bool:
        return (source, name.id) in self._keys or ("name", squashed(name.name)) in self._keys

    @cached_property
    def _keys(self) -> set[Key]:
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
        if own not in known and not (sender.source in SYSTEMS and SYSTEMS[sender.source].ids_have_case):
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
    index: dict[Key, set[int]] = defaultdict(set)
    for place, person in enumerate(roster.people):
        for key in _person_keys(person):
            index[key].add(place)
    kinds = {kind for person in roster.people for kind in person.ids}
    claims: dict[int, list[str]] = defaultdict(list)
    hinted: dict[int, list[str]] = defaultdict(list)
    doubtful = {}
    for student in students:
        sender = senders.get(student, Sender())
        own, namesakes = sender.lms_id or student, index.get(("name", squashed(sender.name)), set())
        if lms := SYSTEMS.get(sender.source):
            keys = lms.keys(own, sender.name, () if by_name else kinds)
            candidates = [lms.among(sender, index.get(key, set()), namesakes, roster) for key in keys]
        else:
            candidates = [
                index.get(key, set()) for key in [("id", own), ("loose", loose(own)), ("name", squashed(own))]
            ]
        places, found = next(filter(None, candidates), set()), claims
        if not lms and not places:
            places, found = _named_within(own, index), hinted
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
        by_name = roster.is_per_lab and not found.sure  # Another lab's list gives only names.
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


def _named_within(name: str, index: Mapping[Key, set[int]]) -> set[int]:
    """Those whose id is a part of a name such as CS_101_20301234_lab3. A short one could be there by chance."""
    parts = [loose(part) for part in re.split(r"[\s_()-]+", name) if len(part) > 3 and re.search(r"\d", part)]
    return {place for part in parts for place in index.get(("loose", part), ())}


def _person_keys(person: Person) -> Iterable[Key]:
    yield from person.ids.items()
    for value in person.ids.values():
        yield from (("id", value), ("loose", loose(value)))
        if not person.name:
            yield "nameless", value
    for name in squashed_forms(person.name):
        yield "name", name
        yield from (("both", f"{name} {value}") for value in person.ids.values())
