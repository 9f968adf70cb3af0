"""Reading a CSV file however a spreadsheet saved it, and writing one that any can open."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from gridlab.disk import encoding_of
from gridlab.errors import GridlabError

_MAX_BYTES = 50_000_000


@dataclass(frozen=True)
class CsvTable:
    """Cells exactly as saved. Every row is as wide as the header, and none is empty."""

    header: list[str]
    rows: list[list[str]]
    delimiter: str = ","
    quoted: bool = False  # Every cell is written in quotes.
    tabs_in: str = ""  # A file with this ending is written with tabs, in UTF-16.
    encoding: str = "utf-8"  # In which it was read.

    def cut_to(self, columns: Sequence[int]) -> "CsvTable":
        header, *rows = ([row[index] for index in columns] for row in [self.header, *self.rows])
        return replace(self, header=header, rows=rows)


def read_table(path: Path, is_heading: Callable[[str], bool]) -> CsvTable:
    """The header is the early row with the most known headings, under whichever delimiter finds the most."""
    text, encoding = _text(path)
    text = re.sub(r'\A"?sep=.?"?[,;\t]*(?=[\r\n])', "", text)
    _, _, start, delimiter = max(
        (sum(map(is_heading, row)), sum(map(bool, row)) > 1, -number, delimiter)
        for delimiter in ",;\t|"
        for number, row in enumerate(_opening(text, delimiter))
    )
    if not any(map(is_heading, _opening(text, delimiter)[-start])):
        start = 0
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=_is_padded(text))
    try:
        lines = [(reader.line_num, row) for row in islice(reader, -start, None) if any(map(str.strip, row))]
    except csv.Error as error:
        raise GridlabError(f"{path}, line {reader.line_num}: {error}. Look for a quote that is not closed.") from None
    if not lines:
        raise GridlabError(f"{path} is empty. Export the class list again.")
    header, odd_quotes = lines[0][1], text.count('"') % 2
    for line, row in lines:
        if any(map(str.strip, row[len(header) :])):
            raise GridlabError(
                f"{path}, line {line}: there are {len(row)} cells under {len(header)} headings. "
                f"Put quotes around any cell that holds {delimiter!r}."
            )
        if odd_quotes and re.search(r"[\r\n]", "".join(row)):
            raise GridlabError(f"{path}: a quote is still open at line {line}. Close it, or export the file again.")
    width = max(index + 1 for _, row in lines for index, cell in enumerate(row) if cell.strip())
    rows = [(row + [""] * width)[:width] for _, row in lines]
    return CsvTable(rows[0], [row for row in rows[1:] if row != rows[0]], delimiter, encoding=encoding)


def number(cell: str) -> float | None:
    """A maximum or a mark, with a decimal point or a decimal comma."""
    text = unicodedata.normalize("NFKC", cell).strip().replace(",", ".")
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?([eE][+-]?\d\d?)?", text) else None


def as_file(table: CsvTable, ending: str) -> bytes:
    """A cell that a spreadsheet would run as a formula gains an apostrophe."""
    rows = [[f"'{cell}" if _is_formula(cell) else cell for cell in row] for row in [table.header, *table.rows]]
    tabbed = bool(table.tabs_in) and ending.lower() == table.tabs_in
    # Quoted, a semicolon or a tab cannot start a new cell in a spreadsheet that splits on it.
    quoted = table.quoted or any(re.search(r"[,;\t]\s*[=+@-]", cell) for row in rows for cell in row)
    text, delimiter = io.StringIO(), "\t" if tabbed else table.delimiter
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerows(rows)
    # Excel needs a byte-order mark to read accents.
    return text.getvalue().encode("utf-16" if tabbed else "utf-8" if text.getvalue().isascii() else "utf-8-sig")


def has_formulas(table: CsvTable) -> bool:
    return any(_is_formula(cell) for row in [table.header, *table.rows] for cell in row)


def _is_formula(cell: str) -> bool:
    """A negative number, or the dash that Moodle writes for no date, is none."""
    bare = cell.strip()
    return bare.startswith(("=", "+", "-", "@")) and bare != "-" and number(bare) is None


def _is_padded(text: str) -> bool:
    return bool(re.search(r'", +"|"; +"', text[:2000]))


def _opening(text: str, delimiter: str) -> Sequence[list[str]]:
    reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
    return list(islice(reader, 30)) or [[]]


def _text(path: Path) -> tuple[str, str]:
    """With its encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise GridlabError(f"The roster {path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > _MAX_BYTES or data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b")):
        raise GridlabError(f"{path} is not a CSV file of up to 50 MB. Open it and save it as CSV UTF-8.")
    encoding = encoding_of(data)
    return data.decode(encoding, errors="replace").replace("\ufeff", "").replace("\0", "").rstrip("\x1a"), encoding
