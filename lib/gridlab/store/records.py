"""What markers record beyond nbgrader's marks and comments: rubrics, ticks, decisions, flags and hints.

It lies in a table of our own inside the gradebook, so that it is stored in one transaction with the mark.
"""

import json
from collections import defaultdict
from typing import Any

from sqlalchemy import Column, Integer, String, Table, Text, delete, insert, select

from gridlab.errors import GridlabError
from gridlab.store.tables import SCHEMA

VERSION = 2

RECORDS = Table(
    "gridlab_record",
    SCHEMA,
    *(Column(name, String(190), primary_key=True) for name in ("lab", "kind", "student", "name")),
    Column("version", Integer, nullable=False),
    Column("value", Text, nullable=False),
)


class Records:
    """One lab's records. `kind` is rubric, ticks, decision, flag or hint. `student` is '' for what is no student's."""

    def __init__(self, db: Any, lab: str) -> None:
        self._db, self._lab = db, lab
        self._stored: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for row in db.execute(select(RECORDS).where(RECORDS.c.lab == lab)).all():
            require_version(row.version)
            self._stored[row.kind, row.student][row.name] = row.value

    def get(self, kind: str, student: str, name: str) -> Any:
        return json.loads(self._stored[kind, student].get(name, "null"))

    def all_of(self, kind: str, student: str) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in self._stored[kind, student].items()}

    def put(self, kind: str, student: str, name: str, value: Any) -> None:
        """None removes the record. The caller commits."""
        key = {"lab": self._lab, "kind": kind, "student": student, "name": name}
        self._db.execute(delete(RECORDS).filter_by(**key))
        self._stored[kind, student].pop(name, None)
        if value is not None:
            self._stored[kind, student][name] = text = json.dumps(value)
            self._db.execute(insert(RECORDS).values(**key, version=VERSION, value=text))


def require_version(version: int) -> None:
    if version != VERSION:
        raise GridlabError(
            f"The gradebook holds marking records of version {version}, but this gridlab reads version {VERSION}. "
            "Upgrade gridlab."
        )
