"""Carry out a marker's decision about a doubt."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

from gridlab.course.folder import exclusively
from gridlab.desk.desk import Desk, digest
from gridlab.desk.doubts import DoubtCase, FileCase, SubmissionCase, find_case
from gridlab.desk.history import Change, ChangedValue, Conflict, ValueKind, changes, changing
from gridlab.desk.marking import Marking, check_score, enter, marking_of
from gridlab.errors import GridlabError
from gridlab.intake import corrections
from gridlab.notes import NoMark, Note
from gridlab.render.text import figure
from gridlab.store.decisions import Decision, FlaggedByHand, task_in, work_on_disk
from gridlab.store.entries import Writer
from gridlab.store.intake_flags import (
    LaterAttemptUngradable,
    LossByResubmitting,
    ReplacedCopy,
    RivalWork,
    UnorderedAttempts,
)

_MAX_REASON = 2000
_ABOUT_ATTEMPTS = LaterAttemptUngradable, LossByResubmitting, ReplacedCopy, RivalWork, UnorderedAttempts


@dataclass(frozen=True)
class DecisionForm:
    """What the marker sent. `doubt` is its key, and `value` the version's number, notebook, attempt, student or task.

    `replacing` says that a student's other work may give way.
    """

    case: str
    seen: str
    doubt: str
    action: str
    value: str = ""
    score: float | None = None
    reason: str = ""
    replacing: bool = False


def settle(desk: Desk, who: str, form: DecisionForm) -> Change:
    """Changing whose work is whose, or which attempt counts, takes the course's lock briefly."""
    if len(form.reason) > _MAX_REASON:
        raise GridlabError(f"A reason may have {_MAX_REASON:,} characters at most. Shorten it.")
    lock = exclusively(desk.course) if form.action in ("attempt", "student") else nullcontext()
    with lock, changing(desk.entries, who) as (change, writer):
        case = find_case(desk, form.case)
        _Settling(desk, change, writer, form).carry_out(case, _open_doubt(case, form))
    desk.keep_in_step(change)
    return change


def _open_doubt(case: DoubtCase, form: DecisionForm) -> Note | None:
    doubt = next((doubt for doubt in case.doubts if doubt.key == form.doubt), None)
    if case.seen != form.seen or (form.doubt and not doubt):
        latest = changes(case.desk.entries, student=case.student, most=1)
        last = f" The last change to it was by {latest[0].who}: {latest[0].summary}" if latest else ""
        raise Conflict(f"This has changed since you opened it. Reload the page, which keeps what you typed.{last}")
    return doubt


@dataclass(frozen=True)
class _Settling:
    desk: Desk
    change: Change
    writer: Writer
    form: DecisionForm

    def carry_out(self, case: DoubtCase, doubt: Note | None) -> None:
        match case, self.form.action:
            case FileCase(), "accept" if doubt:
                self._record("", case.key, doubt, "", f"A marker left out {case.title}, which fits no student.")
            case FileCase(), "student":
                self._give_file(case)
            case SubmissionCase(), "accept" if doubt:
                self._accept(case, doubt)
            case SubmissionCase(), "mark" if doubt:
                self._enter_mark(case, doubt)
            case SubmissionCase(), "version" if doubt and case.answer_in(doubt):
                self._choose_version(case, doubt)
            case SubmissionCase(), "notebook" if doubt:
                self._choose_notebook(case, doubt)
            case SubmissionCase(), "attempt":
                self._choose_attempt(case)
            case SubmissionCase(), "student" if case.student_in(doubt):
                self._name_student(case.student_in(doubt))
            case _:
                raise GridlabError("That is not a way to settle this doubt. Reload the page.")

    def _accept(self, case: SubmissionCase, doubt: Note) -> None:
        if key := task_in(doubt):
            task, old = case.mark.tasks[key], marking_of(self.desk.entries, case.student, key)
            if task.result.score is None and not task.by_person:
                raise GridlabError(f"The grader could give no mark for {key}. Enter one.")
            self._enter(case, key, old if task.by_person else replace(old, rest=task.result.score))
            self._close(case, doubt, f"A marker checked the mark for {key}, and let it stand.")
        else:
            outcome = "left it without a mark" if isinstance(doubt, NoMark) else "accepted it as it is"
            self._close(case, doubt, f"{doubt.for_student} A marker looked at this, and {outcome}.")

    def _enter_mark(self, case: SubmissionCase, doubt: Note) -> None:
        task, score, mark = self.form.value, self.form.score, case.mark
        if score is None:
            raise GridlabError("Give the mark as a number.")
        if task and task not in mark.tasks:
            raise GridlabError("Pick one of the tasks, or the whole lab.")
        if task and task_in(doubt) not in ("", task):
            raise GridlabError(f"This doubt is about {task_in(doubt)}. Mark that task, or the whole lab.")
        if task:
            old = marking_of(self.desk.entries, case.student, task)
            self._enter(case, task, Marking(None, check_score(score, mark.tasks[task].maximum), old.comment))
            self._close(case, doubt, f"{doubt.for_student} A marker set the mark for {task}.")
        else:
            total = check_score(score, max(mark.maximum, sum(cell.points for _, cell in self.desk.lab.tasks.values())))
            sentence = f"{doubt.for_student} A marker gave {figure(total)} of {figure(mark.maximum)} for the whole lab."
            self._close(case, doubt, sentence, total=total, replaces_failure=isinstance(doubt, NoMark))

    def _choose_version(self, case: SubmissionCase, doubt: Note) -> None:
        answer, number = case.answer_in(doubt), self.form.value
        sources = {str(n): source for n, source in enumerate(case.mark.result.versions[answer].sources, 1)}
        if number not in sources:
            raise GridlabError("Pick one of the versions.")
        name = answer.rpartition("/")[2]
        sentence = f"There were {len(sources)} versions of {name}. A marker chose version {number}."
        self._close(case, doubt, sentence, chosen={answer: sources[number]})

    def _choose_notebook(self, case: SubmissionCase, doubt: Note) -> None:
        names = [file.name for file in case.notebooks_in(doubt)]
        if self.form.value not in names:
            raise GridlabError("Pick one of the notebooks.")
        others = [name for name in names if name != self.form.value]
        sentence = f"A marker chose {self.form.value} to be marked, and not {', '.join(others)}."
        self._close(case, doubt, sentence, left_out=others)

    def _choose_attempt(self, case: SubmissionCase) -> None:
        desk, attempts = self.desk, {attempt.key: attempt for attempt, _ in case.attempts}
        if not (chosen := attempts.get(self.form.value)):
            raise GridlabError("Pick one of the attempts.")
        doubt = next((doubt for doubt in case.doubts if isinstance(doubt, _ABOUT_ATTEMPTS)), None)
        corrections.choose_attempt(desk.course, desk.name, desk.entries.db, case.mark.id, chosen.key)
        self.change.edits.append(ChangedValue(ValueKind.ATTEMPT, case.mark.id, "", next(iter(attempts)), chosen.key))
        when = chosen.time and chosen.time.astimezone(desk.course.settings.timezone)
        which = f"the one of {when:%Y-%m-%d %H:%M %Z}" if when else "the one that is marked here"
        self._record_move(case.mark.id, "attempt", doubt, f"Of {len(attempts)} attempts, a marker chose {which}.")

    def _give_file(self, case: FileCase) -> None:
        desk, named = self.desk, self._named()
        student = corrections.give_file(desk.course, desk.name, desk.entries.db, case.key, named, self.form.replacing)
        self.change.edits.append(ChangedValue(ValueKind.FILE, student, case.key, "", student))
        sentence = f"The file {case.title} fitted no student by its name. A marker took it as the work of {student}."
        self._record_move(student, case.id, None, sentence)

    def _name_student(self, sender: str) -> None:
        desk, named = self.desk, self._named()
        student = corrections.name_student(desk.course, desk.name, desk.entries.db, sender, named, self.form.replacing)
        self.change.edits.append(ChangedValue(ValueKind.NAME, student, sender, "", named))
        sentence = f"This was handed in as {sender}. A marker took it as the work of {student}."
        self._record_move(student, "name", None, sentence)

    def _named(self) -> str:
        if not self.form.value:
            raise GridlabError("Name the student.")
        return self.form.value

    def _enter(self, case: SubmissionCase, task: str, marking: Marking) -> None:
        enter(self.desk.entries, self.change, self.writer, case.student, task, replace(marking, waits=False))

    def _close(self, case: SubmissionCase, doubt: Note, sentence: str, **effects: Any) -> None:
        self._record(case.student, digest(doubt.key), doubt, case.work, sentence.strip(), **effects)
        if isinstance(doubt, FlaggedByHand):
            self.writer.set_flagged(case.student, False)
            self.change.edits.append(ChangedValue(ValueKind.FLAG, case.student, "", True, False))

    def _record_move(self, student: str, name: str, doubt: Note | None, sentence: str) -> None:
        """The decision is about the work that counts for the student now."""
        self.desk.read_class()
        work = self.desk.enrolment.work_of(student)
        self._record(work, name, doubt, work_on_disk(self.desk.enrolment.attempts, work), sentence)

    def _record(self, student: str, name: str, doubt: Note | None, work: str, sentence: str, **effects: Any) -> None:
        records, change = self.desk.entries.records, self.change
        change.summary = f"{sentence} Reason: {self.form.reason}" if self.form.reason else sentence
        made = asdict(Decision(doubt.key if doubt else "", work, change.summary, change.who, change.time, **effects))
        change.edits.append(
            ChangedValue(ValueKind.DECISION, student, name, records.get("decision", student, name), made)
        )
        records.put("decision", student, name, made)
