"""The queue of doubts, and a case with its evidence."""

from urllib.parse import quote

from gridlab.desk.doubts import all_cases, find_case
from gridlab.desk.handler import DeskHandler, as_points, at_the_desk
from gridlab.desk.settling import DecisionForm, settle
from gridlab.errors import GridlabError
from gridlab.intake.corrections import HasWork
from gridlab.store.decisions import task_in

_DOUBTS = ""  # The queue's name among the holds.


class QueuePage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        self.show("doubts.html", cases=all_cases(self.desk), held=self.desk.holds.others(self.marker, _DOUBTS))


class NextDoubt(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        cases, after = all_cases(self.desk), self.get_argument("after", "")
        place = next((place for place, case in enumerate(cases, 1) if case.id == after), 0)
        in_turn = [case for case in cases[place:] + cases[:place] if case.doubts and case.id != after]
        held = self.desk.holds.others(self.marker, _DOUBTS)
        self.redirect(next((case.url for case in in_turn if case.id not in held), "/desk/doubts"))


class CasePage(DeskHandler):
    @at_the_desk
    def get(self, case_id: str) -> None:
        case = find_case(self.desk, case_id)
        self.desk.holds.take_first(self.marker, _DOUBTS, [case.id])
        self.show("case.html", case=case, task_in=task_in)

    @at_the_desk
    async def post(self, case_id: str) -> None:
        score = as_points(self.text("score")) if self.text("score") else None
        seen, doubt, action, value = map(self.text, ("seen", "doubt", "action", "value"))
        reason = " ".join(self.text("reason").split())
        form = DecisionForm(case_id, seen, doubt, action, value, score, reason, self.field("replace", bool))
        self.desk.refresh()
        try:
            change = settle(self.desk, self.marker.name, form)
        except HasWork as question:
            self.set_status(409)
            await self.reply({"question": str(question)})
            return
        trouble, student = await self.grade_after(change), change.edits[-1].student
        url = f"/desk/doubts/{self.desk.alias(student) if student in self.desk.owners else case_id}"
        await self.reply(self.receipt(change) | {"warning": trouble, "url": url})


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
        await self.reply(file.path.read_bytes())
