"""What Moodle's grading worksheet adds to its download: times, groups, drafts and extensions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, tzinfo

from gridlab.intake.roster import Person, Roster
from gridlab.intake.senders import Sender
from gridlab.intake.table import words
from gridlab.intake.times import read_time

_DRAFT = {"draft", "entwurf", "brouillon", "borrador", "bozza", "rascunho", "concept", "mustand"}


def participants(roster: Roster | None) -> dict[str, Person]:
    """By participant number. Those belong to one assignment, so another lab's worksheet fits no one."""
    return {person.ids["moodle"]: person for person in roster.people if "moodle" in person.ids} if roster else {}


def groups(roster: Roster | None) -> dict[str, list[Person]]:
    """Each group's members, by `group_key` of its name."""
    found: dict[str, list[Person]] = {}
    for person in participants(roster).values():
        if person.group:
            found.setdefault(group_key(person.group), []).append(person)
    return found


def group_key(name: str) -> str:
    """A group's name without what Moodle takes out of a file's name."""
    return re.sub(r"""[\s_&<>"`|':\\/*?]""", "", name).casefold()


def with_statuses(senders: Mapping[str, Sender], roster: Roster | None) -> dict[str, Sender]:
    """The senders, each with the status that the worksheet now gives. Those it does not list keep the one they had."""
    people = participants(roster)
    updated = dict(senders)
    for student, sender in senders.items():
        if sender.source == "moodle" and not sender.members and sender.lms_id in people:
            updated[student] = replace(sender, status=people[sender.lms_id].status)
    return updated


def extension(status: str, zone: tzinfo) -> datetime | None:
    return read_time(_date_in(status), zone)


def doubts(status: str, zone: tzinfo) -> list[str]:
    found = []
    if _DRAFT.intersection(words(status)[:1]):
        found.append("Moodle holds this work as a draft: it was never submitted for grading.")
    if (date := _date_in(status)) and not extension(status, zone):
        found.append(f"Moodle gives an extension until {date!r}, which is unclear. Put it in gridlab.toml.")
    return found


def _date_in(status: str) -> str:
    """In any language, the only date in a status is that of an extension."""
    dated = [part for part in status.split(" - ") if re.search(r"\b20\d\d\b|\d/\d\d?/\d", part)]
    return re.sub(r"^\D*:\s*", "", dated[-1]) if dated else ""
