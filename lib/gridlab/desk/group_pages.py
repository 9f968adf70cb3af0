"""The pages about a task's groups of wrong answers, and what they send."""

from gridlab.desk import group_changes
from gridlab.desk.doubts import GroupCase, all_cases
from gridlab.desk.group_hints import save_hint
from gridlab.desk.groups import find_group, groups_of
from gridlab.desk.handler import DeskHandler, as_points, at_the_desk
from gridlab.desk.question import Question
from gridlab.errors import GridlabError
from gridlab.lab.desk_files import WITHDRAWN


class _GroupHandler(DeskHandler):
    def doubts(self) -> dict[str, GroupCase]:
        """By the address of their group."""
        return {case.url: case for case in all_cases(self.desk) if isinstance(case, GroupCase) and case.doubts}


class GroupsPage(_GroupHandler):
    @at_the_desk
    def get(self, number: str) -> None:
        question = Question(self.desk, int(number))
        withdrawn = WITHDRAWN.of(self.desk.lab, question.key)
        self.show(
            "groups.html", question=question, groups=groups_of(question), doubts=self.doubts(), withdrawn=withdrawn
        )


class GroupPage(_GroupHandler):
    @at_the_desk
    def get(self, number: str, key: str) -> None:
        groups = groups_of(question := Question(self.desk, int(number)))
        if not (group := next((group for group in groups if group.key == key), None)):
            return self.redirect(f"/desk/questions/{number}/groups")
        return self.show("group.html", question=question, groups=groups, group=group, case=self.doubts().get(group.url))

    @at_the_desk
    async def post(self, number: str, key: str) -> None:
        self.desk.refresh()
        group, who = find_group(Question(self.desk, int(number)), key), self.marker.name
        match self.text("action"):
            case "hint":
                change = await save_hint(group, who, self.text("seen"), self.text("hint"))
            case "mark" | "replace" as action:
                if not self.text("score"):
                    raise GridlabError("Give the mark as a number.")
                score = as_points(self.text("score"))
                change = group_changes.give_mark(group, who, self.text("seen"), score, action == "replace")
            case "withdraw":
                change = group_changes.withdraw(group, who, list(map(str, self.field("ticked", list))))
            case "accept":
                change = group_changes.let_stand(group, who)
            case _:
                raise GridlabError("That is not something to do with a group. Reload the page.")
        trouble = await self.grade_after(change)
        await self.reply(self.receipt(change) | {"warning": trouble})
