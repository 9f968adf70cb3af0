"""The leads on copying, and a pair side by side."""

import asyncio

from gridlab.desk.answers import answer_of, model_answer
from gridlab.desk.handler import DeskHandler, at_the_desk
from gridlab.desk.similar import CAUTION, Leads, class_answers, find_leads

MODEL = "model"


class LeadsPage(DeskHandler):
    @at_the_desk
    async def get(self) -> None:
        course, lab, enrolment = self.desk.course, self.desk.lab, self.desk.enrolment

        def work_out() -> Leads:
            return find_leads(lab, class_answers(course, lab, enrolment))

        self.desk.release()  # Other markers go on meanwhile.
        self.show("leads.html", leads=await asyncio.to_thread(work_out), caution=CAUTION)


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
