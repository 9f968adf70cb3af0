"""Who has which answer open. A hold only steers other markers elsewhere; it is the save that guards a mark."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

_SECONDS = 150  # An open page renews its hold. A browser may slow a hidden page's timers to one a minute.


class Marker(NamedTuple):
    """`page` is the id of an open page, which tells apart two tabs, and two markers who give one name."""

    name: str
    page: str


class Holds:
    """Kept in a scratch file, so that two desks on one course see each other's. Each page holds one thing."""

    def __init__(self, path: Path, lab: str) -> None:
        self._lab = lab
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS hold (lab, page, name, queue, item, until)")

    def others(self, marker: Marker, queue: str) -> dict[str, str]:
        """The name of the marker who holds each item. `queue` is a task's key, or '' for the doubts."""
        query = "SELECT item, name FROM hold WHERE lab = ? AND queue = ? AND page != ? AND until > ?"
        return dict(self._db.execute(query, (self._lab, queue, marker.page, time.time())))

    def take_first(self, marker: Marker, queue: str, items: list[str]) -> str | None:
        """Let go of what the marker held, and take the first of these that nobody holds."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self.release(marker.page)
            held = self.others(marker, queue)
            if item := next((item for item in items if item not in held), None):
                row = (self._lab, marker.page, marker.name, queue, item, time.time() + _SECONDS)
                self._db.execute("INSERT INTO hold VALUES (?, ?, ?, ?, ?, ?)", row)
        return item

    def release(self, page: str) -> None:
        self._db.execute("DELETE FROM hold WHERE page = ? OR until < ?", (page, time.time()))

    def close(self) -> None:
        self._db.close()
