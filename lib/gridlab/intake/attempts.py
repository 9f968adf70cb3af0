"""Which of a student's attempts counts: the latest that has a notebook. Work seen before never displaces later work."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from gridlab.intake.contents import Contents, arrange
from gridlab.intake.files import File, printable
from gridlab.intake.layouts import Attempt
from gridlab.intake.store import Store, Version
from gridlab.lms.times import to_timestamp


@dataclass
class Outcome:
    """What became of one student's part of a download."""

    installed: bool = False  # Other work counts now than before.
    lack: str = ""  # Why the latest attempt has no notebook.
    doubt: str | None = None  # None when nothing was learnt about the work that counts.
    hashes: set[bytes] = field(default_factory=set)
    unused: list[tuple[File, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def take_attempts(
    student: str, attempts: list[Attempt], source: str, store: Store, notebooks: Sequence[str]
) -> Outcome:
    """Go through them from the latest back. The first with a notebook is the one to grade."""
    outcome, best = Outcome(), None
    for attempt in sorted(attempts, key=order, reverse=True):
        with ExitStack() as stack:
            contents = arrange(attempt.files, notebooks, stack)
            stamp = to_timestamp(attempt.time) if attempt.time else ""
            version = Version(contents.digest, source, attempt.sequence, stamp, _modified(attempt), attempt.late)
            outcome.unused += [(file, refusal(file)) for file in contents.refused]
            outcome.hashes |= contents.hashes
            if contents.has_notebook and not best:
                best = version
                _offer(student, version, contents, store, outcome)
                if attempt.unread_time and outcome.doubt is not None:
                    outcome.doubt = f"The time {attempt.unread_time!r} is unclear, so no lateness is counted."
                    outcome.notes.append(_unclear(attempt.unread_time))
                continue
            store.keep(student, version, contents)
            if not best:
                outcome.lack = outcome.lack or lack(contents)
                unused = list(contents.files.values()) or ([] if contents.refused else attempt.files)
                outcome.unused += [(file, f"No notebook: {lack(contents)}.") for file in unused]
            elif contents.has_notebook and outcome.doubt is not None and _is_rival(attempt, version, best):
                outcome.doubt = "Two attempts came in together, and no time tells which is the later."
    return outcome


def order(attempt: Attempt) -> tuple[int, float, float]:
    return attempt.sequence, attempt.time.timestamp() if attempt.time else 0, _modified(attempt)


def lack(contents: Contents) -> str:
    if contents.refused:
        return f"{printable(contents.refused[0].shown)} was refused, as {contents.refused[0].refused}"
    names = [path.rpartition("/")[2] for path in contents.files]
    if not names:
        return "sent no file of their own"
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"sent only {printable(', '.join(names[:3]))}{more}"


def refusal(file: File) -> str:
    return f"Refused: {file.refused}."


def _offer(student: str, new: Version, contents: Contents, store: Store, outcome: Outcome) -> None:
    """Install an attempt, unless it is there already or a later one is."""
    old = store.current(student)
    if old and old.digest == new.digest and not (new.sequence and old.sequence and new.sequence != old.sequence):
        # The same work again, perhaps now with a worksheet, in another time zone, or no longer marked late.
        if new.source != "plain" or new.timestamp:
            latest = replace(new, timestamp=new.timestamp or old.timestamp, modified=old.modified)
            if latest != old:
                store.update(student, latest)
                outcome.doubt = ""
        return
    outcome.doubt = ""
    if old:
        old = replace(old, timestamp=store.as_it_is(student).timestamp)  # nbgrader may have collected since.
        kept = store.kept(student)
        seen = any(v.digest == new.digest or store.hashes(student, name) == contents.hashes for name, v in kept.items())
        if _is_earlier(new, old, list(kept.values()), seen):
            store.keep(student, new, contents)
            reason = (
                f"A later or chosen attempt is already in, so this one is kept in attempts/{student}/{store.lab}. "
                f"To grade it instead, move submitted/{student}/{store.lab} away and take it in again."
            )
            outcome.unused += [(file, reason) for path, file in contents.files.items() if ".ipynb" in path]
            outcome.doubt = None
            return
        if new.source == "moodle" and new.timestamp and new.timestamp == old.timestamp:
            outcome.notes.append("the work has changed but the worksheet's time has not. Download a new worksheet.")
        if old.timestamp and not new.timestamp:
            outcome.notes.append(f"the new work has no time, so no lateness is counted. The last had {old.timestamp}.")
        by_hand = old.source == "plain" and new.source != "plain" and not (old.timestamp and new.timestamp)
        if by_hand and store.hashes(student) != contents.hashes:
            outcome.doubt = f"This work from {new.source.title()} has replaced a copy that was put in by hand."
    store.install(student, new, contents)
    outcome.installed = True


def _is_earlier(new: Version, old: Version, kept: list[Version], seen: bool) -> bool:
    """By the surest sign that there is. A file's own date is the last, since an LMS dates its files by the download."""
    if new.sequence:
        known = [v.sequence for v in (old, *kept) if v.sequence and v.source in (new.source, "")]
        has_come = any(v.name == new.name for v in kept)
        if has_come or (old.source == new.source and old.sequence not in (0, new.sequence)):
            return has_come or new.sequence < old.sequence
        if new.sequence < max(known, default=0) and not old.sequence:
            return True
    timed = bool(new.timestamp and old.timestamp) and new.timestamp != old.timestamp
    dated = bool(new.modified and old.modified) and new.modified != old.modified
    if new.source == "moodle":  # A new worksheet may lie beside an old download, so any sign of age counts.
        return seen or (timed and new.timestamp < old.timestamp) or (dated and new.modified < old.modified)
    if timed:
        return new.timestamp < old.timestamp or any(
            (v.digest, v.timestamp) == (new.digest, new.timestamp) for v in kept
        )
    if new.source == "plain" and old.source not in ("plain", ""):  # A copy put in by hand.
        return seen
    return seen or (dated and new.modified < old.modified)


def _is_rival(attempt: Attempt, version: Version, best: Version) -> bool:
    """Other work that only the files' own dates put before the best."""
    untimed = version.source == "plain" and not (version.timestamp and best.timestamp)
    return version.digest != best.digest and (untimed or bool(attempt.unread_time))


def _unclear(time: str) -> str:
    note = f"the time {time!r} is unclear, so none is recorded."
    if zone := re.search(r"\b[A-Z]{3,4}$", time):
        note += f" Set timezone in gridlab.toml to a zone that uses {zone[0]}, and take the download in again."
    return note


def _modified(attempt: Attempt) -> float:
    return max((file.modified for file in attempt.files), default=0)
