"""The one reader of cells: what a cell's text holds, without running it. The text need not be valid Python.

In order: magics, statements, names, checks, stubs and headings.
"""

import ast
import builtins
import hashlib
import re
import symtable
import textwrap
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

STANDALONE_MARK = "# gridlab standalone"  # Starts a line of the cell that unpacks labkit and the data.
STANDALONE_ID = "gridlab_unpack"

_CACHED = 2500  # More than the cells of any one notebook.
_LONGEST_PARSED = 20_000
_MAX_NEEDS = 200
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# Magics

_WRITEFILE = re.compile(r"\s*%%(?:writefile|file)[ \t]([^\n]*)\n?")
_WRITEFILE_ANYWHERE = re.compile(r"^[ \t#]*%%? *(?:writefile|file)\b.*\n?", re.MULTILINE)
_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|["']?(\S+)""")
_APPEND = ("-a", "--append")
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!(?:time|capture|prun|writefile|file)\b)\w")
_TIMED = re.compile(r"%time +")
_MAGIC = re.compile(r"(\s*)(?:[%!?]|[\w.]+\?\??\s*$)|([\w\s,.()]+=\s*)[%!]")
_ESCAPE = re.compile(r"^[^\S\n]*[%!,;/]|=\s*[%!]|\?", re.MULTILINE)  # Wherever IPython might find its own syntax.


def written_file(source: str) -> str:
    """The file that a `%%writefile` cell writes or adds to, or ''."""
    names = [argument for argument in _writefile_arguments(source) if argument not in _APPEND]
    return names[0].removeprefix("./") if names else ""


def appends(source: str) -> bool:
    return any(argument in _APPEND for argument in _writefile_arguments(source))


def without_writefile(source: str) -> str:
    match = _WRITEFILE.match(source)
    return source[match.end() :] if match else source


def with_writefile(source: str, name: str) -> str:
    """The cell with `%%writefile name` first, in place of any such line that is misspelt or further down."""
    return f"%%writefile {name}\n" + _WRITEFILE_ANYWHERE.sub("", source)


def written_files(cells: Iterable[str]) -> dict[str, str]:
    """What each file holds once these cells have run."""
    files: dict[str, str] = {}
    for source in cells:
        if name := written_file(source):
            text = without_writefile(source)
            files[name] = (files.get(name, "") if appends(source) else "") + text.removesuffix("\n") + "\n"
    return files


def commands(source: str) -> list[str]:
    """The magics and shell lines, each from its % or ! on."""
    lines = [line[magic.end() - 1 :] for line in source.split("\n") if (magic := _MAGIC.match(line))]
    return [line for line in lines if line[0] in "%!"]


def may_hold_magic(source: str) -> bool:
    """If not, IPython runs the cell as it is."""
    return bool(_ESCAPE.search(source)) and not _tree(source)


def magics_as_calls(source: str) -> str:
    """The Python that IPython runs for the cell. Each line keeps its number."""
    if _tree(source):
        return source
    from IPython.core.inputtransformer2 import TransformerManager

    dropped = source[: len(source) - len(source.lstrip())].count("\n")
    return "\n" * dropped + str(TransformerManager().transform_cell(source))


def as_python(source: str) -> str:
    """The cell without IPython's own syntax. Each line keeps its number and its length."""
    if _OTHER_LANGUAGE.match(source):
        return re.sub(r"[^\n]", "#", source)
    lines, depth = [], 0
    for line, code in zip(source.split("\n"), bare(source).split("\n")):
        if depth <= 0 and _MAGIC.match(code):
            lines.append(_without_magic(line).ljust(len(line)))
        else:
            lines.append(line)
            depth = max(depth, 0) + _depth(code)
    return "\n".join(lines)


def parse(source: str) -> ast.Module:
    """The Python in a cell as a tree, which is empty if Python cannot read it."""
    return _tree(source) or _tree(as_python(_flush(source))) or ast.Module([], [])


def _writefile_arguments(source: str) -> list[str]:
    match = _WRITEFILE.match(source)
    return ["".join(spellings) for spellings in _ARGUMENT.findall(match[1])] if match else []


def _without_magic(line: str) -> str:
    magic = _MAGIC.match(line)
    before = (magic[1] or magic[2] or "") if magic else ""
    if timed := _TIMED.match(line, len(before)):
        return before + line[timed.end() :]
    return f"{before}0" if before else "#"  # A block and an assignment both need something.


def _tree(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except _UNPARSABLE:
        return None


def _flush(source: str) -> str:
    """IPython accepts a cell that is indented as a whole."""
    return textwrap.dedent(source) if source.lstrip("\n")[:1] in (" ", "\t") else source


# Statements

_STRING_OR_COMMENT = re.compile(
    "|".join(
        [
            *(rf"{q * 3}[^\\{q}]*(?:(?:\\.|{q}(?!{q}{q}))[^\\{q}]*)*{q * 3}|{q * 3}" for q in "\"'"),
            *(rf"{q}[^\\{q}\n]*(?:\\.[^\\{q}\n]*)*{q}?" for q in "\"'"),
            r"#[^\n]*",
            r"\\.",
        ]
    ),
    re.DOTALL,
)
_CONTINUES = re.compile(r"\s|$|[)\]}]|(else|elif|except|finally)\b")
_OPENS_BLOCK = re.compile(r"(?:async +)?(?:def|class)\b|@")


def same(one: str, other: str) -> bool:
    """Whether two texts differ in white space at most."""
    return one == other or one.split() == other.split()


@lru_cache(_CACHED)
def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


@lru_cache(_CACHED)
def essence(source: str) -> tuple[str, ...]:
    """The lines that decide what the code does: no comments, docstrings or blank lines."""

    def kept(token: re.Match[str]) -> str:
        is_docstring = token[0][:3] in ('"""', "'''") and not source[max(0, token.start() - 2) : token.start()].strip()
        return "" if is_docstring or token[0][0] == "#" else token[0]

    return tuple(filter(None, map(str.rstrip, _STRING_OR_COMMENT.sub(kept, source).split("\n"))))


@lru_cache(_CACHED)
def bare(source: str) -> str:
    """The code, line for line, with its strings emptied and its comments removed."""
    return _STRING_OR_COMMENT.sub(_emptied, source)


def is_cut_short(source: str) -> bool:
    """Whether the code ends within a string or brackets."""
    return _depth(bare(source)) > 0 or "\0" in bare(source)


def statements(source: str) -> list[str]:
    """The top-level statements, told apart by indentation, so that one that does not parse spoils no other."""
    return [statement for statement, _ in _split(source)]


def _split(source: str) -> list[tuple[str, str]]:
    """Each statement, as written and bare."""
    lines, code = source.split("\n"), bare(source).split("\n")
    # A list may go on at the left margin. A bracket that is never closed holds nothing together.
    opened: list[int] = []
    closed_at: dict[int, int] = {}
    for number, line in enumerate(code):
        if opened and _OPENS_BLOCK.match(line):
            opened.clear()
        for bracket in re.findall(r"[][(){}]", line) if line else ():
            if bracket in "([{":
                opened.append(number)
            elif opened:
                closed_at[opened.pop()] = number
    starts, held_to = [0], -1
    for number, line in enumerate(code):
        if number > max(held_to, 0) and not _CONTINUES.match(line) and not code[number - 1].startswith("@"):
            starts.append(number)
        held_to = max(held_to, closed_at.get(number, -1))
    spans = zip(starts, [*starts[1:], len(lines)])
    return [("\n".join(lines[a:b]) + "\n" * (b < len(lines)), "\n".join(code[a:b])) for a, b in spans]


def _emptied(token: re.Match[str]) -> str:
    text = token[0]
    if text in ('"""', "'''"):
        return "\0"  # A string that is never closed.
    return ("" if text[0] in "#\\" else '""') + "\n " * text.count("\n")


def _depth(code: str) -> int:
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


# Names

_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)|^(\w+) *= *lambda\b", re.MULTILINE)
_MAY_BIND = re.compile(r"=|\b(?:import|for|as|def|class|case)\b")
_FIRST_TARGETS = re.compile(r"(\w+(?: *, *\w+)*) *(?::[^=\n]*)?=(?!=)")
_RUNNING = ("%run ", "%timeit ", "%prun ")
_BLOCKS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@lru_cache(_CACHED)
def definitions(source: str) -> frozenset[str]:
    """The functions and classes that the cell defines, or the file that it starts anew."""
    if name := written_file(source):
        return frozenset([] if appends(source) else [name])
    code = "" if _OTHER_LANGUAGE.match(source) else bare(_flush(source))
    return frozenset(plain or assigned for plain, assigned in _DEFINITION.findall(code))


@lru_cache(_CACHED)
def bindings(source: str) -> dict[str, str]:
    """For each name that the cell binds, the last statement to do so. A definition goes before an assignment."""
    if written_file(source) or _OTHER_LANGUAGE.match(source):
        return dict.fromkeys(definitions(source), source)
    defined, assigned = {}, {}
    for statement, code in _split(_flush(source)):
        defined.update({plain or of_lambda: statement for plain, of_lambda in _DEFINITION.findall(code)})
        if not _OPENS_BLOCK.match(code) and _MAY_BIND.search(code):
            assigned.update(dict.fromkeys(_bound_by(statement, code), statement))
    return assigned | defined


@lru_cache(_CACHED)
def global_names(source: str) -> frozenset[str]:
    """The names that the code looks up in the notebook's namespace."""
    if written_file(source):
        return frozenset()
    if len(source) > _LONGEST_PARSED:
        return words(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tables = [symtable.symtable(_flush(source), "<cell>", "exec")]
    except _UNPARSABLE:
        return words(source)
    for table in tables:
        tables += table.get_children()
    return frozenset(s.get_name() for t in tables for s in t.get_symbols() if s.is_global() and s.is_referenced())


@lru_cache(_CACHED)
def run_names(source: str) -> frozenset[str]:
    """What the cell needs as it runs: names outside the bodies of its functions, and programs that it starts."""
    if written_file(source):
        return frozenset()
    names = {node.id for node in _run_nodes(source) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for line in (command.partition(" ")[2] for command in commands(source) if command.startswith(_RUNNING)):
        names |= {*re.findall(r"[\w/-]+\.py\b", line), *words(line)}
    return frozenset(names | {f"{name.partition('.')[0]}.py" for name in imported(source)})


def last_needed(
    wanted: Sequence[str], binders: Mapping[str, Sequence[tuple[int, str]]], check: int, end: int, own: Collection[str]
) -> tuple[int, list[str]]:
    """The place of the last cell that a check must wait for, at least `end`, and the names that `wanted` lead to.

    `binders` has the places and statements that bind each name. `own` are the names that the answer is to define.
    """
    needs = list(wanted)
    for name in needs:
        found = binders.get(name)
        # A later `list = [1, 2]` is not what an answer means by `list`.
        if not found or (found[0][0] > check and hasattr(builtins, name) and name not in own):
            continue
        end = max(end, found[0][0])
        statement = [text for place, text in found if place <= end][-1]
        # Parsing is slow, and most answers name nothing that could lead further.
        if len(needs) < _MAX_NEEDS and any(word in binders and word not in needs for word in words(statement)):
            needs += sorted((binders.keys() & global_names(statement)).difference(needs))[:_MAX_NEEDS]
    return end, needs


def _run_nodes(source: str) -> list[ast.AST]:
    nodes: list[ast.AST] = [parse(re.sub(r"\A\s*%%timeit\b", "#", source))]
    for node in nodes:
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        nodes += getattr(node, "decorator_list", ()) if is_function else ast.iter_child_nodes(node)
    return nodes


def imported(source: str) -> set[str]:
    """The dotted names that the code imports: `from a import b` gives `a.b`."""
    names = set()
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def _bound_by(statement: str, code: str) -> Iterator[str]:
    nodes: list[ast.AST] = [*parse(statement).body] if len(statement) <= _LONGEST_PARSED else []
    if not nodes and (meant := _FIRST_TARGETS.match(code)):
        yield from re.findall(r"\w+", meant[1])
    for node in nodes:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                yield name
            case ast.alias(name, alias) if name != "*":
                yield alias or name.partition(".")[0]
            case ast.MatchAs(None, str(name)):
                yield name
            case ast.AugAssign(_, _, value) | ast.comprehension(_, value):
                nodes.append(value)  # Neither gives the notebook a new name.
            case ast.Lambda() | ast.AnnAssign(value=None):
                pass
            case _:
                nodes += ast.iter_child_nodes(node)


# Checks


@dataclass(frozen=True)
class CheckCall:
    """A `Check("name", …)` in a cell. `variable` is the name that it is given, or ''."""

    name: str
    title: str
    variable: str


@lru_cache(256)
def checks_in(source: str) -> tuple[CheckCall, ...]:
    """Every check that the cell makes, in order, even if Python cannot read the rest of it."""
    making = (
        [statement for statement in statements(_flush(source)) if "Check" in statement] if "Check" in source else []
    )
    return tuple(check for text in making if len(text) <= _LONGEST_PARSED for check, _ in _checks(parse(text)))


@lru_cache(256)
def check_cell(source: str) -> CheckCall | None:
    """The check that gives the cell's mark: the one that its last statement reports."""
    found = _reported_check(source)
    return found[0] if found else None


def reported(statement: ast.stmt) -> str:
    """`check` for the statement `check.report()`, and '' for any other."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(variable), "report"))):
            return variable
    return ""


def with_points(source: str, points: float) -> str:
    """The cell with this number as its check's `points=`. Any other cell stays as it is."""
    found = _reported_check(source)
    old = next((word.value for word in found[1].keywords if word.arg == "points"), None) if found else None
    if not old:
        return source
    lines = _flush(source).encode().splitlines(keepends=True)  # ast counts a column in bytes.
    last = (old.end_lineno or old.lineno) - 1
    before = b"".join([*lines[: old.lineno - 1], lines[old.lineno - 1][: old.col_offset]])
    after = b"".join([lines[last][old.end_col_offset :], *lines[last + 1 :]])
    return f"{before.decode()}{points:.15g}{after.decode()}"


def called(call: ast.Call) -> str:
    """The last part of the called name: `Check` for `labkit.Check(…)`."""
    match call.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def text_of(node: ast.expr | None) -> str:
    """The value of a plain string, or ''."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _reported_check(source: str) -> tuple[CheckCall, ast.Call] | None:
    tree = parse(source if "Check" in source else "")
    variable, checks = reported(tree.body[-1]) if tree.body else "", list(_checks(tree))
    if not variable or not checks:
        return None
    check, call = next((found for found in reversed(checks) if found[0].variable == variable), checks[0])
    return CheckCall(check.name, check.title, variable), call


def _checks(tree: ast.Module) -> Iterator[tuple[CheckCall, ast.Call]]:
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(variable), *_]) | ast.AnnAssign(ast.Name(variable)):
                pass
            case _:
                variable = ""
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and called(node) == "Check":
                options = {word.arg: word.value for word in node.keywords}
                if name := text_of(node.args[0] if node.args else options.get("name")):
                    yield CheckCall(name, text_of(options.get("title")) or name, variable), node


# Stubs


class StubState(Enum):
    UNWRITTEN = auto()
    LEFTOVER = auto()  # There is work, and the stub's line beside it.
    WRITTEN = auto()


_STUB_COMMENT = "# YOUR CODE HERE"
_STUB_ERROR = "NotImplementedError"


def is_stub(source: str, released: str) -> bool:
    """Whether the cell is as released, or differs only in comments and in code beside the functions to write."""
    if same(source, released):
        return True
    names = definitions(source) & definitions(released)
    return bool(names) and all(is_unfilled(name, source, released) for name in names)


def is_unfilled(name: str, source: str, released: str) -> bool:
    """Whether the cell defines `name` as the released cell does, or with no more than a stub holds."""
    if name not in definitions(released):
        return False
    is_as_released = essence(bindings(source)[name]) == essence(bindings(released)[name])
    return is_as_released or answer_state(name, source) is StubState.UNWRITTEN


@lru_cache(32)
def stub_state(source: str, line: int) -> StubState:
    """Whether the function, class or cell whose stub's line has this number has been worked on."""
    tree = parse(source)
    around = [n for n in ast.walk(tree) if isinstance(n, _BLOCKS) and n.lineno <= line <= (n.end_lineno or 0)]
    block = around[-1] if around else tree
    # Helpers above the line are the lab's, whereas the methods of a class are the answer.
    methods = [n for n in block.body if isinstance(n, _BLOCKS) and (n.lineno > line or isinstance(block, ast.ClassDef))]
    return StubState.LEFTOVER if methods or any(map(_is_work, block.body)) else StubState.UNWRITTEN


def program_state(source: str) -> StubState:
    """A program's stub does not raise. It is a comment, after only imports, data and helpers that print nothing."""
    before, comment, _ = source.partition(_STUB_COMMENT)
    if not comment or "print" in words(bare(source)) or not _tree(as_python(source)):
        return StubState.WRITTEN
    return stub_state(source, before.count("\n") + 1)


@lru_cache(_CACHED)
def answer_state(name: str, source: str) -> StubState:
    """How far the function, class or program `name` in this cell has been written."""
    if written_file(source):
        return program_state(without_writefile(source))
    statement = bindings(source).get(name, "")
    blocks = [node for node in parse(statement).body if isinstance(node, _BLOCKS)] if _STUB_ERROR in statement else []
    lines = [node.lineno for block in blocks for node in block.body if _is_stub_raise(node)]
    return stub_state(statement, lines[0]) if lines else StubState.WRITTEN


def undefined_state(name: str, cells: Sequence[str]) -> StubState:
    """Whether a stub is why these cells left a variable or a class undefined: it raises as its cell runs."""
    if binders := [cell for cell in cells if name in cell and name in bindings(cell)]:
        return answer_state(name, binders[-1])
    return (
        StubState.UNWRITTEN
        if any(f"\nraise {_STUB_ERROR}" in f"\n{bare(cell)}" for cell in cells)
        else StubState.WRITTEN
    )


def raises_as_stub(source: str) -> bool:
    """Whether the cell has a stub's `raise` outside any function, so that merely running it raises."""
    nodes = [] if written_file(source) else _run_nodes(source)
    return any(isinstance(node, ast.stmt) and _is_stub_raise(node) for node in nodes)


def checksum(source: str, kind: str, marks: dict[str, Any]) -> str:
    """What nbgrader puts in a released cell's `marks`. Students lack nbgrader, and it costs a worker seconds."""
    grade, solution = marks.get("grade", False), marks.get("solution", False)
    locked = False if solution else True if grade else marks.get("locked", False)
    points = marks.get("points")
    scored = float(points) if grade and isinstance(points, (int, float)) and abs(points) < 1e9 else ""
    text = f"{source}{kind}{grade}{solution}{locked}{marks.get('grade_id')}{scored}"
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()


def program_stub(stub: str) -> str:
    """nbgrader's stub without its `raise`, so that `%run` works on it."""
    return re.sub(rf"({_STUB_COMMENT})\n *raise {_STUB_ERROR}\(\)", r"\1", stub)


def _is_stub_raise(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and _STUB_ERROR in ast.dump(node)


def _is_work(node: ast.stmt) -> bool:
    """Whether a statement does more than a stub would: describe, import, define, set out data or hand back a name."""
    if isinstance(node, (ast.Expr, ast.Assign, ast.AnnAssign)):
        return node.value is not None and any(isinstance(part, ast.Name) for part in ast.walk(node.value))
    if isinstance(node, ast.Return):
        return node.value is not None and not isinstance(node.value, ast.Name)
    return not (_is_stub_raise(node) or isinstance(node, (ast.Pass, ast.Import, ast.ImportFrom, *_BLOCKS)))


# Headings

_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)", re.MULTILINE)
_FENCED_CODE = re.compile(r"^```\w*+ *+\n(.*?)^```", re.DOTALL | re.MULTILINE)
_CODE_AS_HEADING = re.compile(r'''\A#{1,6} (?=def |class |import |from |%%|""")''')
_POINTS = re.compile(r"\b(\d+(?:\.\d+)?)\s*(?:points?|pts?|marks?)\b", re.IGNORECASE)
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
# "Optional arguments" is a subject, not a choice.
_OPTIONAL = re.compile(
    r"(?<!not )\b(?:optional|bonus|extra credit)\b(?! (?!task|exercise|question|problem|challenge|point|mark)[a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    level: int
    text: str

    @property
    def points(self) -> float | None:
        found = _POINTS.search(self.text)
        return float(found[1]) if found else None

    @property
    def is_optional(self) -> bool:
        return bool(_OPTIONAL.search(self.text))

    @property
    def subject(self) -> str:
        """The text without whatever ends it in round brackets."""
        return re.sub(r" *\(.*\) *$", "", self.text)

    @property
    def title(self) -> str:
        """The text without its points in brackets. That a task is optional stays."""

        def kept(aside: re.Match[str]) -> str:
            if not _POINTS.search(aside[0]):
                return aside[0]
            return " (optional)" if _OPTIONAL.search(aside[0]) else ""

        return _ASIDE.sub(kept, self.text)


def headings(markdown: str) -> list[Heading]:
    found = _HEADING.findall(_FENCED.sub("", markdown))
    return [Heading(len(hashes), text.rstrip(" #\r").replace("**", "")) for hashes, text in found]


def code_in_text(markdown: str) -> str:
    """The code in a text cell. In Jupyter, a stray key turns the first line of a code cell into a heading."""
    return "\n".join(_FENCED_CODE.findall(markdown)) or _CODE_AS_HEADING.sub("", markdown)


def task_heading(above: Sequence[Heading]) -> Heading:
    """Of the headings since the task before, the task's own. Smaller ones, such as "Hints", may follow it."""
    return ([heading for heading in above if heading.points is not None or heading.is_optional] or above)[-1]
