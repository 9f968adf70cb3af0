"""One task across the whole class: whose answer comes next, which are identical, and saving a mark."""

from collections import Counter
from dataclasses import replace

from gridlab.desk import history
from gridlab.desk.desk import Desk, digest
from gridlab.desk.history import Change, Conflict, ValueKind, changing
from gridlab.desk.holds import Marker
from gridlab.desk.marking import Marking, check_items, check_marking, enter, items_of, marking_of, set_items
from gridlab.desk.rubric import RubricItem
from gridlab.errors import GridlabError
from gridlab.render.text import figure
from gridlab.reports.pages.outline import Task
from gridlab.store.decisions import decisions_of
from gridlab.store.entries import Grade


def task_at(desk: Desk, number: int) -> Task:
    if not 1 <= number <= len(desk.outline.tasks):
        raise GridlabError(f"{desk.name} has no question {number}.")
    return desk.outline.tasks[number - 1]


class Question:
    """`students` have an answer that can be marked. They are in an order that says nothing of who they are."""

    def __init__(self, desk: Desk, number: int) -> None:
        self.desk, self.number, self.task = desk, number, task_at(desk, number)
        self.key = self.task.key
        self.notebook, self.cell = desk.lab.tasks[self.key]
        entries = desk.entries.students
        graded = [s for s in desk.enrolment.submitted if s in entries and self.key in entries[s].grades]
        self._digests = {student: desk.digests(student) for student in graded}
        self.students = sorted((s for s in graded if not self._digests[s].failed), key=desk.alias)

    @property
    def items(self) -> list[RubricItem]:
        return items_of(self.desk.entries, self.key)

    def grade(self, student: str) -> Grade:
        return self.desk.entries.students[student].grades[self.key]

    def student_of(self, alias: str) -> str:
        if (student := self.desk.student_of(alias)) not in self.students:
            raise GridlabError("This submission has no answer to mark now. Look for it among the doubts.")
        return student

    def total_given(self, student: str) -> float | None:
        """The mark for the whole lab that a marker gave, which leaves this answer's mark without effect."""
        given = [d for d in decisions_of(self.desk.entries.records, student).values() if d.total is not None]
        work = self.desk.result(student).work if given else ""
        return next((d.total for d in reversed(given) if d.work == work and not d.replaces_failure), None)

    def waiting(self) -> list[str]:
        return [s for s in self.students if self.grade(s).waits and self.total_given(s) is None]

    def answer_digest(self, student: str) -> str:
        """What identical answers share."""
        return self._digests[student].answers.get(self.key) or student

    def identical(self, student: str, marker: Marker) -> list[str]:
        """The others who gave the very same answer, whom no person has marked, and whom nobody holds."""
        held = self.desk.holds.others(marker, self.key)
        same = [s for s in self.students if s != student and self.answer_digest(s) == self.answer_digest(student)]
        return [s for s in same if s not in held and marking_of(self.desk.entries, s, self.key) == Marking()]

    def take_waiting(self, marker: Marker, after: str | None = None) -> str | None:
        """Hold the next waiting answer that nobody holds. One like another marker's comes last."""
        place = self.students.index(after) + 1 if after else 0
        held = {self.answer_digest(s) for s in self.desk.holds.others(marker, self.key) if s in self._digests}
        waiting = set(self.waiting()) - {after}
        in_turn = [s for s in self.students[place:] + self.students[:place] if s in waiting]
        in_turn.sort(key=lambda student: self.answer_digest(student) in held)
        return self.desk.holds.take_first(marker, self.key, in_turn)

    def take_neighbour(self, marker: Marker, student: str, step: int) -> str | None:
        """Hold the nearest answer on that side that nobody holds."""
        in_turn = self.students[::step]
        return self.desk.holds.take_first(marker, self.key, in_turn[in_turn.index(student) + 1 :])

    def seen(self, student: str) -> str:
        """Changes whenever something that a mark rests on does. A save must bring it back unchanged."""
        marking = replace(marking_of(self.desk.entries, student, self.key), waits=False)
        answer = self.desk.digests(student).answers.get(self.key, "")
        return ".".join(digest(repr(part)) for part in (marking, (answer, self.grade(student).auto), self.items))

    def save(self, marker: Marker, student: str, seen: str, marking: Marking, with_identical: bool) -> Change:
        entries = self.desk.entries
        with changing(entries, marker.name) as (change, writer):
            self._require_unchanged(student, seen)
            check_marking(entries, student, self.key, marking)
            score, grade = marking.score(self.items, self.cell.points), self.grade(student)
            if score is None:  # A comment alone settles nothing. Clearing a mark lets the grader's count again.
                is_unsure = grade.auto is None or self.key in self._digests[student].doubtful
                marking = replace(marking, waits=grade.waits if grade.manual is None else is_unsure)
            others = self.identical(student, marker) if with_identical else []
            for each in (student, *others):
                enter(entries, change, writer, each, self.key, marking)
            mark = "no mark" if score is None else f"{figure(score)} of {figure(self.cell.points)}"
            comment = " and a comment" if marking.comment else ""
            more = f" and {len(others)} identical" if others else ""
            change.summary = f"{mark}{comment} for answer {self.students.index(student) + 1}{more} of {self.key}."
        return change

    def change_rubric(self, marker: Marker, seen: str, lines: list[tuple[int | None, str, float]]) -> Change:
        """Each line is an item's id (None if it is new), text and points."""
        with changing(self.desk.entries, marker.name) as (change, writer):
            if seen != digest(repr(self.items)):
                raise Conflict("The rubric was changed while you had it open.")
            old = {item.id: item for item in self.items}
            fresh = iter(range(max(old, default=0) + 1, max(old, default=0) + 1 + len(lines)))
            items = [
                replace(old.pop(number), text=text, points=points)
                if number in old
                else RubricItem(next(fresh), text, points, added=True)
                for number, text, points in lines
            ]
            check_items(items, self.cell.points)
            set_items(self.desk.entries, change, writer, self.key, items)
            change.summary = f"Changed the rubric of {self.key}. Marks that moved: {len(change.students)}."
        return change

    def comments(self) -> list[str]:
        """The paragraphs of the comments given so far. They keep their order while the desk runs, as keys pick them."""
        texts = [self.desk.entries.by_hand(student, self.key).comment for student in self.students]
        used = Counter(part.strip() for text in texts for part in text.split("\n\n") if part.strip())
        order = self.desk.comment_order.setdefault(self.key, {})
        order.update(dict.fromkeys(text for text, _ in used.most_common()))
        return [text for text in order if text in used]

    def marked_by(self, student: str) -> Change | None:
        """The change that made the marking what it is, unless that was done in the formgrader."""
        last = history.last_change(self.desk.entries, ValueKind.MARK, student, self.key)
        now = marking_of(self.desk.entries, student, self.key)
        return last[0] if last and (last[1].new["rest"], last[1].new["comment"]) == (now.rest, now.comment) else None

    def _require_unchanged(self, student: str, seen: str) -> None:
        new_marking, new_answer, new_rubric = (part not in seen.split(".") for part in self.seen(student).split("."))
        if new_marking:
            change = self.marked_by(student)
            who = change.who if change else "Someone in the formgrader"
            raise Conflict(f"{who} changed this mark while you had it open. It is shown now.")
        if new_answer:
            raise Conflict("This answer was graded again while you had it open, and has changed. It is shown now.")
        if new_rubric:
            raise Conflict("The rubric was changed while you had this answer open. It is shown now.")
