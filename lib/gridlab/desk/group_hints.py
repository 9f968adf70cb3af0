"""One hint for a group of answers. Where their results are telling, it becomes a known mistake of the lab."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import msgspec

from gridlab.authoring.class_mistakes import Answer, as_known_mistake
from gridlab.desk.desk import Desk
from gridlab.desk.groups import AnswerGroup, find_group
from gridlab.desk.history import Change, ChangedValue, Conflict, ValueKind, changing
from gridlab.desk.question import Question
from gridlab.errors import GridlabError
from gridlab.lab.desk_files import HINTS, ClassHint
from gridlab.render.text import counted
from gridlab.store.answer_groups import GroupId
from gridlab.store.decisions import to_grade
from gridlab.store.submissions import submitted_files
from labkit.checks.behaviour import short_digest
from labkit.runner.faults import exception_text

_MAX_HINT = 1000


async def save_hint(group: AnswerGroup, who: str, seen: str, text: str) -> Change:
    """An empty text takes the group's hint away."""
    desk, old = group.desk, group.hint
    if len(text) > _MAX_HINT:
        raise GridlabError(f"A hint may have {_MAX_HINT:,} characters at most. Shorten it.")
    if not text and not old:
        raise GridlabError("Write the hint first.")
    new = await _studied(group, text) if text else None
    desk.refresh()
    with changing(desk.entries, who) as (change, _):
        group = find_group(Question(desk, group.question.number), group.key)
        if seen != group.seen["hint"]:
            raise Conflict("Someone changed this hint while you had it open. Reload the page, which keeps yours.")
        if (old := group.hint) and old.group != group.key:  # It was written before the check's inputs changed.
            set_hint(desk, change, GroupId(old.task, old.group), None)
        set_hint(desk, change, group.id, new)
        answers = f"{counted(len(group.students), 'answer')} to {group.id.task}"
        reach = "for them alone" if new and new.only else "and a known mistake of the lab"
        change.summary = f"A hint for {answers}, {reach}." if new else f"No hint for {answers}."
    return change


def stored_hint(desk: Desk, group: GroupId) -> Any:
    """As one side of an edit."""
    in_source = next((hint for hint in HINTS.read(desk.folder) if (hint.task, hint.group) == group), None)
    return desk.entries.records.get("hint", "", group.name) or _as_stored(in_source)


def set_hint(desk: Desk, change: Change, group: GroupId, hint: ClassHint | None) -> None:
    """One that is for certain answers alone goes into the gradebook, and any other into the lab's source."""
    old, new = stored_hint(desk, group), _as_stored(hint)
    if old == new:
        return
    others = [other for other in HINTS.read(desk.folder) if (other.task, other.group) != group]
    desk.entries.records.put("hint", "", group.name, new if hint and hint.only else None)
    HINTS.write(desk.folder, [*others, hint] if hint and not hint.only else others)
    change.edits.append(ChangedValue(ValueKind.HINT, "", group.task, old, new))


async def _studied(group: AnswerGroup, text: str) -> ClassHint:
    """Some of the answers run again, in the sandbox of another process, while other markers go on."""
    desk, verdict = group.desk, group.example.verdict
    hint = ClassHint(*group.id, text, verdict.behaviour if verdict else "")
    only = tuple(sorted({short_digest(result.code) for result in group.results}))
    found: ClassHint | str = "A plain test stops at its first failure, which tells too little about the cause."
    if verdict and verdict.helper:
        found = f"They use a {verdict.helper} that is wrong or unwritten, so the cause may lie there."
    elif verdict:
        files = {student: submitted_files(desk.course, desk.name, student) for student in group.different}
        answers = [Answer(*to_grade(desk.entries.records, student, own)) for student, own in files.items()]
        desk.release()
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            settings = desk.course.settings
            practice, needs_protection = settings.lab(desk.name).practice, not settings.accepts_risk
            work = pool.submit(as_known_mistake, desk.lab, hint, answers, practice, needs_protection)
            found = await asyncio.wrap_future(work)
        except Exception as error:  # These students get the hint all the same.
            found = f"The answers could not be run again ({exception_text(error)}). Save the hint once more."
        finally:
            await asyncio.to_thread(pool.shutdown)
    return msgspec.structs.replace(hint, only=only, why=found) if isinstance(found, str) else found


def _as_stored(hint: ClassHint | None) -> Any:
    return msgspec.json.decode(msgspec.json.encode(hint))
