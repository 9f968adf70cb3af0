"""The flag that the formgrader shows. It is up while a doubt is open, and one that a person raised is theirs."""

from collections import defaultdict
from collections.abc import Iterable

from gridlab.notes import Flag
from gridlab.store.entries import Entries
from gridlab.store.marks import StudentMark
from gridlab.store.writer import Writer


class FlaggedByHand(Flag, frozen=True):
    says = "It is flagged in the formgrader."

    @property
    def for_student(self) -> str:
        return ""


def update_flags(entries: Entries, marks: Iterable[StudentMark]) -> None:
    """A flag that a person has cleared stays cleared while the work and its doubts are the same."""
    doubts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for mark in marks:
        if mark.work_of in entries.students:
            doubts[mark.work_of, mark.result.work].update(doubt.key for doubt in mark.doubts)
    writer, moved = Writer(entries), []
    for (student, work), keys in doubts.items():
        old, is_up = entries.records.get("flag", student, ""), _is_up(entries, student)
        known = old["doubts"] if old and old["work"] in (work, "") else ()
        raising = not is_up and not keys.issubset(known)
        is_ours = raising or (is_up and not is_flagged_by_hand(entries, student))
        if raising or (is_ours and not keys):
            writer.set_flagged(student, raising)
            moved.append(student)
        if (new := flag_record(work, keys, is_ours)) != old:
            entries.records.put("flag", student, "", new)
    writer.commit()
    if moved:
        entries.read_students(moved)


def flag_record(work: str, doubts: set[str], raised: bool) -> dict[str, object] | None:
    """The keys of the doubts that were open when last seen, and whether the flag was `raised` for them."""
    return {"work": work, "doubts": sorted(doubts), "raised": raised} if doubts else None


def is_flagged_by_hand(entries: Entries, student: str) -> bool:
    return _is_up(entries, student) and not (entries.records.get("flag", student, "") or {}).get("raised")


def _is_up(entries: Entries, student: str) -> bool:
    entry = entries.students.get(student)
    return entry is not None and any(notebook.flagged for notebook in entry.notebooks.values())
