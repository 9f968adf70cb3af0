"""The ways in which a checked number file may be set out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gridlab.reference import number_files

Rows = list[list[int]]


@dataclass(frozen=True)
class Layout:
    """The spaces between numbers and around rows, and how the file ends. `width` lines the columns up."""

    between: str = " "
    before: str = ""
    after: str = ""
    end: str = "\n"
    width: int = 0

    def write(self, rows: Rows) -> str:
        lines = (self.before + self.between.join(str(n).rjust(self.width) for n in row) + self.after for row in rows)
        return "\n".join(lines) + self.end


TIDY = Layout()
UNTIDY = (
    Layout(end=""),
    Layout(after=" "),
    Layout(before=" "),
    Layout(between="  "),
    Layout(width=2),
    Layout(between="     ", before="  ", after="   ", end=""),
)


def simpler(text: str, smaller_rows: Iterable[Rows]) -> Iterator[str]:
    """The same numbers set out tidily, then smaller contents in the same layout, since that may be the trouble."""
    rows = number_files.parse(text)
    layout = next(layout for layout in (TIDY, *UNTIDY) if layout.write(rows) == text)
    if layout != TIDY:
        yield TIDY.write(rows)
    yield from map(layout.write, smaller_rows)
