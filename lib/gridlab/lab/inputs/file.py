"""hidden/<task>.inputs.txt: a task's generated inputs, one to a line, for its author to review and edit."""

import ast
import builtins
import hashlib
import importlib
import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gridlab.disk import to_text
from gridlab.errors import GridlabError
from labkit.runner.messages import Given
from labkit.runner.steps import Steps

HIDDEN, PRACTICE = "[hidden]", "[practice]"
_OURS = "##"  # Starts the comments that are written anew with the inputs.
_NOTE = f"{_OURS} assumed: "
_RECORD = re.compile(rf"^{_OURS} record: (\w+)(.*)$", re.MULTILINE)
_HOMES = {
    **dict.fromkeys(("DataFrame", "Series", "Timestamp", "NaT"), "pandas"),
    **dict.fromkeys(("Counter", "OrderedDict", "deque"), "collections"),
    "array": "numpy",
    "Fraction": "fractions",
    "Decimal": "decimal",
}
_PREFACE = """\
The inputs on which answers to {task} are tried. The hidden ones earn points, and students get those for practice.
Delete a line or put # before it to withdraw it, and add any of your own. What follows a # is only a comment.
If the model answer, the examples or `allows` change, `release` generates the others anew, and keeps your edits."""


@dataclass(frozen=True)
class Line:
    """An input. Its `text` is as gridlab would write it."""

    number: int
    text: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Inputs:
    """`made_from` is a digest of the task, and `generated` has one of each input that the author did not write."""

    hidden: list[Line] = field(default_factory=list)
    practice: list[Line] = field(default_factory=list)
    made_from: str = ""
    generated: frozenset[str] = frozenset()

    @property
    def withdrawn(self) -> frozenset[str]:
        return self.generated - {digest(line.text) for line in self.hidden + self.practice}


def file_of(task: str) -> str:
    return f"hidden/{task}.inputs.txt"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def read_inputs(file: str, content: bytes, name: str) -> Inputs:
    """`name` is that of the answer."""
    text = _decoded(content)
    sections: dict[str, dict[str, Line]] = {HIDDEN: {}, PRACTICE: {}}
    section = HIDDEN
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if (heading := line.partition("#")[0].strip().lower()) in sections:
            section = heading
        elif heading:
            try:
                arguments = read_input(name, line)
            except Exception as error:
                cause = error.msg if isinstance(error, SyntaxError) else error
                raise GridlabError(
                    f"{file}, line {number}, cannot be read: {cause}.\n{line[:200]}\n"
                    f"Write one input on a line, as the others are, or put # before it."
                ) from None
            own = written_input(name, arguments)
            sections[section].setdefault(own, Line(number, own, arguments))
    if not sections[HIDDEN]:
        raise GridlabError(f"{file} has no hidden input. Add some, or delete the file and release the lab again.")
    practice = [line for own, line in sections[PRACTICE].items() if own not in sections[HIDDEN]]
    made_from, generated = record.groups() if (record := _RECORD.search(text)) else ("", "")
    return Inputs([*sections[HIDDEN].values()], practice, made_from, frozenset(generated.split()))


def inputs_file(
    task: str, notes: Iterable[str], sections: Mapping[str, list[str]], made_from: str, generated: Collection[str]
) -> bytes:
    lines = [f"{_OURS} {line}" for line in _PREFACE.format(task=task).splitlines()]
    lines += [f"{_NOTE}{note}" for note in notes]
    for heading, inputs in sections.items():
        lines += ["", heading, *inputs]
    lines += ["", f"{_OURS} By the next line, gridlab tells a changed task and your edits. Leave it as it is."]
    lines.append(f"{_OURS} record: {made_from} {' '.join(sorted(generated))}")
    return "".join(f"{line}\n" for line in lines).encode()


def notes_in(content: bytes) -> list[str]:
    """What was assumed when the inputs were generated."""
    return [line.removeprefix(_NOTE) for line in _decoded(content).split("\n") if line.startswith(_NOTE)]


def authors_lines(content: bytes, inputs: Inputs) -> dict[str, list[str]]:
    """By section, the inputs and comments that a person wrote."""
    generated = {line.number for line in inputs.hidden + inputs.practice if digest(line.text) in inputs.generated}
    sections: dict[str, list[str]] = {HIDDEN: [], PRACTICE: []}
    section = HIDDEN
    for number, line in enumerate(map(str.strip, _decoded(content).split("\n")), 1):
        if (heading := line.partition("#")[0].strip().lower()) in sections:
            section = heading
        elif line and number not in generated and not line.startswith(_OURS):
            sections[section].append(line)
    return sections


def written_input(name: str, arguments: tuple[Any, ...]) -> str:
    """A call, or else the steps or what a program is given."""
    listed = ", ".join(map(written, arguments))
    stands_alone = len(arguments) == 1 and (isinstance(arguments[0], Steps) or name.endswith(".py"))
    return listed if stands_alone else f"{name}({listed})"


def read_input(name: str, line: str) -> tuple[Any, ...]:
    match ast.parse(line, mode="eval").body:
        case ast.Call(ast.Name(called), arguments, []) if called == name:
            values = arguments
        case ast.Call(ast.Name("Steps" | "Given")) as only:
            values = [only]
        case _:
            raise ValueError(f"it is not like {'Given(…)' if name.endswith('.py') else f'{name}(…)'}")
    expression = ast.fix_missing_locations(ast.Expression(ast.Tuple(values, ast.Load())))
    return tuple(eval(compile(expression, "<input>", "eval"), {}, _Names()))


def written(value: Any) -> str:
    """Python for the value, on one line and the same in every process."""
    kind = type(value)
    if kind in (list, tuple):
        items = ", ".join(map(written, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if kind is dict:
        return f"{{{', '.join(f'{written(key)}: {written(item)}' for key, item in value.items())}}}"
    if kind in (set, frozenset):
        items = f"{{{', '.join(sorted(map(written, value)))}}}" if value else ""
        return items if kind is set and value else f"{kind.__name__}({items})"
    if kind is Steps:
        return f"Steps({', '.join(map(repr, value.lines))})"
    if kind is Given:
        return f"Given({', '.join(f'{part}={written(x)}' for part, x in vars(value).items() if x)})"
    if kind.__name__ in ("DataFrame", "Series"):
        return _written_table(value)
    if kind.__module__ == "numpy":
        return f"array({written(value.tolist())})" if value.ndim else written(value.item())
    return " ".join(repr(value).splitlines())


def _written_table(table: Any) -> str:
    parts = [written(table.tolist() if table.ndim == 1 else {name: column.tolist() for name, column in table.items()})]
    if (index := table.index.tolist()) != list(range(len(table))):
        parts.append(f"index={written(index)}")
    if table.ndim == 1 and table.name is not None:
        parts.append(f"name={written(table.name)}")
    named = f".rename_axis({written(table.index.name)})" if table.index.name is not None else ""
    return f"{type(table).__name__}({', '.join(parts)}){named}"


class _Names(dict[str, Any]):
    """What a line may use. A library is loaded only if it does."""

    def __missing__(self, name: str) -> Any:
        if name in _HOMES:
            return getattr(importlib.import_module(_HOMES[name]), name)
        if name == "datetime":
            return importlib.import_module(name)
        return {**vars(builtins), "Given": Given, "Steps": Steps, "nan": math.nan, "inf": math.inf}[name]


def _decoded(content: bytes) -> str:
    return to_text(content).replace("\r\n", "\n").replace("\r", "\n")
