"""gridlab's own tables in the gradebook. They lie beside nbgrader's, so that one transaction can change both."""

import json
from collections import defaultdict
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec
from sqlalchemy import Column, Integer, MetaData, String, Table, Text, delete, insert, inspect, select
from sqlalchemy.dialects.mysql import LONGTEXT

from gridlab.errors import GridlabError

SCHEMA = MetaData()
JSON = Text().with_variant(LONGTEXT(), "mysql")  # MySQL's TEXT holds only 64 kB.

RecordKind = Literal["rubric", "ticks", "decision", "flag", "hint"]
_T = TypeVar("_T")

VERSION = 2

RECORDS = Table(
    "gridlab_record",
    SCHEMA,
    *(Column(name, String(190), primary_key=True) for name in ("lab", "kind", "student", "name")),
    Column("version", Integer, nullable=False),
    Column("value", Text, nullable=False),
)

_FORMAT = Table("gridlab_format", MetaData(), Column("version", Integer), Column("steps", Integer))


class StoredValues(Generic[_T]):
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


class Records:
    """What one lab's markers record beyond nbgrader's marks and comments.

    `student` is '' for what is no student's.
    """

    def __init__(self, db: Any, lab: str) -> None:
        self._db, self._lab = db, lab
        self._stored: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for row in db.execute(select(RECORDS).where(RECORDS.c.lab == lab)).all():
            require_version(row.version)
            self._stored[row.kind, row.student][row.name] = row.value

    def get(self, kind: RecordKind, student: str, name: str) -> Any:
        return json.loads(self._stored[kind, student].get(name, "null"))

    def all_of(self, kind: RecordKind, student: str) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in self._stored[kind, student].items()}

    def put(self, kind: RecordKind, student: str, name: str, value: Any) -> None:
        """None removes the record. The caller commits."""
        key = {"lab": self._lab, "kind": kind, "student": student, "name": name}
        self._db.execute(delete(RECORDS).filter_by(**key))
        self._stored[kind, student].pop(name, None)
        if value is not None:
            self._stored[kind, student][name] = text = json.dumps(value)
            self._db.execute(insert(RECORDS).values(**key, version=VERSION, value=text))


class Format(NamedTuple):
    """That of the course's stored data. `steps` counts those that an unfinished upgrade from `version` has made."""

    version: int
    steps: int = 0


def require_version(version: int) -> None:
    if version != VERSION:
        raise GridlabError(
            f"The gradebook holds marking records of version {version}, but this gridlab reads version {VERSION}. "
            "Upgrade gridlab."
        )


def format_of(connection: Any) -> Format | None:
    row = connection.execute(select(_FORMAT)).first() if inspect(connection).has_table(_FORMAT.name) else None
    return Format(*row) if row else None


def set_format(connection: Any, stored: Format) -> None:
    """The caller commits."""
    _FORMAT.create(connection, checkfirst=True)
    connection.execute(delete(_FORMAT))
    connection.execute(insert(_FORMAT).values(stored._asdict()))
