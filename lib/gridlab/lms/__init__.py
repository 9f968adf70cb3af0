"""One module to an LMS, with all that concerns it, and the class lists and dates that they export."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from gridlab.lms.base import Lms, Sender
from gridlab.lms.blackboard import Blackboard
from gridlab.lms.brightspace import Brightspace
from gridlab.lms.canvas import Canvas
from gridlab.lms.moodle import Moodle

if TYPE_CHECKING:
    from gridlab.lms.roster import Roster

# Each is asked in turn whether a table is its export, and Blackboard's is the least telling.
SYSTEMS: dict[str, Lms] = {lms.name: lms for lms in (Moodle(), Canvas(), Brightspace(), Blackboard())}


def is_anonymous(student: str) -> bool:
    return any(lms.is_anonymous(student) for lms in SYSTEMS.values())


def with_export(senders: Mapping[str, Sender], roster: "Roster | None", afresh: bool = False) -> dict[str, Sender]:
    for lms in SYSTEMS.values():
        senders = lms.with_export(senders, roster, afresh)
    return dict(senders)
