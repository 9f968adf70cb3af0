"""The pages on which a question is marked, and what they send."""

from collections import Counter

from gridlab.desk.answers import answer_of, model_answer
from gridlab.desk.handler import DeskHandler, as_points, as_text, at_the_desk
from gridlab.desk.history import Change, Conflict
from gridlab.desk.marking import Marking, marking_of
from gridlab.desk.question import Question, task_at
from gridlab.desk.rubric import question_cells
from gridlab.errors import GridlabError


class _QuestionHandler(DeskHandler):
    def question(self, number: str) -> Question:
        if self.request.method == "POST":
            self.desk.focus(task_at(self.desk, int(number)).key, to_save=self.field("mark", bool))
        return Question(self.desk, int(number))

    def view(self, question: Question, student: str | None) -> dict[str, str | None]:
        """An answer and its address. Without a student, the word that none is left."""
        path = f"/desk/questions/{question.number}"
        waiting, held = question.waiting(), self.desk.holds.others(self.marker, question.key)
        if student is None:
            return {"html": self.html("done.html", question=question, waiting=waiting, held=held), "url": path}
        html = self.html(
            "answer.html",
            question=question,
            student=student,
            waiting=waiting,
            answer=answer_of(self.desk, student, question.key, self.shows_names),
            marking=marking_of(self.desk.entries, student, question.key),
            late=self.desk.mark_if_late(student),
            identical=question.identical(student, self.marker),
        )
        return {"html": html, "url": f"{path}/{self.desk.alias(student)}", "holder": held.get(student)}

    def hold(self, question: Question, student: str) -> str:
        """The answer is shown even if another marker holds it."""
        self.desk.holds.take_first(self.marker, question.key, [student])
        return student

    async def refuse_showing(self, conflict: Conflict, question: Question, student: str) -> None:
        """With what is stored now, so that the marker can go on from there."""
        self.set_status(409)
        await self.reply({"error": str(conflict), **self.view(question, student)})


class AnswerPage(_QuestionHandler):
    @at_the_desk
    def get(self, number: str, alias: str | None) -> None:
        question = self.question(number)
        if alias:
            student: str | None = self.hold(question, question.student_of(alias))
        else:
            student = question.take_waiting(self.marker)
            if not student and question.task.is_test:
                student = self.desk.holds.take_first(self.marker, question.key, question.students)
        asked = "\n\n".join(cell.full for cell in question_cells(question.notebook, question.cell))
        model = model_answer(self.desk, question.key)
        self.show("question.html", question=question, view=self.view(question, student), asked=asked, model=model)

    @at_the_desk
    async def post(self, number: str, alias: str | None) -> None:
        """Save the mark if one is sent, then give the answer to go to."""
        question = self.question(number)
        student = question.student_of(alias or "")
        was_waiting = question.grade(student).waits
        try:
            change = self._save(question, student) if self.field("mark", bool) else None
        except Conflict as conflict:
            await self.refuse_showing(conflict, question, student)
            return
        await self.reply(self.receipt(change) | self.view(question, self._go(question, student, was_waiting)))
        if change:  # After the reply, so that the marker need not wait.
            self.desk.keep_in_step(change)

    def _save(self, question: Question, student: str) -> Change:
        ticks = sorted({int(as_points(tick)) for tick in self.field("ticks", list)})
        rest = as_points(self.text("rest")) if self.text("rest") else None
        uses_rubric = self.field("byRubric", bool) and rest is not None
        marking = Marking(ticks if uses_rubric else None, rest, self.text("comment"))
        return question.save(self.marker, student, self.text("seen"), marking, self.field("identical", bool))

    def _go(self, question: Question, student: str, was_waiting: bool) -> str | None:
        match self.text("go"):
            case "stay":
                return student
            case "back":
                return question.take_neighbour(self.marker, student, -1) or self.hold(question, student)
            case "forward":
                return question.take_neighbour(self.marker, student, 1) or self.hold(question, student)
        following = question.take_waiting(self.marker, after=student)
        if following or was_waiting or not question.task.is_test:
            return following
        return question.take_neighbour(self.marker, student, 1)


class ClassPage(_QuestionHandler):
    @at_the_desk
    def get(self, number: str) -> None:
        question = self.question(number)
        alike = Counter(map(question.answer_digest, question.students))
        held = self.desk.holds.others(self.marker, question.key)
        self.show("class.html", question=question, alike=alike, held=held, marking_of=marking_of)


class RubricChange(_QuestionHandler):
    @at_the_desk
    async def post(self, number: str) -> None:
        question, lines = self.question(number), []
        for line in self.field("items", list):
            if not isinstance(line, dict) or not isinstance(line.get("id"), int | None):
                raise GridlabError("The rubric is not as the desk sends it. Reload the page.")
            lines.append((line.get("id"), as_text(line.get("text", "")), as_points(line.get("points", ""))))
        student = question.student_of(self.text("answer"))
        try:
            change = question.change_rubric(self.marker, self.text("seen"), lines)
        except Conflict as conflict:
            await self.refuse_showing(conflict, question, student)
            return
        await self.reply(self.receipt(change) | self.view(question, student))
        self.desk.keep_in_step(change)
