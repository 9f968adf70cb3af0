"""Sheets that an LMS imports. They hold who each student is and the labs' marks, and nothing else.

An export goes stale, and an LMS may post a blank cell over a mark. So no cell of a lab's column is ever left blank.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC

from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS
from gridlab.lms.base import Column, Lms
from gridlab.lms.roster import Roster
from gridlab.lms.spelling import words
from gridlab.lms.table import CsvTable, number
from gridlab.render.text import figure
from gridlab.reports.sheets.figures import Figures, LabFigures, SheetLine, lines_of
from gridlab.store.identity import label, match


@dataclass(frozen=True)
class Entered:
    """One lab's marks, by the student's row among the identities."""

    lab: str
    column: Column
    cells: dict[int, str]
    out_of: float


def into_export(
    lms: Lms, roster: Roster, labs: Sequence[LabFigures], bounds: Sequence[float], warnings: list[str]
) -> tuple[CsvTable, list[Entered]]:
    """The identities in the LMS's own export, and the marks for its columns. `bounds` divide up a scale."""
    columns = lms.columns(roster.table, roster.columns)
    entered: list[Entered] = []
    for lab in labs:
        column = _find_column(roster, columns, lab, warnings) if lms.takes_several_labs else columns[0]
        column = column or _new_column(lms, lab, warnings)
        if other := next((each.lab for each in entered if each.column.heading == column.heading), None):
            raise GridlabError(
                f'{other} and {lab.name} would both go into "{column.title}". Give --column for each lab, in order.'
            )
        _check_scale(roster, column.scale, bounds)
        top = lab.top if column.scale else _top(roster, column, lab, warnings)
        entered.append(Entered(lab.name, column, _cells(lms, roster, column, lab, top, bounds, warnings), top))
    return roster.table.cut_to(lms.identities(roster.table, roster.columns)), entered


def without_export(
    lms: Lms, roster: Roster | None, labs: Sequence[LabFigures], warnings: list[str]
) -> tuple[CsvTable, list[Entered]]:
    """Ids come from the download, or from a roster of another kind."""
    lines = _importable(lms, labs, lines_of(labs, roster, warnings), warnings)
    entered = []
    for lab in labs:
        column, cells = _new_column(lms, lab, warnings), {}
        for row, (line, _) in enumerate(lines):
            if cell := line.cell(lab):
                cells[row] = _as_number(lms, column, cell, line.name or line.id, warnings)
        entered.append(Entered(lab.name, column, cells, lab.top))
    return lms.bare_identities([(line.name or line.id, ids) for line, ids in lines]), entered


def sheets_of(lms: Lms, identities: CsvTable, entered: Sequence[Entered]) -> tuple[CsvTable, dict[str, CsvTable]]:
    """The sheet of those who have a mark in every lab that has any, and by lab a sheet of that lab's other marks."""

    def sheet(labs: Sequence[Entered], rows: set[int]) -> CsvTable:
        who = replace(identities, rows=[identities.rows[row] for row in sorted(rows)])
        return lms.sheet(who, [lab.column for lab in labs], [[lab.cells[row] for lab in labs] for row in sorted(rows)])

    entered = [lab for lab in entered if lab.cells] or entered
    whole = set(entered[0].cells).intersection(*(lab.cells for lab in entered))
    return sheet(entered, whole), {lab.lab: sheet([lab], rest) for lab in entered if (rest := set(lab.cells) - whole)}


def _find_column(roster: Roster, columns: list[Column], lab: LabFigures, warnings: list[str]) -> Column | None:
    """The column asked for, else the one named like the lab. None if the export has no columns of marks."""
    if not columns:
        return None
    if wanted := lab.column:
        found = [c for c in columns if wanted.strip() in (c.heading.strip(), c.title)]
        found = found or [c for c in columns if _words(c.title) == _words(wanted)]
    else:
        found, is_sure = _named_like(lab, columns)
        if len(columns) == 1 and not found and _is_unclaimed(columns[0], roster, lab.name):
            found = columns
        if len(found) == 1 and not is_sure:
            warnings.append(f'{lab.name} goes into the column "{found[0].title}". If that is wrong, give --column.')
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f'"{column.heading}"' for column in found or columns)
    raise GridlabError(
        f'{roster.path} has {"more than one" if found else "no"} column for "{lab.column or lab.name}". '
        f"Give --column with one of {choices}; or add the lab in the LMS and export again."
    )


def _new_column(lms: Lms, lab: LabFigures, warnings: list[str]) -> Column:
    column = lms.new_column(lab.column or lab.name, figure(lab.top))
    warnings.append(f"Marks are out of {column.maximum}. {lms.about_a_new_column.format(title=column.title)}")
    return column


def _check_scale(roster: Roster, labels: Sequence[str], bounds: Sequence[float]) -> None:
    """Where one label ends and the next begins is for a person to say."""
    if bounds and not labels:
        raise GridlabError(f"--scale is for a worksheet that has a Scale column, and {roster.path} has none.")
    if labels and (len(bounds) != len(labels) - 1 or list(bounds) != sorted(set(bounds)) or not bounds):
        example = ",".join(str(100 * step // len(labels)) for step in range(1, len(labels)))
        raise GridlabError(
            f"{roster.path}: the assignment is marked on the scale {', '.join(labels)}, so numbers would be skipped. "
            f"Give the lowest per cent for each label after the first, as in --scale {example}; "
            "or set the assignment's grade type to Point, and download the worksheet again."
        )


def _top(roster: Roster, column: Column, lab: LabFigures, warnings: list[str]) -> float:
    """What the marks in the column are out of."""
    if column.maximum and column.top is None and not lab.out_of:
        unclear = f'the maximum of "{column.title}" is {column.maximum!r}, which is not a number that is clear'
        raise GridlabError(f"{roster.path}: {unclear}. Give --out-of.")
    if not column.top and not lab.out_of:
        warnings.append(f'"{column.title}" has no maximum in the export, so marks are not scaled. --out-of sets one.')
    elif column.top and lab.out_of and column.top != lab.out_of:
        warnings.append(
            f'Marks are out of {figure(lab.out_of)}, as asked, but "{column.title}" is out of {figure(column.top)}.'
        )
    return lab.out_of or column.top or lab.maximum


def _cells(
    lms: Lms, roster: Roster, column: Column, lab: LabFigures, top: float, bounds: Sequence[float], warnings: list[str]
) -> dict[int, str]:
    cells, changed = {}, 0
    for student, place in _matched(lms, roster, lab, top, warnings):
        person = roster.people[place]
        rows = [roster.table.rows[index] for index in person.rows]
        if column.scale:
            percent = round(100 * (student.score or 0) / (lab.maximum or 1), 6)
            cell = column.scale[sum(percent >= bound for bound in bounds)]
        else:
            cell = _as_number(lms, column, lab.cell(student, top), str(person), warnings)
        warnings += [f"{person}: {doubt}" for doubt in lms.status_flags(person.status, UTC)]
        if objection := max(lms.objection(roster.table, roster.columns, row, column) for row in rows):
            warnings.append(f"{person} {objection}, so the mark of {cell} is left out.")
            continue
        changed += column.index is not None and _holds_another(rows[0][column.index].strip(), cell)
        cells[person.rows[0]] = cell
    if changed:
        warnings.append(f'The sheet changes {changed} of the marks that "{column.title}" already holds.')
    return cells


def _matched(lms: Lms, roster: Roster, lab: LabFigures, top: float, warnings: list[str]) -> list[tuple[Figures, int]]:
    """Each mark, with the student's place in the roster."""
    found = match(roster, lab.senders, [student.id for student in lab.students])
    if lab.students and not found.sure and not found.doubtful:
        example = lab.students[0].id
        raise GridlabError(f"No one in {roster.path} matches a submission, such as {example}. {lms.if_no_one_matches}")
    marked = [student for student in lab.students if student.score is not None]
    for student in [student for student in marked if student.id not in found.sure]:
        who = " or ".join(str(roster.people[place]) for place in found.doubtful.get(student.id, []))
        why = f"is not the only match for {who}" if who else f"is not in {roster.path.name}"
        score = f"{lab.cell(student, top)} of {figure(top)} in {lab.name}"
        warnings.append(f"{label(student.id, lab.senders)} {why}. Enter the mark by hand: {score}.")
    places = [(student, found.sure[student.id]) for student in marked if student.id in found.sure]
    return [(student, place) for student, place in places if not lab.is_dropped(roster.people[place])]


def _as_number(lms: Lms, column: Column, cell: str, who: str, warnings: list[str]) -> str:
    if column.top and float(cell) > column.top:
        earned, (cell, note) = cell, lms.above_maximum(cell, figure(column.top))
        if note:
            warnings.append(f"{who} earned {earned}, but {note}.")
    return cell.replace(".", ",") if column.decimal_mark == "," else cell


def _holds_another(old: str, new: str) -> bool:
    if number(new) is None:  # A scale's label.
        return bool(re.search(r"\w", old)) and old != new
    return number(old) not in (None, number(new))


def _importable(
    lms: Lms, labs: Sequence[LabFigures], lines: Sequence[SheetLine], warnings: list[str]
) -> list[tuple[SheetLine, list[str]]]:
    """Everyone who has a mark and an id that the LMS knows, with their cells under its headings for ids."""
    remedy = f"{lms.how_to_export}, and give that file as --roster."
    students, left_out, assumed = [], [], False
    for line in lines:
        marks = ", ".join(f"{line.cell(lab)} in {lab.name}" for lab in labs if line.cell(lab))
        if not marks:
            continue
        known = _ids(lms, line)
        if not known.keys() & lms.ids.values() and line.senders[0].source == "plain" and "username" in lms.ids.values():
            known["username"], assumed = line.senders[0].lms_id or line.id, True
        if any(ids := [known.get(kind, "") for kind in lms.ids.values()]):
            students.append((line, ids))
        else:
            who = f"{line.name} ({line.id})" if line.name else line.id
            left_out.append(f"{who} has no id that {lms.title} knows. Enter by hand: {marks}.")
    if left_out and not students:
        raise GridlabError(f"The submissions carry no ids that {lms.title} can import. {remedy}")
    warnings += left_out
    if assumed:
        warnings.append(f"Student ids are taken to be {lms.title} usernames. If they are not: {remedy}")
    return students


def _ids(lms: Lms, line: SheetLine) -> dict[str, str]:
    """By kind. Ids that belong to one lab come from its download alone, since the roster may be another lab's."""
    per_lab = {system.id_kind for system in SYSTEMS.values() if system.ids_are_per_lab}
    ids = {kind: value for kind, value in line.person.ids.items() if kind not in per_lab} if line.person else {}
    for sender in line.senders:
        if sender.source == lms.name and lms.name in lms.ids.values() and sender.lms_id.isdigit():
            return {lms.name: sender.lms_id}
        if sender.source in SYSTEMS and SYSTEMS[sender.source].id_kind == "username":
            ids["username"] = sender.lms_id
    return ids


def _named_like(lab: LabFigures, columns: list[Column]) -> tuple[list[Column], bool]:
    """The columns that fit best, and whether the fit is beyond doubt.

    lab3_review, titled "Lab 3: Python review", has the number "lab 3" and the topics "review" and "python review".
    """
    names = [_words(lab.name), _words(lab.title)]
    titles = {column: _words(column.title) for column in columns}
    if exact := [column for column in columns if titles[column] in names]:
        return exact, True
    cuts = [next((place + 1 for place, word in enumerate(name) if word.isdigit()), 0) for name in names]
    numbers = [name[:cut] for name, cut in zip(names, cuts) if cut]
    topics = [name[cut:] for name, cut in zip(names, cuts) if name[cut:]]

    def has(column: Column, phrases: list[list[str]]) -> bool:
        return any(f" {' '.join(phrase)} " in f" {' '.join(titles[column])} " for phrase in phrases)

    def says_no_more(column: Column) -> bool:
        return set(titles[column]) <= {*names[0], *names[1]}

    numbered = [column for column in columns if has(column, numbers)]
    topical = [c for c in columns if has(c, topics) and c not in numbered and not _has_other_number(titles[c], numbers)]
    both = [column for column in numbered if has(column, topics)]
    if close := [column for column in both if says_no_more(column)]:
        return close, True
    close = [column for column in numbered + topical if says_no_more(column)]
    if close and close[0] in numbered:  # Such as "Lab 3". Another that fits as well leaves it open.
        return close + both, True
    return both or numbered + (close or topical), False


def _has_other_number(title: list[str], numbers: list[list[str]]) -> bool:
    """As "Lab 4 review" has for lab 3."""
    kinds = {phrase[-2] for phrase in numbers if len(phrase) > 1}
    own = {phrase[-1] for phrase in numbers}
    return any(word in kinds and after.isdigit() and after not in own for word, after in zip(title, title[1:]))


def _is_unclaimed(column: Column, roster: Roster, lab: str) -> bool:
    """It holds no marks, and no number in its title points to other work."""
    rows = [roster.table.rows[person.rows[0]] for person in roster.people]
    marks = [number(row[column.index]) for row in rows if column.index is not None]
    return all(mark is None for mark in marks) and set(filter(str.isdigit, _words(column.title))) <= set(_words(lab))


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in words(text)]
