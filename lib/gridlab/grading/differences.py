"""How a wrong answer differs from a right one, line by line, whatever their variables are called. Nothing is run."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from labkit.hints.code import Edit, Splice
from labkit.hints.kinds import Kind
from labkit.source import parse

_STRING = "|".join(rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"""', "'''", '"', "'"))
_TOKEN = re.compile(rf"#[^\n]*|(?i:[rbfu]{{0,2}})(?:{_STRING})|\w+|[-+*/%<>=!]=|\*\*|//|\\\n|\n|\S", re.DOTALL)
_NAME_IN_FIELD = re.compile(r"(?<![\w.])\w+(?=[^{}]*\})")
_SAME_PARAMETER = 100  # Outweighs every other likeness between two variables.
_ALIKE = 0.3  # The share of their tokens that two lines need in common for one to be a changed form of the other.

Tokens = tuple[str, ...]


class CodeLine(NamedTuple):
    """A statement, or the head of a block. `start` and `end` are places in the text."""

    tokens: Tokens
    depth: int
    start: int
    end: int


class Hunk(NamedTuple):
    """One difference, as an edit to the wrong answer. `size` is how many lines it changes, adds or drops."""

    edit: Edit
    size: int


class AnswerLines:
    """An answer's lines, without comments and docstrings."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.lines = text, _lines(text)
        self._uses: dict[str, Counter[object]] = {}
        for node in ast.walk(parse(text)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._uses.setdefault(node.id, Counter())
            elif isinstance(node, ast.arg):
                self._uses.setdefault(node.arg, Counter())
            elif isinstance(node, ast.FunctionDef) and node.name == name:
                for place, parameter in enumerate(node.args.args):
                    self._uses.setdefault(parameter.arg, Counter())[place] = _SAME_PARAMETER
            elif isinstance(node, ast.FunctionDef) and not node.col_offset:
                self._uses.setdefault(node.name, Counter())
        self._uses.pop(name, None)
        blanks = dict.fromkeys(self._uses, "_")
        self._shapes = [_renamed(line.tokens, blanks) for line in self.lines]
        for line, shape in zip(self.lines, self._shapes):
            for place, (token, before, after) in enumerate(zip(line.tokens, ("", *shape), (*shape[1:], ""))):
                if token in self._uses and before != ".":
                    self._uses[token].update([(before, "_"), ("_", after), (shape, place)])

    @cached_property
    def form(self) -> tuple[tuple[int, Tokens], ...]:
        """Equal for two answers that differ only in names, comments and layout."""
        used = dict.fromkeys(token for line in self.lines for token in line.tokens if token in self._uses)
        numbers = {variable: f"_{number}" for number, variable in enumerate(used)}
        return tuple((line.depth, _renamed(line.tokens, numbers)) for line in self.lines)

    @cached_property
    def _features(self) -> frozenset[object]:
        pairs = (pair for shape in self._shapes for pair in pairwise(("", *shape)))
        lines = [(line.depth, shape) for line, shape in zip(self.lines, self._shapes)]
        return frozenset([*pairs, *self._shapes, *lines, *enumerate(shape[0] for shape in self._shapes)])

    def likeness(self, other: "AnswerLines") -> float:
        shared = len(self._features & other._features)
        return shared / (len(self._features) + len(other._features) - shared or 1)

    def names_from(self, other: "AnswerLines") -> dict[str, str]:
        """For each of the other's variables, the one here that is used most like it, or else a free name."""
        pairs = [
            (sum(min(count, uses[use]) for use, count in other._uses[theirs].items()), theirs, ours)
            for theirs in other._uses
            for ours, uses in self._uses.items()
        ]
        names: dict[str, str] = {}
        for shared, theirs, ours in sorted(pairs, key=lambda pair: -pair[0]):
            if shared and theirs not in names and ours not in names.values():
                names[theirs] = ours
        taken = {token for line in self.lines for token in line.tokens}
        return {theirs: names.get(theirs, f"{theirs}_" if theirs in taken else theirs) for theirs in other._uses}


def hunks(wrong: AnswerLines, right: AnswerLines) -> list[Hunk]:
    """The edits that together make the wrong answer into the right one, in the wrong one's own names."""
    return list(_Comparison(wrong, right).hunks())


class _Comparison:
    def __init__(self, wrong: AnswerLines, right: AnswerLines) -> None:
        self._wrong, self._right, self._names = wrong, right, wrong.names_from(right)
        self._ours = [line.tokens for line in wrong.lines]
        self._theirs = [_renamed(line.tokens, self._names) for line in right.lines]

    def hunks(self) -> Iterator[Hunk]:
        ours, theirs = self._wrong.lines, self._right.lines
        pairs = [(-1, -1), *self._pairs(), (len(ours), len(theirs))]
        for (i, j), (next_i, next_j) in pairwise(pairs):
            shift = ours[i].depth - theirs[j].depth if i >= 0 else 0
            dropped, added = _statements(ours, i + 1, next_i), _statements(theirs, j + 1, next_j)
            if dropped and added:
                yield self._replaced(dropped.pop(0), added.pop(0), shift)
            yield from (self._dropped(block) for block in dropped)
            yield from (self._added(block, next_i, shift) for block in added)
            if next_i < len(ours):
                yield from self._changed(next_i, next_j, shift)

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """The lines that are each other's counterparts, in order."""
        matcher = SequenceMatcher(None, self._ours, self._theirs, autojunk=False)
        for tag, i, end_i, j, end_j in matcher.get_opcodes():
            if tag == "equal":
                yield from zip(range(i, end_i), range(j, end_j))
            else:
                yield from self._alike(range(i, end_i), range(j, end_j))

    def _alike(self, ours: range, theirs: range) -> list[tuple[int, int]]:
        """The two lines that are most alike, and so on above and below them."""
        scored = ((_likeness(self._ours[i], self._theirs[j]), -i, -j) for i in ours for j in theirs)
        best, i, j = max(scored, default=(0, 0, 0))
        if best < _ALIKE:
            return []
        above = self._alike(range(ours.start, -i), range(theirs.start, -j))
        return [*above, (-i, -j), *self._alike(range(1 - i, ours.stop), range(1 - j, theirs.stop))]

    def _changed(self, i: int, j: int, shift: int) -> Iterator[Hunk]:
        line, depth = self._wrong.lines[i], self._right.lines[j].depth
        if line.depth - depth not in (0, shift):
            margin = Splice(self._margin(line), line.start, self._indent(depth))
            yield Hunk(Edit(Kind.INDENT, line.start, (margin,)), 1)
        if self._ours[i] != self._theirs[j]:
            yield Hunk(Edit(Kind.DIFFERS, line.start, (Splice(line.start, line.end, self._text(j)),)), 1)

    def _dropped(self, block: range) -> Hunk:
        first, last = self._wrong.lines[block[0]], self._wrong.lines[block[-1]]
        gone = Splice(self._margin(first), self._end(last) + 1, "")
        return Hunk(Edit(Kind.NEEDLESS if first is last else Kind.BLOCK, first.start, (gone,)), len(block))

    def _replaced(self, block: range, by: range, shift: int) -> Hunk:
        first, last = self._wrong.lines[block[0]], self._wrong.lines[block[-1]]
        new = Splice(self._margin(first), last.end, self._block(by, block[0], shift))
        return Hunk(Edit(Kind.DIFFERS, first.start, (new,)), max(len(block), len(by)))

    def _added(self, block: range, before: int, shift: int) -> Hunk:
        lines, text = self._wrong.lines, self._block(block, before, shift)
        if before < len(lines) and (not before or text.startswith(self._indent(lines[before].depth) + text.split()[0])):
            place = self._margin(lines[before])
            return Hunk(Edit(Kind.STEP_BEFORE, lines[before].start, (Splice(place, place, f"{text}\n"),)), len(block))
        place = self._end(lines[before - 1])
        return Hunk(Edit(Kind.STEP_AFTER, lines[before - 1].start, (Splice(place, place, f"\n{text}"),)), len(block))

    def _block(self, block: range, before: int, shift: int) -> str:
        """Their lines, as deep as they can stand above one of ours."""
        lines, depth = self._wrong.lines, self._right.lines[block[0]].depth
        if before and lines[before - 1].tokens[-1] == ":":
            shift = lines[before - 1].depth + 1 - depth
        elif depth >= (lines[before].depth if before < len(lines) else 0):
            shift = 0
        return "\n".join(self._indent(self._right.lines[j].depth + shift) + self._text(j) for j in block)

    def _text(self, j: int) -> str:
        line, text = self._right.lines[j], self._right.text
        parts, end = [], line.start
        for match, token in zip(_tokens(text, line.start, line.end), self._theirs[j]):
            is_renamed = token != _plain(match[0])
            parts += [" " if match.start() > end else "", token if is_renamed else match[0]]
            end = match.end()
        return "".join(parts)

    def _indent(self, depth: int) -> str:
        own = (self._wrong.text[self._margin(line) : line.start] for line in self._wrong.lines if line.depth == depth)
        return next(own, "") or (self._indent(depth - 1) + "    " if depth > 0 else "")

    def _margin(self, line: CodeLine) -> int:
        return self._wrong.text.rfind("\n", 0, line.start) + 1

    def _end(self, line: CodeLine) -> int:
        """After any comment."""
        return f"{self._wrong.text}\n".index("\n", line.end)


def _statements(lines: Sequence[CodeLine], start: int, stop: int) -> list[range]:
    """These lines in groups: each with those that stand in its block."""
    heads: list[int] = []
    for place in range(start, stop):
        if not heads or lines[place].depth <= lines[heads[-1]].depth:
            heads.append(place)
    return [range(head, end) for head, end in pairwise([*heads, stop])]


def _likeness(one: Tokens, other: Tokens) -> float:
    if (one[-1] == ":") != (other[-1] == ":"):
        return 0
    return len({*one} & {*other}) / len({*one, *other}) + (_ALIKE if one[0] == other[0] else 0)


def _renamed(tokens: Tokens, names: Mapping[str, str]) -> Tokens:
    def renamed(token: str, before: str) -> str:
        if token[-1] in "'\"" and token[0] in "fF":
            return _NAME_IN_FIELD.sub(lambda name: names.get(name[0], name[0]), token)
        return token if before == "." else names.get(token, token)

    return tuple(map(renamed, tokens, ("", *tokens)))


def _plain(token: str) -> str:
    """A string in single quotes, where that makes no difference."""
    return token.replace('"', "'") if token[-1] == '"' and "'" not in token and "\\" not in token else token


def _tokens(text: str, start: int, end: int) -> list[re.Match[str]]:
    return [match for match in _TOKEN.finditer(text, start, end) if match[0][0] not in "#\\\n"]


def _lines(text: str) -> list[CodeLine]:
    lines: list[CodeLine] = []
    indents, brackets, found = [0], 0, list[re.Match[str]]()
    for match in _TOKEN.finditer(f"{text}\n"):
        if match[0][0] not in "#\\\n":
            found.append(match)
            brackets += (match[0] in "([{") - (match[0] in ")]}")
        elif match[0] == "\n" and found and not brackets:
            start, tokens = found[0].start(), tuple(_plain(token[0]) for token in found)
            indent = start - text.rfind("\n", 0, start) - 1
            indents = [*(outer for outer in indents if outer < indent), indent]
            is_docstring = len(tokens) == 1 and tokens[0][-1] in "'\""
            is_filler = tokens == ("pass",) and not (lines and lines[-1].tokens[-1] == ":")
            if not is_docstring and not is_filler:
                lines.append(CodeLine(tokens, len(indents) - 1, start, found[-1].end()))
            found = []
    return lines
