"""Read facts from a cell's text without running it. The text need not be valid Python."""

import re
import symtable
import textwrap
import warnings
from functools import lru_cache

STANDALONE_MARK = "# gridlab standalone"  # Starts a line of the cell that unpacks labkit and the data.
STANDALONE_ID = "gridlab_unpack"

_CACHED = 2500  # More than the cells of any one notebook.
_LONGEST_PARSED = 20_000
# Python before 3.11.5 gets a possessive repeat of a group wrong, so only single characters have one.
_STRING_OR_COMMENT = re.compile(
    "|".join(
        [rf"{q * 3}(?:[^\\{q}]++|\\.|{q}(?!{q}{q}))*{q * 3}|{q * 3}|{q}(?:[^\\{q}\n]++|\\.)*{q}?" for q in "\"'"]
        + [r"#[^\n]*", r"\\."]
    ),
    re.DOTALL,
)
_CONTINUES = re.compile(r"\s|$|[)\]}]|(else|elif|except|finally)\b")
_OPENS_BLOCK = re.compile(r"(?:async +)?(?:def|class)\b|@")
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)|^(\w++) *= *lambda\b", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[ \t]*+(\w++(?: *+, *+\w++)*) *+(?::[^=\n]*+)?=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*+(?:from ++[\w.]++ ++)?import ++(\([\w\s,]*+|[^\n;]++)", re.MULTILINE)
_WRITEFILE = re.compile(r"""\s*+%%(?:writefile|file) ++["']?(?:\./)?([^\s"']+)[^\n]*\n?""")
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def same(one: str, other: str) -> bool:
    """Whether two texts differ in white space at most."""
    return one == other or one.split() == other.split()


def written_file(source: str) -> str:
    """The name in a `%%writefile` cell, or ''."""
    match = _WRITEFILE.match(source)
    return match[1] if match else ""


def without_writefile(source: str) -> str:
    match = _WRITEFILE.match(source)
    return source[match.end() :] if match else source


@lru_cache(_CACHED)
def definitions(source: str) -> frozenset[str]:
    """The functions and classes that the cell defines, or the file that it writes."""
    if name := written_file(source):
        return frozenset([name])
    return frozenset(plain or assigned for plain, assigned in _DEFINITION.findall(bare(_flush(source))))


@lru_cache(_CACHED)
def bindings(source: str) -> dict[str, str]:
    """For each name that the cell binds, the last statement to do so. A definition goes before an assignment."""
    if name := written_file(source):
        return {name: source}
    defined, assigned = {}, {}
    for statement, code in _split(_flush(source)):
        for plain, lambda_name in _DEFINITION.findall(code):
            defined[plain or lambda_name] = statement
        if not _OPENS_BLOCK.match(code):
            # Within brackets, an indented `name=` is only a keyword argument.
            is_block = code.partition("\n")[0].rstrip().endswith(":")
            targets = _ASSIGNMENT.findall(code if is_block else code.partition("\n")[0]) + _IMPORT.findall(code)
            for part in ",".join(targets).replace("(", " ").split(","):
                if part := part.strip():
                    assigned[part.split()[-1].partition(".")[0]] = statement
    return assigned | defined


@lru_cache(_CACHED)
def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


@lru_cache(_CACHED)
def global_names(source: str) -> frozenset[str]:
    """The names that the code looks up in the notebook's namespace."""
    if written_file(source):
        return frozenset()
    if len(source) > _LONGEST_PARSED:
        return words(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(_flush(source), "<cell>", "exec")]
    except _UNPARSABLE:
        return words(source)
    for table in tables:
        tables += table.get_children()
    return frozenset(s.get_name() for t in tables for s in t.get_symbols() if s.is_global() and s.is_referenced())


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
    code = bare(source)
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) or "\0" in code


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


def _flush(source: str) -> str:
    """IPython accepts a cell that is indented as a whole."""
    return textwrap.dedent(source) if source.lstrip("\n")[:1] in (" ", "\t") else source
