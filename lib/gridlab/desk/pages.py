"""The pages about the whole class: questions, students, alike answers and the history."""

import asyncio

from gridlab.desk import history
from gridlab.desk.answers import answer_of, model_answer
from gridlab.desk.doubts import all_cases
from gridlab.desk.groups import groups_of
from gridlab.desk.handler import DeskHandler, at_the_desk
from gridlab.desk.history import ValueKind
from gridlab.desk.question import Question
from gridlab.desk.similar import CAUTION, class_answers, find_similar
from gridlab.desk.undoing import undo

MODEL = "model"
_CHANGES_SHOWN = 100


class FrontPage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        questions = [Question(self.desk, number) for number in range(1, len(self.desk.lab.tasks) + 1)]
        self.show("front.html", questions=questions, groups_of=groups_of, cases=all_cases(self.desk))


class StudentsPage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        self.show("students.html", cases=[case for case in all_cases(self.desk) if case.student])


class SimilarPage(DeskHandler):
    @at_the_desk
    async def get(self) -> None:
        answers = class_answers(self.desk.course, self.desk.lab, self.desk.enrolment)
        self.desk.release()  # Other markers go on meanwhile.
        found = await asyncio.to_thread(find_similar, self.desk.lab, answers)
        self.show("similar.html", found=found, caution=CAUTION)


class PairPage(DeskHandler):
    @at_the_desk
    def get(self, first: str, second: str) -> None:
        """The tasks that the list found alike come first."""
        students = [self.desk.student_of(alias) for alias in (first, second) if alias != MODEL]
        alike, rows, answers = self.get_arguments("task"), [], set()
        for task in self.desk.outline.tasks:
            if task.answer and task.answer not in answers:
                answers.add(task.answer)
                texts = [answer_of(self.desk, student, task.key, self.shows_names).code for student in students]
                rows.append((task, texts if second != MODEL else [*texts, model_answer(self.desk, task.key)]))
        rows.sort(key=lambda row: row[0].key not in alike)
        self.show("pair.html", students=students, rows=rows, alike=alike, caution=CAUTION)


class HistoryPage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        entries, before, case = self.desk.entries, self.get_argument("before", "")[:12], self.get_argument("case", "")
        student = self.desk.student_of(case) if case else ""
        changes = history.changes(entries, int(before) if before.isdecimal() else None, student, _CHANGES_SHOWN)
        has_older = len(changes) == _CHANGES_SHOWN
        self.show("history.html", changes=changes, undone=history.undone(entries), has_older=has_older, case=case)

    @at_the_desk
    async def post(self) -> None:
        """Undo the change that was made at this time."""
        self.desk.refresh()
        change = history.find_change(self.desk.entries, self.text("change"))
        undo(self.desk, self.marker.name, change)
        trouble = await self.grade_after(change)
        await self.reply({"said": f"Undone: {change.summary}", "warning": trouble, "url": self._place_of(change)})

    def _place_of(self, change: history.Change) -> str:
        edit, tasks = change.edits[0], list(self.desk.lab.tasks)
        if edit.kind is ValueKind.MARK:
            return f"/desk/questions/{tasks.index(edit.name) + 1}/{self.desk.alias(edit.student)}"
        if edit.kind in (ValueKind.HINT, ValueKind.INPUTS) and edit.name in tasks:
            return f"/desk/questions/{tasks.index(edit.name) + 1}/groups"
        return "" if edit.kind is ValueKind.RUBRIC else "/desk/doubts"
