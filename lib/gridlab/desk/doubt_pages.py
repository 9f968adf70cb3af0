"""The queue of doubts, a case with its evidence, and the history."""

from urllib.parse import quote

from gridlab.desk import history
from gridlab.desk.doubts import Submission, all_cases, find_case
from gridlab.desk.handler import DeskHandler, as_points, at_the_desk
from gridlab.desk.regrading import grade_again
from gridlab.desk.settling import Ruling, settle
from gridlab.desk.undoing import needs_grading, undo
from gridlab.errors import GridlabError
from gridlab.store.update import store_penalties

_DOUBTS = ""  # The queue's name among the holds.
_CHANGES_SHOWN = 100


class _Deciding(DeskHandler):
    async def bring_up_to_date(self, grade: bool) -> str:
        """Gives what went wrong, or ''."""
        desk, trouble = self.desk, ""
        if grade:
            desk.release()
            trouble = await grade_again(desk.course, desk.name)
            desk.refresh()
        elif desk.entries.due:
            store_penalties(desk.course, desk.lab, desk.entries, desk.enrolment)
        return trouble


class QueuePage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        self.show("doubts.html", cases=all_cases(self.desk), held=self.desk.holds.others(self.marker, _DOUBTS))


class NextDoubt(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        cases, after = all_cases(self.desk), self.get_argument("after", "")
        place = next((place for place, case in enumerate(cases, 1) if case.id == after), 0)
        in_turn = [case.id for case in cases[place:] + cases[:place] if case.doubts and case.id != after]
        case = self.desk.holds.take_first(self.marker, _DOUBTS, in_turn)
        self.redirect(f"/desk/doubts/{case}" if case else "/desk/doubts")


class CasePage(_Deciding):
    @at_the_desk
    def get(self, case_id: str) -> None:
        case = find_case(self.desk, case_id)
        self.desk.holds.take_first(self.marker, _DOUBTS, [case.id])
        holder = self.desk.holds.others(self.marker, _DOUBTS).get(case.id)
        self.show("submission.html" if isinstance(case, Submission) else "stray.html", case=case, holder=holder)

    @at_the_desk
    async def post(self, case_id: str) -> None:
        score = as_points(self.text("score")) if self.text("action") == "mark" and self.text("score") else None
        seen, doubt, action, value = map(self.text, ("seen", "doubt", "action", "value"))
        ruling = Ruling(case_id, seen, doubt, action, value, score, " ".join(self.text("reason").split()))
        self.desk.refresh()
        sentence, student = settle(self.desk, self.marker.name, ruling)
        trouble = await self.bring_up_to_date(ruling.needs_grading)
        url = f"/desk/doubts/{self.desk.alias(student) if student in self.desk.owners else case_id}"
        await self.finish({"said": f"Saved. {sentence}", "warning": trouble, "url": url})


class Download(DeskHandler):
    @property
    def content_security_policy(self) -> str:
        """Only a PDF or a picture is shown, and a browser's PDF viewer does not start under a stricter policy."""
        return "script-src 'none'; frame-ancestors 'self'"

    @at_the_desk
    async def get(self, case_id: str, file_id: str) -> None:
        file = next((file for file in find_case(self.desk, case_id).files if file.id == file_id), None)
        if not file:
            raise GridlabError("The submission has no such file any more. Reload its page.")
        name = quote(file.name.rpartition("/")[2], safe="", errors="replace")
        self.set_header("Content-Type", file.media_type or "application/octet-stream")
        self.set_header(
            "Content-Disposition", f"{'inline' if file.media_type else 'attachment'}; filename*=UTF-8''{name}"
        )
        await self.finish(file.path.read_bytes())


class HistoryPage(_Deciding):
    @at_the_desk
    def get(self) -> None:
        entries, before, case = self.desk.entries, self.get_argument("before", "")[:12], self.get_argument("case", "")
        student = self.desk.student_of(case) if case else ""
        changes = history.changes(entries, int(before) if before.isdecimal() else None, student, _CHANGES_SHOWN)
        has_older = len(changes) == _CHANGES_SHOWN
        self.show("history.html", changes=changes, undone=history.undone(entries), has_older=has_older, case=case)

    @at_the_desk
    async def post(self) -> None:
        """Undo the change with this number, or else the marker's last."""
        desk, number = self.desk, self.text("change")
        desk.refresh()
        if number:
            change = history.find_change(desk.entries, int(as_points(number)))
        else:
            change = history.last_to_undo(desk.entries, self.marker.name)
        undo(desk, self.marker.name, change)
        trouble = await self.bring_up_to_date(needs_grading(change))
        url = "" if number else self._place_of(change.edits[0])
        await self.finish({"said": f"Undone: {change.summary}", "warning": trouble, "url": url})

    def _place_of(self, edit: history.Edit) -> str:
        if edit.kind == "mark":
            return f"/desk/questions/{list(self.desk.lab.tasks).index(edit.name) + 1}/{self.desk.alias(edit.student)}"
        return "" if edit.kind == "rubric" else "/desk/doubts"
