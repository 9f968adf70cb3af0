"""Whether a mark is finished, and so may go to an LMS."""

from collections.abc import Collection
from enum import Enum

from gridlab.store.entries import Entries
from gridlab.store.flags import is_flagged_by_hand
from gridlab.store.marks import StudentMark


class Unfinished(Enum):
    """What a mark still waits for. Each value says so to the instructor."""

    EXCUSED = "the student is excused"
    NO_MARK = "the work could not be graded"
    REGRADE = "the lab or the work has changed since it was graded"
    DOUBT = "a doubt is not settled"
    MARKER = "an answer waits for a marker"


def unfinished(mark: StudentMark, entries: Entries, out_of_date: Collection[str]) -> Unfinished | None:
    """None if the mark is finished. `out_of_date` are those whose work is to be graded again."""
    if mark.is_excused:
        return Unfinished.EXCUSED
    if mark.incomplete:
        return Unfinished.NO_MARK
    if mark.work_of in out_of_date:
        return Unfinished.REGRADE
    if mark.flagged or is_flagged_by_hand(entries, mark.work_of):
        return Unfinished.DOUBT
    return Unfinished.MARKER if mark.waiting else None
