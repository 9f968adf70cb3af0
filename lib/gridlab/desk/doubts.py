"""The queue of doubts. A case is one submission, or one file that fits no student."""

from dataclasses import dataclass
from functools import cached_property

from gridlab.desk.desk import Desk, digest
from gridlab.desk.evidence import File, files_under
from gridlab.desk.marking import marking_of
from gridlab.errors import GridlabError
from gridlab.intake.choices import ListedAttempt, OpenFile, attempts_of, open_files
from gridlab.notes import Note, RivalNotebooks, TaskInDoubt
from gridlab.store.decisions import Decision, decisions_of, work_on_disk
from gridlab.store.marks import StudentMark
from gridlab.store.totals import class_marks, student_mark

RAISED_BY_HAND = "It is flagged in the formgrader."


@dataclass(frozen=True)
class Doubt:
    """`kind` is failure, versions, task, flag, stranger or file. `about` is the answer cell, task or student."""

    kind: str
    text: str
    about: str = ""
    note: Note | None = None

    @property
    def key(self) -> str:
        return self.note.key if self.note else self.text

    @property
    def id(self) -> str:
        return digest(self.key)


class Submission:
    """A piece of work, with the doubts that are open. It lies under the id `student`, and earns `marks`."""

    def __init__(self, desk: Desk, marks: list[StudentMark]) -> None:
        self.desk, self.marks, self.mark, self.student = desk, marks, marks[0], marks[0].work_of
        self.id, self.title = desk.alias(self.student), desk.full_name(self.student)

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return decisions_of(self.desk.entries.records, self.student)

    @cached_property
    def work(self) -> str:
        """What a decision is about: the work that was graded, though newer may have come in."""
        return self.mark.result.work or work_on_disk(self.desk.enrolment.attempts, self.student)

    @cached_property
    def doubts(self) -> list[Doubt]:
        doubts = self._of_the_work()
        settled = {decision.doubt for decision in self.decisions.values() if decision.work == self.work}
        for mark in self.marks:
            if (reason := self.desk.strangers.get(mark.id)) and reason.key not in settled:
                doubts.append(Doubt("stranger", str(reason), mark.id, reason))
        if not doubts and self.is_flagged:
            doubts.append(Doubt("flag", RAISED_BY_HAND))
        return doubts

    @property
    def is_flagged(self) -> bool:
        """In the formgrader."""
        entry = self.desk.entries.students.get(self.student)
        return entry is not None and any(notebook.flagged for notebook in entry.notebooks.values())

    @cached_property
    def attempts(self) -> list[tuple[ListedAttempt, list[File]]]:
        """The one that counts comes first."""
        attempts = attempts_of(self.desk.enrolment, self.mark.id)
        return [(attempt, files_under(attempt.folder, self.desk.course.layout.ignore)) for attempt in attempts]

    @property
    def files(self) -> list[File]:
        return [file for _, files in self.attempts for file in files]

    def text_of(self, files: list[File]) -> str:
        """What was written in an attempt's notebooks."""
        return "\n\n".join(file.as_text(self.desk.lab) for file in files if file.name.endswith(".ipynb"))

    def rival_notebooks(self, doubt: Doubt) -> list[File]:
        """The notebooks between which a doubt lies, if it names more than one."""
        if not self.attempts or not isinstance(doubt.note, RivalNotebooks):
            return []
        files = {file.name: file for file in self.attempts[0][1]}
        return [files[name] for name in (doubt.note.marked, *doubt.note.others) if name in files]

    @property
    def seen(self) -> str:
        """Changes whenever something that a decision rests on does."""
        entry = self.desk.entries.students.get(self.student)
        markings = [marking_of(self.desk.entries, self.student, key) for key in entry.grades] if entry else []
        return digest(repr((self.work, self.decisions, markings)))

    def _of_the_work(self) -> list[Doubt]:
        result = self.mark.result
        has_failed = self.mark.failed and not self.mark.accepted
        doubts = [Doubt("failure", str(result.failure), note=result.failure)] if has_failed else []
        answers: dict[Note, str] = {flag: answer for answer, found in result.versions.items() for flag in found.flags}
        for flag in dict.fromkeys(flag for mark in self.marks for flag in mark.result.flags):
            if flag in answers:
                doubts.append(Doubt("versions", str(flag), answers[flag], flag))
            elif isinstance(flag, TaskInDoubt):
                doubts.append(Doubt("task", str(flag), flag.task, flag))
            else:
                doubts.append(Doubt("flag", str(flag), note=flag))
        return doubts


class Stray:
    """A file that fits no student."""

    student = ""

    def __init__(self, desk: Desk, unused: OpenFile) -> None:
        self.desk, self.key, self.title = desk, unused.key, unused.name
        self.id = digest("file", unused.key)
        self.files = [File(unused.name, unused.path)] if unused.path else []
        decision = decisions_of(desk.entries.records, "").get(unused.key)
        self.decisions = {unused.key: decision} if decision else {}
        self.doubts = [] if decision else [Doubt("file", unused.reason)]
        self.seen = digest(repr(decision))


Case = Submission | Stray


def all_cases(desk: Desk) -> list[Case]:
    marks = {mark.id: mark for mark in class_marks(desk.course, desk.lab, desk.entries, desk.enrolment)}
    return [*_strays(desk), *(Submission(desk, [marks[owner] for owner in owners]) for owners in desk.owners.values())]


def find_case(desk: Desk, case_id: str) -> Case:
    for student in desk.owners:
        if desk.alias(student) == case_id:
            return submission_of(desk, student)
    for stray in _strays(desk):
        if stray.id == case_id:
            return stray
    raise GridlabError("This is no longer in the queue: someone may have given it to a student. See the history.")


def submission_of(desk: Desk, student: str) -> Submission:
    owners = desk.owners[student]
    return Submission(desk, [student_mark(desk.course, desk.lab, desk.entries, desk.enrolment, o) for o in owners])


def _strays(desk: Desk) -> list[Stray]:
    return [Stray(desk, unused) for unused in open_files(desk.enrolment.attempts)]
