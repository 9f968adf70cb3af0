"""Carry out a marker's decision about a doubt."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

from gridlab.course.folder import exclusively
from gridlab.desk.desk import Desk
from gridlab.desk.doubts import RAISED_BY_HAND, Case, Doubt, Stray, Submission, find_case, submission_of
from gridlab.desk.history import Change, Conflict, Edit, changes, changing
from gridlab.desk.marking import Marking, check_score, enter, marking_of
from gridlab.errors import GridlabError
from gridlab.intake import choices
from gridlab.store.decisions import Decision, work_on_disk
from gridlab.store.writer import Writer

_MAX_REASON = 2000
_MOVES_FILES = ("attempt", "student")
_NEEDS_GRADING = ("version", "notebook", *_MOVES_FILES)


@dataclass(frozen=True)
class Ruling:
    """What the marker sent. `value` is the version's number, the notebook, the attempt, the student or the task."""

    case: str
    seen: str
    doubt: str
    action: str
    value: str
    score: float | None
    reason: str

    @property
    def needs_grading(self) -> bool:
        return self.action in _NEEDS_GRADING


def settle(desk: Desk, who: str, ruling: Ruling) -> tuple[str, str]:
    """Store the decision. Gives it in words, and whose work it is. Moving files takes the course's lock briefly."""
    if len(ruling.reason) > _MAX_REASON:
        raise GridlabError(f"A reason may have {_MAX_REASON:,} characters at most. Shorten it.")
    lock = exclusively(desk.course) if ruling.action in _MOVES_FILES else nullcontext()
    with lock, changing(desk.entries, who) as (change, writer):
        case = find_case(desk, ruling.case)
        settling = _Settling(desk, change, writer, ruling)
        settling.carry_out(case, _open_doubt(case, ruling))
    return change.summary, change.edits[-1].student


def lower_flag(desk: Desk, writer: Writer, student: str, closed: str = "") -> bool:
    """Clear the formgrader's flag if no doubt about the work is left but the one just `closed`."""
    case = submission_of(desk, student)
    left = [doubt for doubt in case.doubts if doubt.kind != "stranger" and doubt.text not in (closed, RAISED_BY_HAND)]
    if left or not case.is_flagged:
        return False
    writer.set_flagged(student, False)
    return True


def _open_doubt(case: Case, ruling: Ruling) -> Doubt:
    doubt = next((doubt for doubt in case.doubts if doubt.id == ruling.doubt), None)
    if case.seen != ruling.seen or (ruling.doubt and not doubt):
        latest = changes(case.desk.entries, student=case.student, most=1)
        last = f" The last change to it was by {latest[0].who}: {latest[0].summary}" if latest else ""
        raise Conflict(f"This has changed since you opened it. Reload the page.{last}")
    return doubt or Doubt("flag", "")


@dataclass(frozen=True)
class _Settling:
    desk: Desk
    change: Change
    writer: Writer
    ruling: Ruling

    def carry_out(self, case: Case, doubt: Doubt) -> None:
        match case, self.ruling.action:
            case Stray(), "accept":
                self._record("", case.key, doubt, "", f"A marker left out {case.title}, which fits no student.")
            case Stray(), "student":
                self._give_file(case)
            case Submission(), "accept" if doubt.text:
                self._accept(case, doubt)
            case Submission(), "version" if doubt.kind == "versions":
                self._choose_version(case, doubt)
            case Submission(), "notebook":
                self._choose_notebook(case, doubt)
            case Submission(), "attempt":
                self._choose_attempt(case)
            case Submission(), "student" if doubt.kind == "stranger":
                self._name_student(case, doubt)
            case Submission(), "mark" if doubt.text:
                self._enter_mark(case, doubt)
            case _:
                raise GridlabError("That is not a way to settle this doubt. Reload the page.")

    def _accept(self, case: Submission, doubt: Doubt) -> None:
        if doubt.kind == "task":
            task = case.mark.tasks[doubt.about]
            if task.result.score is None and not task.by_person:
                raise GridlabError(f"The grader could give no mark for {doubt.about}. Enter one.")
            old = marking_of(self.desk.entries, case.student, doubt.about)
            self._enter(case, doubt.about, old if task.by_person else replace(old, rest=task.result.score))
            sentence = f"A marker checked the mark for {doubt.about}, and let it stand."
        elif doubt.text == RAISED_BY_HAND or doubt.kind == "stranger":  # That text may name other students.
            sentence = "A marker looked at this work, and accepted it as it is."
        else:
            outcome = "left it without a mark" if doubt.kind == "failure" else "accepted it as it is"
            sentence = f"{doubt.text} A marker looked at this, and {outcome}."
        self._record(case.student, doubt.id, doubt, case.work, sentence)

    def _choose_version(self, case: Submission, doubt: Doubt) -> None:
        sources = {str(n): source for n, source in enumerate(case.mark.result.versions[doubt.about].sources, 1)}
        if self.ruling.value not in sources:
            raise GridlabError("Pick one of the versions.")
        answer = doubt.about.rpartition("/")[2]
        sentence = f"There were {len(sources)} versions of {answer}. A marker chose version {self.ruling.value}."
        chosen = {doubt.about: sources[self.ruling.value]}
        self._record(case.student, doubt.id, doubt, case.work, sentence, chosen=chosen)

    def _choose_notebook(self, case: Submission, doubt: Doubt) -> None:
        names = [file.name for file in case.rival_notebooks(doubt)]
        if self.ruling.value not in names:
            raise GridlabError("Pick one of the notebooks.")
        others = [name for name in names if name != self.ruling.value]
        sentence = f"A marker chose {self.ruling.value} to be marked, and not {', '.join(others)}."
        self._record(case.student, doubt.id, doubt, case.work, sentence, left_out=others)

    def _choose_attempt(self, case: Submission) -> None:
        attempts = {attempt.key: attempt for attempt, _ in case.attempts}
        if not (chosen := attempts.get(self.ruling.value)):
            raise GridlabError("Pick one of the attempts.")
        # A doubt that the grader did not raise is about when or by whom the work was handed in.
        graders = (*map(str, self.desk.result(case.student).flags), RAISED_BY_HAND)
        doubt = next((d for d in case.doubts if d.kind == "flag" and d.text not in graders), Doubt("flag", ""))
        choices.choose_attempt(self.desk.course, self.desk.name, self.desk.entries.db, case.mark.id, chosen.key)
        self.change.edits.append(Edit("attempt", case.mark.id, "", next(iter(attempts)), chosen.key))
        when = chosen.time and chosen.time.astimezone(self.desk.course.settings.timezone)
        which = f"the one of {when:%Y-%m-%d %H:%M}" if when else "the one that is marked here"
        self._record_move(case.mark.id, "attempt", doubt, f"Of {len(attempts)} attempts, a marker chose {which}.")

    def _give_file(self, case: Stray) -> None:
        student = choices.give_file(
            self.desk.course, self.desk.name, self.desk.entries.db, case.key, self._student(), True
        )
        self.change.edits.append(Edit("file", student, case.key, "", student))
        sentence = f"The file {case.title} fitted no student by its name. A marker took it as the work of {student}."
        self._record_move(student, case.id, Doubt("file", ""), sentence)

    def _name_student(self, case: Submission, doubt: Doubt) -> None:
        student = choices.name_student(
            self.desk.course, self.desk.name, self.desk.entries.db, doubt.about, self._student(), True
        )
        self.change.edits.append(Edit("name", student, doubt.about, "", self._student()))
        sentence = f"This was handed in as {doubt.about}. A marker took it as the work of {student}."
        self._record_move(student, "name", replace(doubt, text="", note=None), sentence)

    def _enter_mark(self, case: Submission, doubt: Doubt) -> None:
        task, score, mark = self.ruling.value, self.ruling.score, case.mark
        if score is None:
            raise GridlabError("Give the mark as a number.")
        if task and task not in mark.tasks:
            raise GridlabError("Pick one of the tasks, or the whole lab.")
        if task and doubt.kind == "task" and task != doubt.about:
            raise GridlabError(f"This doubt is about {doubt.about}. Mark that task, or the whole lab.")
        cause = "" if doubt.kind in ("task", "stranger") or doubt.text == RAISED_BY_HAND else f"{doubt.text} "
        if task:
            old = marking_of(self.desk.entries, case.student, task)
            self._enter(case, task, Marking(None, check_score(score, mark.tasks[task].maximum), old.comment))
            self._record(case.student, doubt.id, doubt, case.work, f"{cause}A marker set the mark for {task}.")
        else:
            total = check_score(score, max(mark.maximum, sum(cell.points for _, cell in self.desk.lab.tasks.values())))
            sentence = f"{cause}A marker gave {total:g} of {mark.maximum:g} for the whole lab."
            failed = doubt.kind == "failure"
            self._record(case.student, doubt.id, doubt, case.work, sentence, total=total, replaces_failure=failed)

    def _student(self) -> str:
        if not self.ruling.value:
            raise GridlabError("Name the student.")
        return self.ruling.value

    def _enter(self, case: Submission, task: str, marking: Marking) -> None:
        enter(self.desk.entries, self.change, self.writer, case.student, task, replace(marking, waits=False))

    def _record_move(self, student: str, name: str, doubt: Doubt, sentence: str) -> None:
        """The decision is about the work that counts for the student now."""
        self.desk.read_class()
        work = self.desk.enrolment.work_of(student)
        self._record(work, name, doubt, work_on_disk(self.desk.enrolment.attempts, work), sentence)

    def _record(self, student: str, name: str, doubt: Doubt, work: str, sentence: str, **effects: Any) -> None:
        records, change = self.desk.entries.records, self.change
        change.summary = f"{sentence} Reason: {self.ruling.reason}" if self.ruling.reason else sentence
        decision = asdict(Decision(doubt.key, work, change.summary, change.who, change.time, **effects))
        change.edits.append(Edit("decision", student, name, records.get("decision", student, name), decision))
        records.put("decision", student, name, decision)
        if doubt.text and doubt.kind != "stranger" and student in self.desk.entries.students:
            self.desk.entries.read()
            if lower_flag(self.desk, self.writer, student, doubt.text):
                change.edits.append(Edit("flag", student, "", True, False))
