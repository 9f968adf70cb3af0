"""What markers decided about doubts, how that reaches a student's mark, and the flag that the formgrader shows.

A decision is about one doubt in one piece of work. It stands for as long as both stay the same. The flag is up while a
doubt is open, and one that a person raised is theirs.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import msgspec

from gridlab.errors import Ungradable
from gridlab.notes import CodeBelowStub, Flag, Note, TaskInDoubt
from gridlab.render.text import figure
from gridlab.store.attempts import Attempts
from gridlab.store.entries import Entries, Writer
from gridlab.store.marks import StudentMark, TaskMark
from gridlab.store.submissions import files_in, work_digest
from gridlab.store.tables import Records


class TotalLapsed(Flag, frozen=True):
    total: float

    @property
    def fact(self) -> str:
        total = figure(self.total)
        return f"A marker's total of {total} no longer counts, since the work or the doubt about it has changed."


@dataclass(frozen=True)
class Decision:
    """`doubt` is the answered note's key, `work` the digest of the files, and `sentence` what the student is told."""

    doubt: str
    work: str
    sentence: str
    who: str
    time: str
    total: float | None = None  # A mark for the whole lab,
    replaces_failure: bool = False  # given because the grader could give none.
    chosen: dict[str, str] = field(default_factory=dict)  # The source that counts, by notebook/grade_id.
    left_out: list[str] = field(default_factory=list)  # Notebook files that do not count.

    @property
    def needs_grading(self) -> bool:
        return bool(self.chosen or self.left_out)


class FlaggedByHand(Flag, frozen=True):
    says = "It is flagged in the formgrader."

    @property
    def for_student(self) -> str:
        return ""


def decisions_of(records: Records, student: str) -> dict[str, Decision]:
    """By name, the earliest first, whether they still stand or not."""
    found = [(name, msgspec.convert(fields, Decision)) for name, fields in records.all_of("decision", student).items()]
    return dict(sorted(found, key=lambda item: item[1].time))


def work_on_disk(attempts: Attempts, student: str) -> str:
    """The digest of the submission, or of whatever was sent in its place."""
    course, folder = attempts.course, attempts.counting_folder(student)
    try:
        return work_digest(files_in(folder, course.layout.ignore, course.settings.timezone))
    except Ungradable:
        return work_digest({})


def to_grade(records: Records, student: str, files: dict[str, bytes]) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files that count, and the versions of answers that were chosen."""
    choices = [decision for decision in decisions_of(records, student).values() if decision.needs_grading]
    if not choices:
        return files, {}
    work = work_digest(files)
    choices = [decision for decision in choices if decision.work == work]
    left_out = {name for decision in choices for name in decision.left_out}
    chosen = {answer: source for decision in choices for answer, source in decision.chosen.items()}
    return {name: content for name, content in files.items() if name not in left_out}, chosen


def with_decisions(attempts: Attempts, records: Records, mark: StudentMark) -> StudentMark:
    """The mark with the markers' total, reasons and ticks, and without the doubts that they have settled."""
    decisions = decisions_of(records, mark.work_of)
    standing = _standing(attempts, mark, decisions)
    totals = [decision.total for decision in standing.values() if decision.total is not None]
    lapsed = [] if totals else [TotalLapsed(d.total) for d in decisions.values() if d.total is not None][-1:]
    settled = {decision.doubt for decision in standing.values()}
    settled.update(flag.key for flag in mark.result.flags if _is_marked(mark, task_in(flag)))
    flags = [flag for flag in (*lapsed, *mark.result.flags) if flag.key not in settled]
    return replace(
        mark,
        result=replace(mark.result, flags=tuple(flags)),
        tasks={key: _with_ticks(records, mark.work_of, key, task) for key, task in mark.tasks.items()},
        entered=totals[-1] if totals else None,
        reasons=(*mark.reasons, *(decision.sentence for decision in standing.values())),
        decisions=frozenset(standing),
        accepted=mark.result.failure is not None and mark.result.failure.key in settled,
    )


def task_in(doubt: Note) -> str:
    """The task that a doubt is about, if a person's mark for it settles the doubt."""
    return doubt.task if isinstance(doubt, TaskInDoubt | CodeBelowStub) else ""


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


def _standing(attempts: Attempts, mark: StudentMark, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """Those that count now. `mark` is as the grader left it."""
    if not decisions:
        return {}
    result = mark.result
    failure = result.failure.key if result.failure else ""
    work = result.work or work_on_disk(attempts, mark.work_of)

    def stands(decision: Decision) -> bool:
        if decision.needs_grading and any(decision.doubt == flag.key for flag in result.flags):
            return False  # Grading with the choice takes the flag away.
        return decision.work == work and not (decision.replaces_failure and decision.doubt != failure)

    return {name: decision for name, decision in decisions.items() if stands(decision)}


def _is_marked(mark: StudentMark, key: str) -> bool:
    return key in mark.tasks and mark.tasks[key].by_person and not mark.tasks[key].needs_marking


def _with_ticks(records: Records, student: str, key: str, task: TaskMark) -> TaskMark:
    ticks = records.get("ticks", student, key) if task.by_person else None
    if not ticks or abs(ticks["score"] + task.extra - task.score) > 1e-9:  # The formgrader has changed it since.
        return task
    items = records.get("rubric", "", key)["items"]
    lines = [
        (i["text"], i["points"], i["id"] in ticks["items"])
        for i in items
        if i["id"] in ticks["items"] or not i["added"]
    ]
    if lines and (rest := round(ticks["score"] - sum(points for _, points, ticked in lines if ticked), 4)):
        lines.append(("The marker's adjustment", rest, True))
    return replace(task, rubric=tuple(lines))


def _is_up(entries: Entries, student: str) -> bool:
    entry = entries.students.get(student)
    return entry is not None and any(notebook.flagged for notebook in entry.notebooks.values())
