"""What Moodle's grading worksheet adds to its download: times, groups, drafts and extensions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, tzinfo

from gridlab.intake.senders import Sender
from gridlab.lms.roster import Person, Roster
from gridlab.lms.spelling import words
from gridlab.lms.times import read_time

_DRAFT = {"draft", "entwurf", "brouillon", "borrador", "bozza", "rascunho", "concept", "mustand"}
_GROUP_WORDS = {"team", "group", "gruppe", "groupe", "grupo", "gruppo", "groep", "equipe", "equipo", "ruhm"}

GROUP = "group-"  # How the id of a group's work starts, so that it is never a participant's.


def participants(roster: Roster | None) -> dict[str, Person]:
    """By participant number. Those belong to one assignment, so another lab's worksheet fits no one."""
    return {person.ids["moodle"]: person for person in roster.people if "moodle" in person.ids} if roster else {}


def groups(roster: Roster | None) -> dict[str, list[Person]]:
    found: dict[str, list[Person]] = {}
    for person in participants(roster).values():
        if person.group:
            found.setdefault(person.group, []).append(person)
    return found


def members(name: str, groups: Mapping[str, list[Person]]) -> list[Person]:
    """Of the group that a download names so. Moodle takes some signs out of a file's name."""
    alike = [name] if name in groups else [group for group in groups if _bare(group) == _bare(name)]
    return groups[alike[0]] if len(alike) == 1 else []


def is_group_name(name: str) -> bool:
    """For want of a worksheet."""
    return not _GROUP_WORDS.isdisjoint(words(name))


def with_worksheet(senders: Mapping[str, Sender], roster: Roster | None, afresh: bool = False) -> dict[str, Sender]:
    """The senders, with the groups and statuses that the worksheet now gives. What it does not list stays as it was.

    The next lab's worksheet may have the same groups, so known members give way to others only `afresh`.
    """
    people, listed = participants(roster), groups(roster)
    updated = dict(senders)
    known = {member for work, sender in senders.items() if work.startswith(GROUP) for member in sender.members}
    if afresh or not known or not known.isdisjoint(people):
        for work, sender in senders.items():
            if sender.source == "moodle" and work.startswith(GROUP) and (found := members(sender.name, listed)):
                own = {p.ids["moodle"]: Sender(p.name, "moodle", p.ids["moodle"], group=sender.name) for p in found}
                # A number may already stand for a group that came in before the worksheet did.
                own = {s: member for s, member in own.items() if not members(updated.get(s, member).name, listed)}
                updated = own | updated | {work: replace(sender, members=tuple(own))}
    for student, sender in updated.items():
        if sender.source == "moodle" and sender.members:  # Feedback goes back by the group's own number.
            updated[student] = replace(sender, lms_id=sender.lms_id.removeprefix(GROUP))
        elif sender.source == "moodle" and sender.lms_id in people:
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


def _bare(name: str) -> str:
    return re.sub(r"""[\s_&<>"`|':\\/*?]""", "", name).casefold()


def _date_in(status: str) -> str:
    """In any language, the only date in a status is that of an extension."""
    dated = [part for part in status.split(" - ") if re.search(r"\b20\d\d\b|\d/\d\d?/\d", part)]
    return re.sub(r"^\D*:\s*", "", dated[-1]) if dated else ""
