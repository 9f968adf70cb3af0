"""Who has which answer open. A hold only steers other markers elsewhere; it is the save that guards a mark."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

_SECONDS = 150  # An open page renews its hold. A browser may slow a hidden page's timers to one a minute.


class Marker(NamedTuple):
    """`browser` tells apart two markers who give one name."""

    name: str
    browser: str


class Holds:
    """Kept in a scratch file, so that two desks on one course see each other's. Each marker holds one thing."""

    def __init__(self, path: Path, lab: str) -> None:
        self._lab = lab
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS hold_v1 (lab, browser, name, queue, item, until, PRIMARY KEY (lab, browser))"
        )

    def others(self, marker: Marker, queue: str) -> dict[str, str]:
        """The name of the marker who holds each item. `queue` is a task's key, or '' for the doubts."""
        query = "SELECT item, name FROM hold_v1 WHERE lab = ? AND queue = ? AND browser != ? AND until > ?"
        return dict(self._db.execute(query, (self._lab, queue, marker.browser, time.time())))

    def take_first(self, marker: Marker, queue: str, items: list[str]) -> str | None:
        """Let go of what the marker held, and take the first of these that nobody holds."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            held = self.others(marker, queue)
            item = next((item for item in items if item not in held), None)
            row = (self._lab, marker.browser, marker.name, queue, item, time.time() + _SECONDS if item else 0)
            self._db.execute("REPLACE INTO hold_v1 VALUES (?, ?, ?, ?, ?, ?)", row)
        return item

    def own(self, marker: Marker, queue: str) -> str | None:
        query = "SELECT item FROM hold_v1 WHERE lab = ? AND queue = ? AND browser = ?"
        row = self._db.execute(query, (self._lab, queue, marker.browser)).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self._db.close()
