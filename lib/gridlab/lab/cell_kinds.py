"""Work out a cell's kind, id and points from what it holds. A cell that has nbgrader's metadata keeps it.

an answer         has solution markers, and is named after what its test checks
a test            has a Check, or asserts and a line `# 2 points`; it is named `<answer>_checks`
a person's task   has solution markers and a line `# marked by a person: name, 2 points`
given code        defines or imports something, and is read-only
a demonstration   only shows what answers do, and no grader runs it
"""

import ast
import copy
import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

import nbformat

from gridlab.render.text import in_full
from labkit.source import (
    bindings,
    called,
    checks_in,
    definitions,
    essence,
    global_names,
    imported,
    parse,
    run_names,
    words,
    written_file,
)

_POINTS = r"(?P<points>\d+(?:\.\d+)?) *(?:points?|pts?|marks?)\.?[ \t]*$"
_NAME = r"(?P<name>[\w-]+), *"
_POINTS_LINE = re.compile(rf"^#+ *(?:{_NAME})?{_POINTS}", re.MULTILINE | re.IGNORECASE)
_PERSON = re.compile(r"^[# \t]*marked by a person\b.*", re.MULTILINE | re.IGNORECASE)
_PERSON_LINE = re.compile(rf"^[# \t]*marked by a person: *{_NAME}{_POINTS}\n?", re.MULTILINE | re.IGNORECASE)
_PERSON_FORM = '"# marked by a person: NAME, 2 points"'
_SHOWS = {"progress", "pictures", "explore", "where_to_look"}
_SKIPPED = "skip-execution"


@dataclass(frozen=True)
class Markers:
    """The course's own spelling of them."""

    begin_solution: str
    end_solution: str
    begin_hidden: str


@dataclass(eq=False)
class _Cell:
    """`number` counts the cells as the author sees them. `tests` are those that mark this answer."""

    node: Any
    number: int
    is_by_hand: bool
    is_answer: bool = False
    tests: list["_Cell"] = field(default_factory=list)

    @property
    def source(self) -> str:
        return str(self.node.source)

    @property
    def is_code(self) -> bool:
        return bool(self.node.cell_type == "code")

    @property
    def marks(self) -> dict[str, Any]:
        return dict(self.node.metadata.get("nbgrader") or {})

    @property
    def name(self) -> str:
        return cell_name(self.number, self.source)

    def mark(self, name: str, solution: bool = False, points: float | None = None) -> None:
        plain = re.sub(r"[^\w-]+", "_", name.encode("ascii", "backslashreplace").decode())  # As nbgrader requires.
        marks = {"grade_id": plain, "grade": points is not None, "solution": solution, "locked": not solution}
        worth = {} if points is None else {"points": int(points) if points == int(points) else points}
        self.node.metadata["nbgrader"] = nbformat.from_dict({**marks, **worth, "schema_version": 3, "task": False})

    def refusal(self, why: str) -> ValueError:
        return ValueError(f"{self.name} {why}")


def add_metadata(notebook: Any, markers: Markers) -> bool:
    """Gives False, and changes nothing, if each task has its metadata already. Raises ValueError if one is unclear."""
    cells = [
        _Cell(part, number, _has_kind(node))
        for number, node in enumerate(notebook.cells, 1)
        for part in ([node] if _has_kind(node) else _parts(node, markers))
    ]
    for cell in cells:
        _find_answer(cell, markers)
    is_unlabelled = not any(cell.is_by_hand for cell in cells)
    is_own = any(cell.is_answer and not cell.is_by_hand for cell in cells)
    for place, cell in enumerate(cells):
        is_test = cell.is_code and not cell.is_answer and cell.marks.get("grade")
        if is_test and (answer := _answer_to(cell, cells[:place]) or _last_answer(cells[:place])):
            _join(answer, cell, cell.marks.get("grade_id", "").removesuffix("_checks"))
    for place, cell in enumerate(cells):
        if cell.is_code and not cell.is_answer and not cell.is_by_hand and not _is_skipped(cell):
            _find_test(cell, cells[:place], markers, is_strict=is_own or (is_unlabelled and _is_lab(cell, markers)))
    if not any(cell.is_answer or cell.marks.get("grade") for cell in cells if not cell.is_by_hand):
        return False
    for place, cell in enumerate(cells):
        if cell.is_answer and not cell.marks.get("solution"):
            _name_helper(cell, cells[place + 1 :])
    _refuse_shared_ids(cells)
    _sort_other_code(cells)
    for cell in cells:
        if cell.is_answer and not cell.is_by_hand:
            _stub_variables(cell, markers)
    notebook.cells = [cell.node for cell in cells]
    return True


def cell_name(number: int, source: str) -> str:
    """For messages. In a text file nobody counts cells, so it has the first line too."""
    lines = [line.strip() for line in source.splitlines() if re.search(r"\w", line)]
    first = next((line for line in lines if not re.match(r"#+ *(BEGIN|END) ", line)), "")
    return f"cell {number} (`{first[:50]}`)" if first else f"cell {number}"


def _has_kind(node: Any) -> bool:
    return any((node.metadata.get("nbgrader") or {}).get(flag) for flag in ("grade", "solution", "locked", "task"))


def _is_skipped(cell: _Cell) -> bool:
    return _SKIPPED in cell.node.metadata.get("tags", ())


def _is_lab(cell: _Cell, markers: Markers) -> bool:
    return markers.begin_hidden in cell.source or bool(checks_in(cell.source))


def _parts(node: Any, markers: Markers) -> list[Any]:
    """An answer in words becomes a cell of its own, apart from the text around it."""
    if node.cell_type != "markdown":
        return [node]
    answer = rf"((?:^(?i:[# \t]*marked by a person:).*\n)(?:.*\n)*?.*{re.escape(markers.end_solution)}.*)"
    texts = re.split(answer, node.source, flags=re.MULTILINE)
    parts = [nbformat.from_dict({**copy.deepcopy(node), "source": text.strip("\n")}) for text in texts if text.strip()]
    return parts if len(texts) > 1 else [node]


# Answers


def _find_answer(cell: _Cell, markers: Markers) -> None:
    if cell.is_by_hand:
        cell.is_answer = bool(cell.marks.get("solution"))
        return
    cell.is_answer = markers.begin_solution in cell.source
    person = _PERSON_LINE.search(cell.source)
    if person and not cell.is_answer:
        between = f"### {markers.begin_solution} and ### {markers.end_solution}"
        raise cell.refusal(f"is marked by a person, but has no model answer. Put one below that line, in {between}")
    if not cell.is_answer:
        return
    if markers.end_solution not in cell.source:
        raise cell.refusal(f"has no end solution statement. Close its answer with ### {markers.end_solution}")
    if cell.is_code and (checks_in(cell.source) or markers.begin_hidden in cell.source):
        raise cell.refusal("holds both an answer and its tests. Give each a cell of its own")
    if len(_PERSON_LINE.findall(cell.source)) > 1:
        raise cell.refusal("holds two tasks that a person marks. Give each its own cell and its own model answer")
    if person:
        cell.node.source = _PERSON_LINE.sub("", cell.source).lstrip("\n")
        cell.mark(person["name"], solution=True, points=float(person["points"]))
    elif _PERSON.search(cell.source) or not cell.is_code:
        raise cell.refusal(f"is for a person to mark, and needs a name and points. Put above its answer {_PERSON_FORM}")


def _name_helper(answer: _Cell, later: list[_Cell]) -> None:
    """An answer with no test of its own must be one that a later answer builds on."""
    used = {word for cell in later if cell.is_answer or cell.marks.get("grade") for word in words(cell.source)}
    if not (name := next((name for name in _names_of(answer) if name.removesuffix(".py") in used), "")):
        raise answer.refusal(
            "is an answer that nothing marks. Add a cell below it with a Check or with asserts, "
            f"or begin it with {_PERSON_FORM}"
        )
    answer.mark(name.removesuffix(".py"), solution=True)


def _names_of(cell: _Cell) -> list[str]:
    """What it defines, and then what it assigns, each in the order of the text."""
    defined = definitions(cell.source)
    own = [name for name, statement in bindings(cell.source).items() if name in defined or not imported(statement)]
    return sorted(own, key=lambda name: (name not in defined, cell.source.find(bindings(cell.source)[name]), name))


def _stub_variables(answer: _Cell, markers: Markers) -> None:
    """`rows = ...` shows the name to set, and a Check takes it for not attempted."""
    names = list(dict.fromkeys(check.name for test in answer.tests for check in checks_in(test.source)))
    begin, end = map(re.escape, (markers.begin_solution, markers.end_solution))
    regions = re.findall(rf"^#.*{begin}(?:.*\n)+?.*{end}.*", answer.source, re.MULTILINE)
    if written_file(answer.source) or not names or not len(regions) == answer.source.count(markers.begin_solution) == 1:
        return
    before, _, after = answer.source.partition(regions[0])
    if set(names) <= bindings(regions[0]).keys() - definitions(regions[0]) and not essence(after):
        stub = before + "\n".join(f"{name} = ...  # YOUR CODE HERE" for name in names) + after
        answer.node.metadata.setdefault("gridlab", nbformat.from_dict({"stub": stub}))


# Tests


def _find_test(cell: _Cell, above: list[_Cell], markers: Markers, is_strict: bool) -> None:
    """Unless `is_strict`, the notebook was labelled by hand, and a test without a label may be meant for practice."""
    check, line = next(iter(checks_in(cell.source)), None), _POINTS_LINE.search(cell.source)
    is_hidden, answer = markers.begin_hidden in cell.source, _answer_to(cell, above)
    asserts = any(_is_assert(node) for node in ast.walk(parse(cell.source)))
    if not check:
        answer = answer or (_last_answer(above) if is_hidden or line else None)
    is_marked = answer and answer.is_by_hand and (answer.marks.get("grade") or any(t.is_by_hand for t in answer.tests))
    if not is_hidden:
        is_own = bool(answer and not answer.is_by_hand and not answer.marks.get("grade"))
        if not (check or (line and (asserts or is_own)) or (asserts and is_own and not definitions(cell.source))):
            return
        if is_marked if answer else not is_strict:
            return
    if not answer:
        what = (
            f"checks {check.name}, which no answer above it defines" if check else "is a test with no answer above it"
        )
        raise cell.refusal(
            f"{what}. An answer is a cell with ### {markers.begin_solution} and ### {markers.end_solution}. "
            f"If this cell earns no points, tag it {_SKIPPED}"
        )
    points = _points_of(cell, line)
    names = [name for name in _names_of(answer) if _uses(cell, name)] or _names_of(answer)
    name = (line and line["name"]) or (check.name if check else next(iter(names), ""))
    taken = {other.marks.get("grade_id") for other in above}
    if check and f"{name.removesuffix('.py')}_checks" in taken:
        name = check.title
    name = name.removesuffix(".py")
    if answer.is_by_hand and not answer.tests and not answer.marks.get("grade") and not (line and line["name"]):
        name = answer.marks["grade_id"]
    if not name:
        raise cell.refusal(
            f'tests an answer that defines no name. Give it one with a line "# NAME, {in_full(points)} points"'
        )
    if (answer.tests or answer.marks.get("grade")) and answer is not _last_answer(above):
        raise cell.refusal(f"is a further test of {answer.name}. Move it up, above the next answer")
    _join(answer, cell, name)
    cell.mark(f"{name}_checks", points=points)


def _join(answer: _Cell, test: _Cell, name: str) -> None:
    if not answer.marks.get("solution"):
        is_taken = name == test.marks.get("grade_id")
        answer.mark(f"{name}_answer" if is_taken else name, solution=True)
    answer.tests.append(test)


def _answer_to(test: _Cell, above: list[_Cell]) -> _Cell | None:
    """The nearest answer that defines what the cell checks."""
    checked = {check.name for check in checks_in(test.source)}
    for answer in reversed([cell for cell in above if cell.is_answer and cell.is_code]):
        if any(name in checked if checked else _uses(test, name) for name in _names_of(answer)):
            return answer
    return None


def _last_answer(above: list[_Cell]) -> _Cell | None:
    return next((cell for cell in reversed(above) if cell.is_answer and cell.is_code), None)


def _uses(cell: _Cell, name: str) -> bool:
    if "." in name:
        return name in cell.source or name.removesuffix(".py") in {n.partition(".")[0] for n in imported(cell.source)}
    return name in global_names(cell.source) and name not in bindings(cell.source)


def _is_assert(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Call) and called(node).startswith("assert"))


def _points_of(test: _Cell, line: re.Match[str] | None) -> float:
    if len(_POINTS_LINE.findall(test.source)) > 1:
        raise test.refusal("gives its points twice. A test cell passes or fails as a whole, so split it or keep one")
    for call in ast.walk(parse(test.source)):
        if isinstance(call, ast.Call) and called(call) == "Check":
            match next((word.value for word in call.keywords if word.arg == "points"), None):
                case ast.Constant(int(points) | float(points)) if not line or float(line["points"]) == points:
                    return points
            raise test.refusal("needs its points once, as a plain number in its Check, such as points=2")
    if checks_in(test.source):
        raise test.refusal("is not valid Python")
    if not line:
        raise test.refusal(f'is a test with no points. Add a line such as "# 2 points", or tag it {_SKIPPED}')
    return float(line["points"])


def _refuse_shared_ids(cells: list[_Cell]) -> None:
    """Numbering them instead would move marks to another cell when one is inserted."""
    seen: dict[str, _Cell] = {}
    for cell in (cell for cell in cells if cell.marks.get("grade_id")):
        if (first := seen.setdefault(name := cell.marks["grade_id"], cell)) is not cell:
            raise cell.refusal(
                f"has the id {name}, as {first.name} has. Give the later task another name: with title= in its Check, "
                'or in the line with its points, as in "# edge_cases, 1 point"'
            )


# Other code


def _sort_other_code(cells: list[_Cell]) -> None:
    code = [cell for cell in cells if cell.is_code]
    answers: set[str] = set()
    variables: set[str] = set()
    for place, cell in enumerate(code):
        variables |= set(_names_of(cell)) - definitions(cell.source)
        used = run_names(cell.source)
        if cell.is_answer:
            answers |= set(_names_of(cell))
        elif _has_kind(cell.node) or _is_skipped(cell) or cell.node.metadata.get("editable"):
            continue
        elif used & answers or (used & _SHOWS and not bindings(cell.source)):
            answers |= set(_names_of(cell))
            needed = {word for later in code[place + 1 :] if _has_kind(later.node) for word in words(later.source)}
            # It may change a variable in place, as `fill(table)` does.
            if not bindings(cell.source) and not used & variables & needed:
                cell.node.metadata["tags"] = [*cell.node.metadata.get("tags", ()), _SKIPPED]
        elif (names := bindings(cell.source).keys() or imported(cell.source)) and not _is_form(cell):
            name = f"given_{min(names, key=lambda name: (cell.source.find(name), name)).partition('.')[0]}"
            cell.mark(name)
            while any(other is not cell and other.marks.get("grade_id") == cell.marks["grade_id"] for other in cells):
                cell.mark(name := f"{name}_{hashlib.sha256(cell.source.encode()).hexdigest()[:6]}")


def _is_form(cell: _Cell) -> bool:
    """Whether it only has blanks for the student to fill in, such as `NAME = ""`."""
    return all(re.fullmatch(r"""\w+ *= *(""|''|\.\.\.)""", line) for line in essence(cell.source))
