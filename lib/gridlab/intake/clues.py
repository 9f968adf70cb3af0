"""What is known before a download is opened, by which its names can be understood."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gridlab.intake.senders import Sender
from gridlab.lms.roster import Roster
from gridlab.lms.spelling import loose, squashed, squashed_forms


@dataclass(frozen=True)
class Clues:
    lab: str
    notebooks: Sequence[str]  # The lab's own, with their endings.
    other_labs: Collection[str]
    roster: Roster | None
    senders: Mapping[str, Sender]  # Everyone who has sent something before.
    source: str = ""  # The layout, if the instructor has named it.

    def knows(self, name: str) -> bool:
        """Is this a student's id, username, email or name?"""
        return loose(name) in self._ids or squashed(name) in self._names

    def knows_from_canvas(self, name: str, user: str) -> bool:
        return user in self._canvas_ids or squashed(name) in self._names

    @cached_property
    def _ids(self) -> set[str]:
        listed = [value for person in self.roster.people for value in person.ids.values()] if self.roster else []
        return set(map(loose, [*listed, *self.senders]))

    @cached_property
    def _names(self) -> set[str]:
        return {form for person in self.roster.people for form in squashed_forms(person.name)} if self.roster else set()

    @cached_property
    def _canvas_ids(self) -> set[str]:
        listed = {person.ids.get("canvas", "") for person in self.roster.people} if self.roster else set()
        return listed | {sender.lms_id for sender in self.senders.values() if sender.source == "canvas"}
