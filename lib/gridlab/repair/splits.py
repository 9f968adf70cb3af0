"""Tell the second half of a cell that was split from a cell that stands on its own."""

import re

from labkit.source import (
    bare,
    bindings,
    definitions,
    is_cut_short,
    statements,
    without_writefile,
    words,
    written_file,
)

_LONGEST = 20_000
_MID_STATEMENT = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_INSIDE = re.compile(r"[ \t]+(?:return\b|def \w+\(self\b|@)")
_PRINTS = re.compile(r"\bprint *\(|\bstdout\b")


def continues(first: str, second: str, certain: bool) -> bool:
    """Whether `second` only works as the rest of `first`. That is `certain` if both carry one answer's label."""
    if len(first) > _LONGEST or not second.strip() or second.lstrip().startswith(("%", "!")):
        return False
    if definitions(first) & definitions(second):
        return False
    head, tail = _lines(first), _lines(second)
    if is_cut_short(first):
        is_middle = (certain or second[0].isspace()) and '"""' not in second
        return is_middle or not is_cut_short(f"{first}\n{second}")
    if not head or not tail:
        return certain and bool(written_file(first))
    if _MID_STATEMENT.match(tail[0]) or head[-1].startswith("@"):
        return True
    if tail[0][0].isspace():
        return _goes_on_inside(head, tail, certain)
    return bool(written_file(first)) and (certain or _completes_program(without_writefile(first), second))


def _lines(source: str) -> list[str]:
    return [line.rstrip() for line in bare(source).split("\n") if line.strip()]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _goes_on_inside(head: list[str], tail: list[str], certain: bool) -> bool:
    """IPython also runs a cell that is indented as a whole, such as a pasted try-out."""
    if not _indent(head[-1]):
        return head[-1].endswith(":")
    has_ended = head[-1].lstrip().startswith(("return", "raise")) and _indent(head[-1]) <= _indent(tail[0])
    return certain or not has_ended or bool(_INSIDE.match(tail[0]))


def _completes_program(program: str, rest: str) -> bool:
    """A program is one file. One that prints is complete, and what follows it is a try-out."""
    printers = {name for name in definitions(program) if _PRINTS.search(bindings(program)[name])}

    def prints(source: str) -> bool:
        code = "".join(bare(statement) for statement in statements(source) if not definitions(statement))
        return bool(_PRINTS.search(code) or printers & words(code))

    if prints(program):
        return False
    uses_program = not words(bare(rest)).isdisjoint(bindings(program))
    return uses_program or len(_lines(rest)) > 3
