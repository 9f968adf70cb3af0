"""The gradebook's note of the format that the course's stored data is in."""

from typing import Any, NamedTuple

from sqlalchemy import Column, Integer, MetaData, Table, delete, insert, inspect, select

_FORMAT = Table("gridlab_format", MetaData(), Column("version", Integer), Column("steps", Integer))


class Format(NamedTuple):
    """`steps` counts those that an unfinished upgrade from `version` has made."""

    version: int
    steps: int = 0


def format_of(connection: Any) -> Format | None:
    row = connection.execute(select(_FORMAT)).first() if inspect(connection).has_table(_FORMAT.name) else None
    return Format(*row) if row else None


def set_format(connection: Any, stored: Format) -> None:
    """The caller commits."""
    _FORMAT.create(connection, checkfirst=True)
    connection.execute(delete(_FORMAT))
    connection.execute(insert(_FORMAT).values(stored._asdict()))
