"""Read an otter-grader master notebook: its settings, its questions, and the markers within its cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import yaml

from gridlab.authoring.importing.draft import ImportNote, text_cell
from gridlab.disk import to_text
from labkit.source import bare, essence, parse, raises_as_stub, statements, without_writefile

_BOUNDARY = re.compile(r"\s*#\s+(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)", re.IGNORECASE)
_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n((?s:.*?))^[ \t]*```[ \t]*$", re.MULTILINE)
_NOT_RAW = re.compile(r"\s*# (?:(?:BEGIN|END) (?:QUESTION|TESTS)|ASSIGNMENT CONFIG)\s*$", re.MULTILINE)
_OLD_FORMAT = re.compile(r"^```\s*BEGIN (?:QUESTION|ASSIGNMENT)\s*$", re.MULTILINE)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)

_TARGET = r"[\w.]+(?:\[[^=]*\])*"
_ASSIGNED = re.compile(rf"\s*{_TARGET}(?:, *{_TARGET})*,? *=(?!=)")
_SOLUTION_LINE = re.compile(r"(.*?)[ \t]*# ?SOLUTION( NO PROMPT)?.*")
_BEGIN = re.compile(r"\s*#+ BEGIN SOLUTION( NO PROMPT)?")
_IGNORED = re.compile(r"^[ \t]*(?i:# *BEGIN *IGNORE)(?s:.*?)# END IGNORE[ \t]*$\n?|^.*# IGNORE[ \t]*$\n?", re.MULTILINE)
_PLUGIN = re.compile(r"^.*# BEGIN PLUGIN(?s:.*?)# END PLUGIN[ \t]*$\n?", re.MULTILINE)
_INSTALL = re.compile(r"(?m)^(?=[%!].*\binstall\b)(?:\S+ install(?: -\S+)* otter[-_]grader\S*[ \t]*$\n?)")
_OTTER = re.compile(r"\b(?:import|from) +otter\b|(?<![\w.])otter\.\w|\bgrader\.(?:check|export|to_pdf|\w+_plugin)")
_BLANK = "...  # YOUR CODE HERE"


@dataclass(frozen=True)
class Solution:
    """`stub` is what students get, or None where the usual stub says as much. `seeds` are lines that they do not."""

    model: str
    stub: str | None
    seeds: list[str]


class MasterCell(NamedTuple):
    """A cell, its number in the notebook, and the innermost block that it lies in, if any."""

    number: int
    cell: Any
    block: str


@dataclass(eq=False)
class OtterQuestion:
    number: int
    name: str
    settings: dict[str, Any]
    parts: list[MasterCell] = field(default_factory=list)


@dataclass
class Master:
    """`settings_cell` is the number of the cell that holds the settings."""

    metadata: Any
    settings: dict[str, Any] = field(default_factory=dict)
    settings_cell: int = 0
    body: list[MasterCell | OtterQuestion] = field(default_factory=list)
    notes: list[ImportNote] = field(default_factory=list)

    def setting(self, group: str, key: str) -> Any:
        return self.settings[group].get(key) if isinstance(self.settings.get(group), dict) else None


def is_master(notebook: Any) -> bool:
    """Also in a spelling that `read_master` refuses."""
    if any((cell.metadata.get("nbgrader") or {}).get("grade") for cell in notebook.cells):
        return False
    return any(
        (cell.cell_type == "raw" and _BOUNDARY.match(cell.source) and "SOLUTION" not in cell.source)
        or (_NOT_RAW.match(cell.source) and "\nname:" in cell.source)
        or (cell.cell_type == "markdown" and _OLD_FORMAT.search(cell.source))
        for _, cell in _cells(notebook)
    )


def read_master(notebook: Any, home: Path) -> Master:
    """`home` is the notebook's folder. Raises ValueError, which names the cell, where otter would refuse it too."""
    master, question = Master(notebook.metadata), OtterQuestion(0, "", {})
    blocks: list[MasterCell] = []
    for number, cell in _cells(notebook):
        found = _BOUNDARY.match(cell.source) if cell.cell_type == "raw" else None
        edge, block = (word.lower() for word in found.groups("")) if found else ("", "")
        inside = blocks[-1].block if blocks else ""
        if _IGNORED_CELL.match(cell.source):
            master.notes.append(ImportNote(number, "It is marked to be ignored, and is left out."))
        elif not found:
            _refuse_other_spellings(number, cell)
            (question.parts if blocks else master.body).append(MasterCell(number, cell, inside))
        elif not block:
            master.settings |= _assignment_settings(cell.source, number, home)
            master.settings_cell = number
        elif edge == "end" and block == inside:
            blocks.pop()
        elif edge == "end" or inside != ("" if block == "question" else "question"):
            where = f"within the {inside} that cell {blocks[-1].number} begins" if blocks else "outside any question"
            raise ValueError(f"cell {number} has # {edge.upper()} {block.upper()} {where}. Add the missing marker")
        else:
            blocks.append(MasterCell(number, cell, block))
            if block == "question":
                master.body.append(question := _question(cell.source, number, master))
    if blocks:
        number, _, block = blocks[-1]
        raise ValueError(f"cell {number} begins a block that never ends. Add a raw cell with # END {block.upper()}")
    return master


def settings_in(text: str, number: int) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        settings = getattr(error, "problem", "")
    if not isinstance(settings, dict):
        raise ValueError(f"cell {number} has settings that are not YAML ({settings}). Write each as `key: value`")
    return settings


def _cells(notebook: Any) -> Iterator[tuple[int, Any]]:
    """In Markdown, a block that is fenced as `otter` stands for a raw cell."""
    for number, cell in enumerate(notebook.cells, 1):
        texts = _FENCED.split(cell.source) if cell.cell_type != "code" else [cell.source]
        if len(texts) == 1:
            yield number, cell
            continue
        for place, text in enumerate(texts):
            if text.strip():
                part = (nbformat.v4.new_raw_cell if place % 2 else text_cell)(text.strip("\n"))
                yield number, nbformat.from_dict({**part, **{key: cell[key] for key in cell.keys() & {"attachments"}}})


def _refuse_other_spellings(number: int, cell: Any) -> None:
    if _NOT_RAW.fullmatch(cell.source) or (_NOT_RAW.match(cell.source) and "\nname:" in cell.source):
        raise ValueError(
            f"cell {number} has one of otter's markers, but is a {cell.cell_type} cell. Make it a raw cell"
        )
    if cell.cell_type == "markdown" and _OLD_FORMAT.search(cell.source):
        raise ValueError(
            f"cell {number} is in otter's old format, v0. Convert the notebook with otter-grader 4, as in "
            "`python -m otter.assign.v0.convert old.ipynb new.ipynb`"
        )


def _assignment_settings(text: str, number: int, home: Path) -> dict[str, Any]:
    settings = settings_in(text, number)
    if not (name := settings.pop("config_file", None)):
        return settings
    if not (path := home / str(name)).is_file():
        raise ValueError(f"cell {number} takes its settings from {path}, which is missing. Put it there")
    shared = settings_in(to_text(path.read_bytes()), number)
    groups = [key for key in shared if isinstance(shared[key], dict) and isinstance(settings.get(key), dict)]
    return shared | settings | {key: shared[key] | settings[key] for key in groups}


def _question(text: str, number: int, master: Master) -> OtterQuestion:
    settings = settings_in(text, number)
    if settings.get("name") in (None, ""):
        raise ValueError(f"cell {number} begins a question that has no name. Add a line such as `name: q1`")
    name = re.sub(r"[^\w-]", "_", str(settings.pop("name")).encode("ascii", "backslashreplace").decode())
    if twin := next((other for other in master.body if isinstance(other, OtterQuestion) and other.name == name), None):
        raise ValueError(f"cell {number} names its question {name}, as cell {twin.number} does. Rename one")
    return OtterQuestion(number, name, settings)


def uses_otter(code: str) -> bool:
    return bool(_OTTER.search(bare(code)))


def without_otter(source: str, number: int, is_code: bool, notes: list[ImportNote]) -> str:
    """The cell without what only otter has a use for."""
    source, ignored = _IGNORED.subn("", source)
    source, plugins = _PLUGIN.subn("", source)
    if re.search(r"# (BEGIN|END) (IGNORE|PLUGIN)", source):
        raise ValueError(f"cell {number} has a # BEGIN or # END of IGNORE or PLUGIN without its partner. Add that")
    if ignored:
        notes.append(ImportNote(number, "The lines that are marked to be ignored are left out."))
    if plugins:
        notes.append(ImportNote(number, "Its plugin is left out, since gridlab runs none."))
    if not is_code:
        if re.search(r"\bgrader\.(check|export)|\b[Oo]tter(-[Gg]rader|\b(?!s))", source):
            notes.append(ImportNote(number, "This text may speak of otter. Read it again."))
        return source.strip("\n")
    if calls := [text for text in statements(source) if uses_otter(text)]:
        notes.append(
            ImportNote(number, f"Otter's own lines are left out: {'; '.join(essence(c)[0][:50] for c in calls)}")
        )
        source = "".join(_comments_after(text) if text in calls else text for text in statements(source))
        source = source if essence(source) else ""
    return _INSTALL.sub("", source).strip("\n")


def _comments_after(statement: str) -> str:
    return "\n".join(statement.split("\n")[bare(statement).rstrip().count("\n") + 1 :])


def answer_in(source: str, number: int) -> Solution | None:
    """None if the cell keeps nothing from students."""
    model: list[str] = []
    stub: list[str] = []
    seeds, within, is_plain = [], "", True
    for line in source.split("\n"):
        text, indent = line.rstrip(), line[: len(line) - len(line.lstrip())]
        if text.endswith("# SEED"):
            seeds.append(text.removesuffix("# SEED").strip())
        elif text.endswith(("# BEGIN PROMPT", "# END PROMPT")):
            # In quotes, a prompt is no part of the model answer.
            if within != "solution":
                within = "prompt" if "BEGIN" in text and text.lstrip()[0] != "#" else ""
            is_plain = False
        elif within == "prompt":
            stub.append(line)
        elif (begin := _BEGIN.match(line)) or text.endswith("# END SOLUTION"):
            if bool(begin) == bool(within):
                within = "solution"
                break
            code = "" if begin else text.removesuffix("# END SOLUTION").rstrip("# ")
            model += [code] * bool(code) + [f"{indent}### {'BEGIN' if begin else 'END'} SOLUTION"]
            stub += [indent + _BLANK] if begin and not begin[1] else []
            within, is_plain = "solution" if begin else "", is_plain and not (begin and begin[1])
        elif within:
            model.append(found[1] if (found := _SOLUTION_LINE.fullmatch(line)) else line)
        elif found := _SOLUTION_LINE.fullmatch(line):
            follows = bool(model) and model[-1].strip() == "### END SOLUTION"
            model = model[:-1] if follows else [*model, f"{indent}### BEGIN SOLUTION"]
            model += [found[1], f"{indent}### END SOLUTION"]
            assigned = _ASSIGNED.match(found[1])
            stub += [] if found[2] else [f"{assigned[0]} {_BLANK}" if assigned else indent + _BLANK]
            is_plain = is_plain and not assigned and not found[2]
        else:
            model.append(line)
            stub.append(line)
    if within:
        raise ValueError(f"cell {number} has a # BEGIN or # END of {within.upper()} without its partner. Add that")
    if model == stub and not seeds:
        return None
    code = "\n".join(model)
    usual = re.sub(r"### BEGIN SOLUTION(?s:.*?)### END SOLUTION", "raise NotImplementedError()", code)
    # Outside a function, the usual stub would keep the rest of its cell from running.
    is_plain = is_plain and usual != code and bool(parse(without_writefile(usual)).body) and not raises_as_stub(usual)
    return Solution(code, None if is_plain else "\n".join(stub), seeds)
