"""A pandas DataFrame or Series as plain data. pandas is touched only once something else has loaded it."""

import importlib
import math
import sys
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Table:
    """What was a DataFrame or a Series. A Series has no `columns`, and one cell in each row."""

    columns: list[Any] | None
    index: list[Any]
    rows: list[list[Any]]
    name: Any = field(default=None, compare=False)
    index_names: list[Any] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        # It may come from the student's process.
        lists = [self.columns or [], self.index, self.rows, self.index_names, *self.rows]
        if any(type(part) is not list for part in lists) or len(self.index) != len(self.rows):
            raise ValueError("not a table")
        if any(len(row) != self.width for row in self.rows):
            raise ValueError("not a table")

    @property
    def kind(self) -> str:
        return "Series" if self.columns is None else "DataFrame"

    @property
    def width(self) -> int:
        return 1 if self.columns is None else len(self.columns)

    def __repr__(self) -> str:
        if self.columns is None:
            return f"Series({[row[0] for row in self.rows]!r}, index={self.index!r})"
        return f"DataFrame({self.rows!r}, columns={self.columns!r}, index={self.index!r})"

    def to_pandas(self) -> Any:
        pandas = importlib.import_module("pandas")
        index = pandas.Index(self.index)
        if index.nlevels == len(self.index_names):
            index.names = self.index_names
        if self.columns is None:
            return pandas.Series([row[0] for row in self.rows], index=index, name=self.name)
        return pandas.DataFrame(self.rows, index=index, columns=pandas.Index(self.columns))


def table_parts(table: Any) -> list[Any]:
    """The fields of the `Table` for a DataFrame or a Series."""
    is_series = table.ndim == 1
    columns = [cells(table)] if is_series else [cells(column) for _, column in table.items()]
    rows = [[column[r] for column in columns] for r in range(len(table))]
    heads, name = (None, table.name) if is_series else (cells(table.columns), None)
    return [heads, cells(table.index), rows, name, list(table.index.names)]


def cells(column: Any) -> list[Any]:
    """The values of a column or an index. Every kind of missing value becomes NaN, and a bin or a period its text."""
    pandas = sys.modules["pandas"]

    def cell(value: Any) -> Any:
        if value is None or value is pandas.NA or value is pandas.NaT:
            return math.nan
        if type(value) is tuple:
            return tuple(map(cell, value))
        return str(value) if isinstance(value, (pandas.Interval, pandas.Period)) else value

    return [cell(value) for value in column.tolist()]
