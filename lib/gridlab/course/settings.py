"""The course's settings, read from its optional gridlab.toml."""

import codecs
import difflib
import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from gridlab.course.late import Deadline
from gridlab.errors import GridlabError

_LATE_KEYS = ("grace_minutes", "penalty_per_day")


@dataclass(frozen=True)
class Settings:
    timezone: ZoneInfo = ZoneInfo("UTC")
    roster: Path | None = None
    runner: Literal["sandbox", "kernel"] = "sandbox"
    memory_mb: int | None = None
    cell_seconds: float | None = None
    deadlines: Mapping[str, Deadline] = field(default_factory=dict)

    def deadline(self, lab: str) -> Deadline | None:
        """None when the lab has no due date."""
        return self.deadlines.get(lab)


def load_settings(course_root: Path) -> Settings:
    """Read and check the whole file, so that a slip is reported before anything is graded."""
    path = course_root / "gridlab.toml"
    try:
        return _settings(_read(path), course_root)
    except GridlabError as error:
        raise GridlabError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return tomllib.loads(data.decode("utf-16" if wide else "utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise GridlabError(f"it cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise GridlabError("it is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise GridlabError(f'{error}. Put text and dates in quotes, as in due = "2030-01-15 23:59".') from None


def _settings(top: dict[str, Any], root: Path) -> Settings:
    if top.get("version", 1) != 1:
        raise GridlabError(f"version is {top['version']!r}, but this gridlab reads version = 1. Upgrade gridlab.")
    _table(top, "", ("version", "timezone", "roster", "grading", "labs", *_LATE_KEYS))
    zone = _zone(top.get("timezone", "UTC"))
    grading = _table(top.get("grading", {}), "grading", ("runner", "memory_mb", "cell_seconds"))
    runner = grading.get("runner", "sandbox")
    if runner not in ("sandbox", "kernel"):
        raise GridlabError(f'grading.runner is {runner!r}. Use "sandbox" or "kernel".')
    memory = _number(grading, "grading.", "memory_mb", 64, 1_000_000)
    seconds = _number(grading, "grading.", "cell_seconds", 0.1, 86_400)
    _late_rules(top, "")
    labs = _table(top.get("labs", {}), "labs")
    deadlines = {lab: deadline for lab in labs if (deadline := _deadline(lab, top, zone, root))}
    roster = _roster(top.get("roster"), root)
    return Settings(zone, roster, runner, None if memory is None else int(memory), seconds, deadlines)


def _deadline(lab: str, top: dict[str, Any], zone: ZoneInfo, root: Path) -> Deadline | None:
    where = f"labs.{lab}"
    table = _table(top["labs"][lab], where, ("due", "extensions", *_LATE_KEYS))
    # A misspelt lab would otherwise lose its deadline without a word.
    known = [folder.name for folder in (root / "source").glob("*") if folder.is_dir()]
    if known and lab not in known:
        raise GridlabError(f"[{where}] names no lab in source/. {_suggest(lab, known)}")
    grace, per_day = _late_rules(top | table, f"{where}.")
    extensions = _table(table.get("extensions", {}), f"{where}.extensions")
    if "due" not in table:
        if extensions:
            raise GridlabError(f'[{where}] has extensions but no due date. Add one, as in due = "2030-01-15 23:59".')
        return None
    dates = {student: _moment(value, f"{where}.extensions.{student}", zone) for student, value in _flat(extensions)}
    return Deadline(_moment(table["due"], f"{where}.due", zone), timedelta(minutes=grace or 0), per_day, dates)


def _late_rules(table: dict[str, Any], where: str) -> tuple[float | None, float | None]:
    return _number(table, where, "grace_minutes", 0, 525_600), _number(table, where, "penalty_per_day", 0, 100)


def _flat(table: dict[str, Any], prefix: str = "") -> list[tuple[str, object]]:
    """Undo TOML's reading of an unquoted id with a dot, such as a.student, as a table within a table."""
    pairs: list[tuple[str, object]] = []
    for key, value in table.items():
        pairs += _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
    return pairs


def _moment(value: object, where: str, zone: ZoneInfo) -> datetime:
    """A date alone means the end of that day."""
    try:
        if isinstance(value, str):
            text = value.strip()
            value = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        pass
    if not isinstance(value, date) or not 1970 < value.year < 9000:
        raise GridlabError(f'{where} is "{value}", which is not a date. Write it year first: "2030-01-15 23:59".')
    if not isinstance(value, datetime):
        return datetime.combine(value, time.max, zone).replace(fold=1)
    if value.tzinfo:
        return value.astimezone(zone)
    first, second = value.replace(tzinfo=zone), value.replace(tzinfo=zone, fold=1)
    if first.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != value:
        raise GridlabError(f"{where} is {value}, a time that the clocks skip in {zone}. Choose another time.")
    if first.utcoffset() != second.utcoffset():
        raise GridlabError(f'{where} is {value}, which comes twice in {zone}. Write "{first}" or "{second}".')
    return first


def _zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        close = difflib.get_close_matches(str(name).title(), available_timezones(), n=1)
        example = close[0] if close else "Europe/London"
        raise GridlabError(f'timezone {name!r} is not known. Use a name such as "{example}".') from None


def _roster(name: object, root: Path) -> Path | None:
    path = root / Path(str("roster.csv" if name is None else name)).expanduser()
    if path.is_file():
        return path
    if name is None:
        return None
    raise GridlabError(f"roster is {name!r}, but there is no file {path}. Put it there, or remove the setting.")


def _number(table: dict[str, Any], where: str, key: str, low: float, high: float) -> float | None:
    value = table.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value) or not low <= value <= high:
        raise GridlabError(f"{where}{key} is {value!r}. Give a plain number from {low} to {high}, without quotes.")
    return float(value)


def _table(value: object, where: str, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GridlabError(f"{where} must be a section: write [{where}] on a line, with its settings below.")
    for key in value:
        if keys and key not in keys:
            place = f"in [{where}]" if where else "at the top of the file"
            if where and key in ("version", "timezone", "roster", *_LATE_KEYS):
                raise GridlabError(f"{key} is not a setting {place}. Move it above the first [section].")
            raise GridlabError(f"{key} is not a setting {place}. {_suggest(key, keys)}")
    return value


def _suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"The choices are {', '.join(sorted(choices))}."
