"""Read facts from a cell's text without running it. The text need not be valid Python."""

import ast
import re
import symtable
import warnings
from functools import lru_cache

_CONTINUES = re.compile(r"\s|$|#|[)\]}]|(else|elif|except|finally)\b")
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)|^(\w+) *= *lambda\b", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(\w+(?: *, *\w+)*) *(?::[^=\n]*)?=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from +[\w.]+ +)?import +([^#\n;]+)", re.MULTILINE)
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file) +(?:\./)?(\S+)[^\n]*\n?")
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_LOOKAHEAD = 30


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


@lru_cache(256)
def definitions(source: str) -> frozenset[str]:
    """The functions and classes that the cell defines, or the file that it writes."""
    if name := written_file(source):
        return frozenset([name])
    return frozenset(plain or assigned for plain, assigned in _DEFINITION.findall(source))


@lru_cache(256)
def bound_names(source: str) -> frozenset[str]:
    """The cell's definitions, imports and variables."""
    if written_file(source):
        return definitions(source)
    imported = [part.strip(" ()") for line in _IMPORT.findall(source) for part in line.split(",")]
    assigned = [name.strip() for names in _ASSIGNMENT.findall(source) for name in names.split(",")]
    return definitions(source).union(assigned, (part.split()[-1].partition(".")[0] for part in imported if part))


@lru_cache(256)
def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


def global_names(source: str) -> frozenset[str]:
    """The names that the cell looks up in the notebook's namespace."""
    if written_file(source):
        return frozenset()
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(source, "<cell>", "exec")]
    except _UNPARSABLE:
        return words(source)
    for table in tables:
        tables += table.get_children()
    return frozenset(s.get_name() for t in tables for s in t.get_symbols() if s.is_global() and s.is_referenced())


def statements(source: str) -> list[str]:
    """The top-level statements, told apart by indentation, so that one that does not parse spoils no other."""
    parts: list[list[str]] = []
    for line in source.splitlines(keepends=True):
        if not parts or not (_CONTINUES.match(line) or parts[-1][-1].startswith("@")):
            parts.append([])
        parts[-1].append(line)
    texts, found = ["".join(part) for part in parts], []
    start = 0
    while start < len(texts):
        # A long string or list may go on at the left margin.
        ends = range(start + 1, min(len(texts), start + _LOOKAHEAD) + 1)
        end = next((end for end in ends if _parses("".join(texts[start:end]))), start + 1)
        found.append("".join(texts[start:end]))
        start = end
    return found


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except _UNPARSABLE:
        return False
    return True
