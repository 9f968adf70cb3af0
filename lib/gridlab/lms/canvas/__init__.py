"""Canvas's downloads, sheets and feedback files. api.py has its REST API."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import tzinfo

from gridlab.lms.base import (
    NUMBER,
    Column,
    DownloadName,
    Expected,
    ItemT,
    Lms,
    Named,
    Roles,
    Sender,
    SentItems,
    headed,
    plain,
    without_underscores,
)
from gridlab.lms.spelling import GROUP_WORDS, squashed, squashed_forms, words
from gridlab.lms.table import CsvTable

_ASSIGNMENT = re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL)

_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})_(?P<number>\d{1,20})_(?P<file>.+)")
_TYPED = re.compile(r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?P<file>(?:text|link)\.html)")
_TWO_NUMBERS = re.compile(r"(?=_([1-9]\d{0,19})_([1-9]\d{0,19})_(.+))")
_DATE = re.compile(r"_20\d\d_\d\d?_")
_COPY = r"-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_SUBJECTS = "cs|cse|csc|csci|cosc|comp|compsci|cis|ece|eng|engr|math|maths|stat|stats|phys|chem|data|info|lab|hw|week"


class Canvas(Lms):
    name = "canvas"
    how_to_export = "In Canvas, export the gradebook from Grades"
    how_to_import = 'In Canvas, open Grades, choose "Import" and give it this file. Read the preview, then save.'
    how_to_return_pages = (
        'In Canvas, open the assignment and give the zip, as it is, to "Re-Upload Submissions". '
        "Each page becomes a comment on that submission, and opens as a notebook."
    )
    about_a_new_column = 'Canvas will offer "{title}" as a new assignment, or set the maximum of one with that title.'
    about_anonymous_work = (
        "This is an anonymous Canvas download, which does not say whose each submission is. You can grade it, mark it "
        "and send the pages back, but no sheet can carry its marks. For that, post the assignment's grades in Canvas, "
        "which lifts the anonymity, download the submissions again and take them in. The marks then go to their "
        "students."
    )
    about_hidden_groups = (
        "This looks like a Canvas group assignment: see {example}. Canvas's download has each group once, under one "
        "member's id, so the others show as missing and get no mark here. List each group's members in gridlab.toml "
        'under [labs.{lab}], as in groups = [["s001", "s002"]], and grade again.'
    )
    ids = {"ID": "canvas", "SIS User ID": "number", "SIS Login ID": "username"}
    headings = ("Student", "LastName", "FirstName", *ids, "Integration ID", "Root Account", "Section")
    id_kind = "canvas"
    has_plain_names = ids_are_numbers = True
    ids_have_case = True  # The anonymous ones.

    def read_name(self, name: str) -> list[DownloadName]:
        if found := _ANONYMOUS.fullmatch(name):
            return [DownloadName(found["id"], "", found["file"], number=int(found["number"]), late=bool(found["late"]))]
        date, names = _DATE.search(name), []
        for pair in _TWO_NUMBERS.finditer(name):
            reading = DownloadName(pair[1], name[: pair.start()], pair[3], number=int(pair[2]))
            if reading.name.endswith(("_LATE", "_late")):
                return [replace(reading, name=reading.name[:-5], late=True)]
            if not date or pair.start() + len(pair[1]) + 1 < date.start():
                names.append(reading)
        if not names and (found := _TYPED.fullmatch(name)):
            return [DownloadName(found["id"], found["name"], found["file"], late=bool(found["late"]))]
        return sorted(names, key=lambda one: len(one.id) == 1)  # That is rather the end of a name, as in student_2.

    def wrote(self, named: Named[ItemT], others: int, expected: Expected) -> bool:
        with_work = [(item, name) for item, name in named if item.has_work]
        if (others and not with_work) or len(named) < others:
            return False
        named, students = with_work or named, expected.students
        names = [name for _, name in named]
        if any(name.late or self.is_anonymous(name.id) for name in names):
            return True
        known = {name.id for name in names if students.knows_from(self.name, name)}
        known_otherwise = sum(students.knows(item.stem) or students.knows(str(name.number)) for item, name in named)
        if known_otherwise > len(known) and 2 * known_otherwise >= len(named):
            return False
        return _could_have_written(names, bool(known), bool(others))

    def hand_ins(self, attempts: list[Named[ItemT]], expected: Expected, zone: tzinfo) -> list[SentItems[ItemT]]:
        """It gives no times, but its ids for files grow."""
        found = []
        for named in [version for own in attempts for version in _versions(self, own, expected.notebooks)]:
            _, main = max(named, key=lambda pair: (pair[0].is_notebook, pair[0].has_work, pair[1].number))
            sender = Sender(main.name, self.name, main.id, file_id=str(main.number or ""), file_name=main.file)
            number, late = max(name.number for _, name in named), any(name.late for _, name in named)
            found.append(SentItems(sender, named, number=number, late=late))
        return found

    def own_names(self, files: Sequence[str], code: Callable[[], str], notebooks: Collection[str]) -> dict[str, str]:
        """A notebook keeps the name that it has.

        A name such as data-1.txt may be the student's own, so it is changed only where the code shows the need.
        """
        text, first_name = code(), self.first_name

        def is_named(name: str) -> bool:
            return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))

        is_second_upload = any(
            ".ipynb" in file and file not in notebooks and first_name(file) != file for file in files
        )
        firsts = [first_name(file) for file in files]
        names: dict[str, str] = {}
        for file in sorted(files, key=len):  # The shorter first, which frees its name for a-1-1.txt.
            first, (stem, dot, ending) = first_name(file), first_name(file).rpartition(".")
            is_built = is_second_upload and bool(dot) and f".{ending}" in text  # As in f"{name}.txt".
            is_needed = ending == "py" or is_named(first) or (ending == "zip" and is_named(stem)) or is_built
            is_own = is_named(file) and file not in firsts
            is_free = first not in names.values() and firsts.count(first) == 1
            names[file] = first if is_needed and is_free and not is_own and ".ipynb" not in file else file
        return names

    def first_name(self, file: str) -> str:
        """Canvas calls a second my.data.txt my-1.data.txt, or in older versions my.data-1.txt."""
        first = re.sub(rf"^([^.]+){_COPY}(?=\.|$)", r"\1", file)
        return first if first != file else re.sub(rf"(?<=.){_COPY}(?=\.[^.]+$)", "", file)

    def is_anonymous(self, student: str) -> bool:
        return bool(re.fullmatch(r"anon_[A-Za-z0-9]{5}", student))

    def hides_a_group(self, sender: Sender, on_roster: str) -> bool:
        """Canvas names a group's file after the group."""
        if not (sender.file_id and sender.name):
            return False
        if on_roster:
            return not any(squashed(sender.name) in form for form in squashed_forms(on_roster))
        return any(word in sender.name for word in GROUP_WORDS)

    def roles_in(self, export: CsvTable, roles: Roles) -> Roles | None:
        headings = list(map(squashed, export.header))
        if not ({"id", "section"} <= set(headings) and {"student", "sisloginid"} & set(headings)):
            return None
        others = {role: index for role, index in roles.items() if role not in ("number", "other")}
        sis = {"number": headings.index("sisuserid")} if "sisuserid" in headings else {}
        return others | sis | {"canvas": headings.index("id")}

    def columns(self, export: CsvTable, roles: Roles) -> list[Column]:
        maxima, columns = _row_of_maxima(export), []
        for index, found in headed(export, _ASSIGNMENT):
            maximum = plain(maxima[index]) if maxima else ""
            # Canvas gives two decimals, so three digits are a spreadsheet's thousands.
            point = "." if export.delimiter == "," and "." not in maximum else ""
            columns.append(Column(index, export.header[index], found["title"], maximum, point))
        return columns

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> CsvTable:
        return CsvTable(["Student", *self.ids, "Section"], [[name, *ids, ""] for name, ids in students])

    def sheet(self, identities: CsvTable, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> CsvTable:
        sheet = super().sheet(identities, columns, marks)
        # This row sets each maximum, so an assignment that is there already goes without it.
        if all(column.index is None for column in columns):
            gap = [""] * (len(identities.header) - 1)
            sheet.rows.insert(0, ["Points Possible", *gap, *(column.maximum for column in columns)])
        return replace(sheet, delimiter=";" if identities.delimiter == ";" else ",")

    def upload_name(self, recipient: Sender, stem: str) -> str:
        """Canvas gives a page the name of the student's own file, so it must open as a file of that kind."""
        sent = recipient.file_name.lower()
        if sent.endswith(".zip"):
            page = f"{stem}.zip"
        elif not sent or ".ipynb" in sent or sent.endswith(".json"):
            page = f"{stem}.ipynb"
        else:
            return ""
        if not recipient.file_id:
            return ""
        if self.is_anonymous(recipient.lms_id):
            return f"{recipient.lms_id}_{recipient.file_id}_{page}"
        name = without_underscores(recipient.name).replace(" ", "").lower()
        name = f"student{name}" if name in ("", "anon") or name.isdigit() else name
        return f"{name}_{recipient.lms_id}_{recipient.file_id}_{page}"


def _versions(canvas: Canvas, named: Named[ItemT], notebooks: Collection[str]) -> list[Named[ItemT]]:
    """Where a download has two uploads of one notebook, the earlier is an attempt of its own."""
    known = {*notebooks, *(name.file for _, name in named)}
    seen, latest, earlier = set(), [], []
    for item, name in sorted(named, key=lambda pair: -pair[1].number):
        first = canvas.first_name(name.file)
        first = first if first in known and name.file not in notebooks else name.file
        if item.has_work and first in seen:
            earlier.append([(item, name)])
        else:
            latest.append((item, name))
        seen.add(first)
    return [latest, *earlier]


def _could_have_written(names: Collection[DownloadName], any_is_known: bool, beside_others: bool) -> bool:
    """Whether names that have the form of Canvas's are likely to be its own. `beside_others` that do not have it."""
    if not any_is_known and all(map(_starts_with_course_code, names)):
        return False
    # Canvas writes one word in lower case. Names that were retyped as StudentA pass only if every file has one.
    if all(n.name.isupper() or " " in n.name or (beside_others and n.name != n.name.lower()) for n in names):
        return False
    users, named_users = {name.id for name in names}, {(name.id, name.name) for name in names}
    return 2 * len(users) > len(named_users)  # No user has two names.


def _starts_with_course_code(name: DownloadName) -> bool:
    """As cs_101_20301234_lab.ipynb does. A Canvas with that many files has few users with so low a number."""
    is_short = len(name.name) <= 4 and len(name.id) <= 3 and name.number >= 10**6
    return is_short or bool(re.fullmatch(_SUBJECTS, name.name))


def _row_of_maxima(export: CsvTable) -> list[str] | None:
    """In another language, it is an early row that has numbers and no id."""
    named = [row for row in export.rows if ["points", "possible"] in map(words, row)]
    early = [row for row in export.rows[:2] if not any(map(str.strip, row[1:4]))]
    return next(iter(named + [row for row in early if any(map(NUMBER.fullmatch, row[4:]))]), None)
