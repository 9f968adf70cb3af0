"""Which line of the roster each submission belongs to. A doubtful match is reported, never guessed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from gridlab.intake.files import printable
from gridlab.intake.senders import Sender
from gridlab.lms.roster import Person, Roster
from gridlab.lms.spelling import loose, squashed, squashed_forms, words

_Key = tuple[str, str]  # A way of knowing someone, and its value.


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
