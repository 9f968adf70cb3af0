"""A grade sheet for an LMS when there is no export of its own to fill in."""

from collections.abc import Mapping

from gridlab.errors import GridlabError
from gridlab.intake.match import label, match
from gridlab.intake.roster import Roster
from gridlab.intake.senders import Sender
from gridlab.intake.table import Table

# The headings by which each LMS knows a student, and the kinds of id that go under them.
_KEYS = {
    "canvas": {"ID": "canvas", "SIS User ID": "number", "SIS Login ID": "username"},
    "moodle": {"Identifier": "moodle"},
    "blackboard": {"Username": "username"},
    "brightspace": {"OrgDefinedId": "number", "Username": "username"},
}
_DOWNLOAD = {
    "canvas": "In Canvas, export the gradebook from Grades",
    "moodle": "In Moodle, download this assignment's offline grading worksheet",
    "blackboard": "In Blackboard, download the Grade Centre from Work Offline",
    "brightspace": "In Brightspace, export from Grades with usernames, last names and first names",
}


def blank_sheet(
    to: str,
    cells: Mapping[str, str],
    title: str,
    maximum: str,
    roster: Roster | None,
    senders: Mapping[str, Sender],
    warnings: list[str],
) -> Table:
    """`cells` holds each student's mark. Ids come from the download, or from a roster of another kind."""
    remedy = f"{_DOWNLOAD[to]}, and give that file as --roster."
    places = match(roster, senders, cells).sure if roster else {}
    entries, left_out, assumed = [], [], False
    for student, cell in cells.items():
        sender = senders.get(student, Sender())
        person = roster.people[places[student]] if roster and student in places else None
        ids = {kind: value for kind, value in person.ids.items() if kind != "moodle"} if person else {}
        if sender.source in ("canvas", "moodle") and sender.lms_id.isdigit():
            ids = (ids if sender.source != to else {}) | {sender.source: sender.lms_id}
        elif sender.source == "blackboard":
            ids["username"] = sender.lms_id
        keys = [ids.get(kind, "") for kind in _KEYS[to].values()]
        if not any(keys) and sender.source == "plain" and to != "moodle":
            keys[-1], assumed = sender.lms_id or student, True
        if any(keys):
            entries.append(((person.name if person else "") or sender.name or student, keys, cell))
        else:
            left_out.append(f"{label(student, senders)} has no id that {to.title()} knows. Enter {cell} by hand.")
    if left_out and not entries:
        raise GridlabError(f"The submissions carry no ids that {to.title()} can import. {remedy}")
    warnings += left_out
    if assumed:
        warnings.append(f"Student ids are taken to be {to.title()} usernames. If they are not: {remedy}")
    if to == "moodle":
        warnings.append(f"Marks are out of {maximum}, under English headings. To fit the assignment: {remedy}")
        rows = [[f"Participant {keys[0]}", name, cell, "-"] for name, keys, cell in entries]
        return Table(["Identifier", "Full name", "Grade", "Last modified (grade)"], rows)
    heading = new_heading(to, title, maximum, warnings)
    if to == "canvas":
        rows = [
            ["Points Possible", "", "", "", "", maximum],
            *([name, *keys, "", cell] for name, keys, cell in entries),
        ]
        return Table(["Student", *_KEYS[to], "Section", heading], rows)
    if to == "blackboard":
        return Table(["Username", heading], [[*keys, cell] for _, keys, cell in entries])
    used = [index for index in (0, 1) if any(keys[index] for _, keys, _ in entries)] or [1]
    rows = [[*(keys[index] for index in used), cell, "#"] for _, keys, cell in entries]
    return Table([*(list(_KEYS[to])[index] for index in used), heading, "End-of-Line Indicator"], rows)


def new_heading(to: str, title: str, maximum: str, warnings: list[str]) -> str:
    """The heading of a column that no export has named, with a warning of what the LMS will make of it."""
    outcome = {
        "canvas": f'Canvas will offer "{title}" as a new assignment, or set the maximum of one with that title',
        "blackboard": f'Blackboard will add "{title}" as a text column worth 0 points, for you to edit',
        "brightspace": f'Brightspace will fill the item "{title}", or offer to create it',
    }[to]
    warnings.append(f"Marks are out of {maximum}. {outcome}.")
    return f"{title} Points Grade" if to == "brightspace" else title
