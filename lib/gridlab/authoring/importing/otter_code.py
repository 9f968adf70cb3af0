"""Otter's markers within a cell: solutions, prompts, ignored lines, seeds, plugins, and calls of otter itself."""

import re
from dataclasses import dataclass

from gridlab.authoring.importing.draft import Note
from labkit.source import bare, essence, parse, raises_as_stub, statements, without_writefile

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
class Answer:
    """`stub` is what students get, or None where the usual stub says as much. `seeds` are lines that they do not."""

    model: str
    stub: str | None
    seeds: list[str]


def uses_otter(code: str) -> bool:
    return bool(_OTTER.search(bare(code)))


def without_otter(source: str, number: int, is_code: bool, notes: list[Note]) -> str:
    """The cell without what only otter has a use for."""
    source, ignored = _IGNORED.subn("", source)
    source, plugins = _PLUGIN.subn("", source)
    if re.search(r"# (BEGIN|END) (IGNORE|PLUGIN)", source):
        raise ValueError(f"cell {number} has a # BEGIN or # END of IGNORE or PLUGIN without its partner. Add that")
    if ignored:
        notes.append(Note(number, "The lines that are marked to be ignored are left out."))
    if plugins:
        notes.append(Note(number, "Its plugin is left out, since gridlab runs none."))
    if not is_code:
        if re.search(r"\bgrader\.(check|export)|\b[Oo]tter(-[Gg]rader|\b(?!s))", source):
            notes.append(Note(number, "This text may speak of otter. Read it again."))
        return source.strip("\n")
    if calls := [text for text in statements(source) if uses_otter(text)]:
        notes.append(Note(number, f"Otter's own lines are left out: {'; '.join(essence(c)[0][:50] for c in calls)}"))
        source = "".join(_comments_after(text) if text in calls else text for text in statements(source))
        source = source if essence(source) else ""
    return _INSTALL.sub("", source).strip("\n")


def _comments_after(statement: str) -> str:
    return "\n".join(statement.split("\n")[bare(statement).rstrip().count("\n") + 1 :])


def answer_in(source: str, number: int) -> Answer | None:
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
    return Answer(code, None if is_plain else "\n".join(stub), seeds)
