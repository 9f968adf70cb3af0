"""gridlab's own tables in the gradebook. They lie beside nbgrader's, so that one transaction can change both."""

from collections import defaultdict
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select
from sqlalchemy.dialects.mysql import LONGTEXT

from gridlab.errors import GridlabError

SCHEMA = MetaData()
JSON = Text().with_variant(LONGTEXT(), "mysql")  # MySQL's TEXT holds only 64 kB.

_T = TypeVar("_T")


class Rows(Generic[_T]):
    """A table of values of one type, by lab, student and name. The caller commits."""

    def __init__(self, table: str, kind: type[_T]) -> None:
        keys = (Column(name, String(190), primary_key=True) for name in ("lab", "student", "name"))
        self._table = Table(table, SCHEMA, *keys, Column("value", JSON, nullable=False))
        self._decoder = msgspec.json.Decoder(kind)

    def by_name(self, db: Any, lab: str, student: str | None = None) -> dict[str, dict[str, _T]]:
        """By student, and then by name."""
        found: dict[str, dict[str, _T]] = defaultdict(dict)
        only = {} if student is None else {"student": student}
        for row in db.execute(select(self._table).filter_by(lab=lab, **only).order_by("student", "name")):
            try:
                found[row.student][row.name] = self._decoder.decode(row.value)
            except msgspec.MsgspecError as error:
                raise GridlabError(
                    f"The gradebook's table {self._table.name} has a damaged row for {lab} {row.student}: {error}. "
                    "Restore the gradebook from a backup."
                ) from None
        return found

    def by_student(self, db: Any, lab: str) -> dict[str, _T]:
        """For a table with one value to a student."""
        return {student: values[""] for student, values in self.by_name(db, lab).items()}

    def put(self, db: Any, lab: str, student: str, value: _T | None, name: str = "") -> None:
        """None removes the row."""
        key = {"lab": lab, "student": student, "name": name}
        db.execute(delete(self._table).filter_by(**key))
        if value is not None:
            db.execute(insert(self._table).values(**key, value=msgspec.json.encode(value).decode()))
