"""The queue of doubts. A case is a submission, a stray file or a group of answers. A doubt is a note about it."""

import json
from functools import cached_property

from msgspec import to_builtins

from gridlab.desk.desk import Desk, digest
from gridlab.desk.evidence import ShownFile, files_under
from gridlab.desk.marking import marking_of
from gridlab.errors import GridlabError
from gridlab.intake.corrections import ListedAttempt, OpenFile, attempts_of, open_files
from gridlab.notes import AnswersInFile, BlankNotebook, ExtraFile, Flag, Note, RivalNotebooks
from gridlab.store.answer_groups import GroupDoubts, GroupId
from gridlab.store.decisions import Decision, FlaggedByHand, decisions_of, is_flagged_by_hand, task_in, work_on_disk
from gridlab.store.marks import StudentMark
from gridlab.store.totals import class_marks


class FitsNoStudent(Flag, frozen=True):
    """`reason` is intake's, and no part of the key."""

    says = "{reason}"
    reason: str

    @property
    def key(self) -> str:
        return json.dumps(to_builtins(FitsNoStudent("")))


class SubmissionCase:
    """A piece of work, with the doubts that are open. It lies under the id `student`, and earns `marks`."""

    def __init__(self, desk: Desk, marks: list[StudentMark]) -> None:
        self.desk, self.marks, self.mark, self.student = desk, marks, marks[0], marks[0].work_of
        self.id, self.title = desk.alias(self.student), desk.full_name(self.student)
        self.url = f"/desk/doubts/{self.id}"

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return decisions_of(self.desk.entries.records, self.student)

    @cached_property
    def work(self) -> str:
        """What a decision is about: the work that was graded, though newer may have come in."""
        return self.mark.result.work or work_on_disk(self.desk.enrolment.attempts, self.student)

    @cached_property
    def doubts(self) -> list[Note]:
        settled = {decision.doubt for decision in self.decisions.values() if decision.work == self.work}
        unmatched = [note for mark in self.marks if (note := self.desk.unmatched.get(mark.id))]
        doubts = [*dict.fromkeys(doubt for mark in self.marks for doubt in mark.doubts)]
        doubts += [note for note in unmatched if note.key not in settled]
        return [*doubts, FlaggedByHand()] if is_flagged_by_hand(self.desk.entries, self.student) else doubts

    @cached_property
    def attempts(self) -> list[tuple[ListedAttempt, list[ShownFile]]]:
        """The one that counts comes first."""
        attempts = attempts_of(self.desk.enrolment, self.mark.id)
        return [(attempt, files_under(attempt.folder, self.desk.course.layout.ignore)) for attempt in attempts]

    @property
    def files(self) -> list[ShownFile]:
        return [file for _, files in self.attempts for file in files]

    @property
    def seen(self) -> str:
        """Changes whenever something that a decision rests on does."""
        entry = self.desk.entries.students.get(self.student)
        markings = [marking_of(self.desk.entries, self.student, key) for key in entry.grades] if entry else []
        return digest(repr((self.work, self.decisions, markings)))

    def text_of(self, files: list[ShownFile]) -> str:
        """What was written in these notebooks."""
        return "\n\n".join(file.as_text(self.desk.lab) for file in files if file.name.endswith(".ipynb"))

    def answer_in(self, doubt: Note | None) -> str:
        """The answer cell between whose versions a doubt lies, if it does."""
        return next((answer for answer, found in self.mark.result.versions.items() if doubt in found.flags), "")

    def notebooks_in(self, doubt: Note | None) -> list[ShownFile]:
        """The notebooks between which a doubt lies, if it does."""
        if not self.attempts or not isinstance(doubt, RivalNotebooks):
            return []
        files = {file.name: file for file in self.attempts[0][1]}
        return [files[name] for name in (doubt.marked, *doubt.others) if name in files]

    def files_in_doubt(self) -> list[ShownFile]:
        """Those of the attempt that counts which a doubt names, and its first if a doubt has no other evidence."""
        files, names = self.attempts[0][1], set()
        for doubt in self.doubts:
            if isinstance(doubt, AnswersInFile | BlankNotebook):
                names.add(doubt.file)
            elif isinstance(doubt, ExtraFile):
                names.add(doubt.cause.file)
            elif files and not (task_in(doubt) or self.answer_in(doubt) or self.notebooks_in(doubt)):
                names.add(files[0].name)
        return [file for file in files if file.name in names]

    def student_in(self, doubt: Note | None) -> str:
        """The id that fits no one line of the roster, if that is the doubt."""
        return next((mark.id for mark in self.marks if doubt and self.desk.unmatched.get(mark.id) == doubt), "")


class FileCase:
    """A file that fits no student."""

    student = ""

    def __init__(self, desk: Desk, file: OpenFile) -> None:
        self.desk, self.key, self.title, self.id = desk, file.key, file.name, digest("file", file.key)
        self.url = f"/desk/doubts/{self.id}"
        self.files = [ShownFile(file.name, file.path)] if file.path else []
        decision = decisions_of(desk.entries.records, "").get(file.key)
        self.decisions = {file.key: decision} if decision else {}
        self.doubts: list[Note] = [] if decision else [FitsNoStudent(file.reason)]
        self.seen = digest(repr(decision))


class GroupCase:
    """Many answers that agree with each other against the model. It is settled on the group's own page."""

    student = ""

    def __init__(self, desk: Desk, group: GroupId, doubt: Note) -> None:
        place = list(desk.lab.tasks).index(group.task)
        self.id, self.title = group.name, desk.outline.tasks[place].title
        self.url = f"/desk/questions/{place + 1}/groups/{group.group}"
        decision = decisions_of(desk.entries.records, "").get(group.name)
        self.decisions = {group.name: decision} if decision else {}
        self.doubts = [] if decision else [doubt]


DoubtCase = SubmissionCase | FileCase


def all_cases(desk: Desk) -> list[DoubtCase | GroupCase]:
    marks = {mark.id: mark for mark in class_marks(desk.course, desk.entries, desk.enrolment)}
    submissions = [SubmissionCase(desk, [marks[owner] for owner in owners]) for owners in desk.owners.values()]
    agreeing = GroupDoubts()
    for mark in marks.values():
        agreeing.add(mark)
    return [*(GroupCase(desk, *raised) for raised in agreeing.raised().items()), *_file_cases(desk), *submissions]


def find_case(desk: Desk, case_id: str) -> DoubtCase:
    for student in desk.owners:
        if desk.alias(student) == case_id:
            return SubmissionCase(desk, desk.marks_of([student]))
    for case in _file_cases(desk):
        if case.id == case_id:
            return case
    raise GridlabError("This is no longer in the queue: someone may have given it to a student. See the history.")


def _file_cases(desk: Desk) -> list[FileCase]:
    return [FileCase(desk, file) for file in open_files(desk.enrolment.attempts)]
