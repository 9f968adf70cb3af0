"""A grade sheet for an LMS when there is no export of its own to fill in."""

from collections.abc import Sequence

from gridlab.errors import GridlabError
from gridlab.lms.table import Table
from gridlab.reports.sheets.figures import LabFigures, figure
from gridlab.reports.sheets.lines import Line
from gridlab.reports.sheets.moodle import capped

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


def blank_sheet(to: str, labs: Sequence[LabFigures], lines: Sequence[Line], warnings: list[str]) -> Table:
    """Ids come from the download, or from a roster of another kind."""
    remedy = f"{_DOWNLOAD[to]}, and give that file as --roster."
    students = _importable(to, labs, lines, remedy, warnings)
    if to == "moodle":
        top = labs[0].top
        warnings.append(f"Marks are out of {figure(top)}, under English headings. To fit the assignment: {remedy}")
        rows = [
            [f"Participant {key}", name, capped(cell, top, name, warnings), "-"] for name, [key], [cell] in students
        ]
        return Table(["Identifier", "Full name", "Grade", "Last modified (grade)"], rows)
    headings = [new_heading(to, lab.column or lab.name, figure(lab.top), warnings) for lab in labs]
    if to == "canvas":
        maxima = ["Points Possible", "", "", "", "", *(figure(lab.top) for lab in labs)]
        rows = [[name, *keys, "", *cells] for name, keys, cells in students]
        return Table(["Student", *_KEYS[to], "Section", *headings], [maxima, *rows])
    if to == "blackboard":
        return Table(["Username", *headings], [[*keys, *cells] for _, keys, cells in students])
    used = [index for index in (0, 1) if any(keys[index] for _, keys, _ in students)] or [1]
    rows = [[*(keys[index] for index in used), *cells, "#"] for _, keys, cells in students]
    return Table([*(list(_KEYS[to])[index] for index in used), *headings, "End-of-Line Indicator"], rows)


def _importable(
    to: str, labs: Sequence[LabFigures], lines: Sequence[Line], remedy: str, warnings: list[str]
) -> list[tuple[str, list[str], list[str]]]:
    """The name, the ids and the marks of everyone who has a mark and an id that the LMS knows."""
    students, left_out, assumed = [], [], False
    for line in lines:
        cells = [lab.cell(line.marks[lab.name]) if lab.name in line.marks else "" for lab in labs]
        if not any(cells):
            continue
        ids = _ids(to, line)
        keys = [ids.get(kind, "") for kind in _KEYS[to].values()]
        if not any(keys) and line.senders[0].source == "plain" and to != "moodle":
            keys[-1], assumed = line.senders[0].lms_id or line.id, True
        if any(keys):
            students.append((line.name or line.id, keys, cells))
        else:
            who = f"{line.name} ({line.id})" if line.name else line.id
            marks = ", ".join(f"{cell} in {lab.name}" for lab, cell in zip(labs, cells) if cell)
            left_out.append(f"{who} has no id that {to.title()} knows. Enter by hand: {marks}.")
    if left_out and not students:
        raise GridlabError(f"The submissions carry no ids that {to.title()} can import. {remedy}")
    warnings += left_out
    if assumed:
        warnings.append(f"Student ids are taken to be {to.title()} usernames. If they are not: {remedy}")
    return students


def _ids(to: str, line: Line) -> dict[str, str]:
    """By kind. Another lab's worksheet has other participant numbers, so Moodle's come from the download alone."""
    ids = {kind: value for kind, value in line.person.ids.items() if kind != "moodle"} if line.person else {}
    for sender in line.senders:
        if sender.source in ("canvas", "moodle") and sender.lms_id.isdigit():
            if sender.source == to:
                return {to: sender.lms_id}
            ids[sender.source] = sender.lms_id
        elif sender.source == "blackboard":
            ids["username"] = sender.lms_id
    return ids


def new_heading(to: str, title: str, maximum: str, warnings: list[str]) -> str:
    """The heading of a column that no export has named, with a warning of what the LMS will make of it."""
    outcome = {
        "canvas": f'Canvas will offer "{title}" as a new assignment, or set the maximum of one with that title',
        "blackboard": f'Blackboard will add "{title}" as a text column worth 0 points, for you to edit',
        "brightspace": f'Brightspace will fill the item "{title}", or offer to create it',
    }[to]
    warnings.append(f"Marks are out of {maximum}. {outcome}.")
    return f"{title} Points Grade" if to == "brightspace" else title
