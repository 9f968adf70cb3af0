"""The course's settings, read from its optional gridlab.toml."""

import difflib
import ipaddress
import math
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from gridlab.course.late import Deadline
from gridlab.disk import to_text
from gridlab.errors import GridlabError

FORMAT = 2  # Of a course and all that is stored in it.
_LATE_KEYS = ("grace_minutes", "penalty_per_day")
_TOP_KEYS = ("version", "timezone", "roster", "dropped", *_LATE_KEYS)
_LAB_KEYS = ("due", "extensions", "groups", "bonus", "practice", "hand_out", "canvas", *_LATE_KEYS)
_GRADING_KEYS = ("runner", "memory_mb", "cell_seconds", "allow_unprotected")


@dataclass(frozen=True)
class LabSettings:
    """Students are as the file names them: by any id, username or email. `Enrolment` says whom each one means."""

    due: datetime | None = None
    extensions: Mapping[str, datetime] = field(default_factory=dict)
    grace_minutes: float | None = None
    penalty_per_day: float | None = None
    groups: tuple[tuple[str, ...], ...] = ()
    bonus: tuple[str, ...] = ()  # Tasks that are left out of the maximum.
    practice: bool | None = None  # None when the file does not say.
    hand_out: tuple[str, ...] = ()  # Files that go to students although nothing names them.
    canvas: int | None = None  # The assignment's id there.


@dataclass(frozen=True)
class CanvasSettings:
    url: str  # Only the scheme and the host.
    course: int


@dataclass(frozen=True)
class Settings:
    timezone: ZoneInfo = ZoneInfo("UTC")
    roster: Path | None = None
    runner: Literal["sandbox", "kernel"] = "sandbox"
    memory_mb: int | None = None
    cell_seconds: float | None = None
    grace_minutes: float | None = None
    penalty_per_day: float | None = None
    dropped: tuple[str, ...] = ()
    labs: Mapping[str, LabSettings] = field(default_factory=dict)
    version: int | None = None  # The format that the file says the labs are written for.
    allow_unprotected: bool = False  # Whether student code may run where it can reach the instructor's files.
    canvas: CanvasSettings | None = None

    @property
    def accepts_risk(self) -> bool:
        """To ask for the plain kernel is to ask for no protection."""
        return self.allow_unprotected or self.runner == "kernel"

    def lab(self, name: str) -> LabSettings:
        """A lab that has no section of its own goes by the course's rules for late work."""
        return self.labs.get(name, LabSettings(grace_minutes=self.grace_minutes, penalty_per_day=self.penalty_per_day))

    def deadline(self, lab: str, due: datetime | None = None) -> Deadline | None:
        """The lab's rules around `due`, or else around its date in the file. None when there is neither."""
        own = self.lab(lab)
        due = due.astimezone(self.timezone) if due else own.due
        if not due:
            return None
        return Deadline(due, timedelta(minutes=own.grace_minutes or 0), own.penalty_per_day, own.extensions)


def load_settings(course_root: Path) -> Settings:
    """Read and check the whole file, so that a slip is reported before anything is graded."""
    path = course_root / "gridlab.toml"
    try:
        return _settings(_read(path), course_root)
    except GridlabError as error:
        raise GridlabError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := to_text(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise GridlabError(f"it cannot be read: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise GridlabError(_syntax_advice(text, error)) from None


def _syntax_advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The commonest slip is to paste in a section that the file has already."""
    sections = set()
    for number, line in enumerate(text.splitlines(), 1):
        if section := re.match(r"\s*(\[[\w.\"' -]+\])\s*(#|$)", line):
            if section[1] in sections:
                remedy = "Move the settings below it up to the first, and delete that line."
                return f"line {number} starts a second {section[1]}. {remedy}"
            sections.add(section[1])
    quotes = 'Put text and dates in quotes, as in due = "2030-01-15 23:59".'
    return f"{error}. Write each section and setting once. {quotes}"


def _settings(top: dict[str, Any], root: Path) -> Settings:
    if (version := top.get("version")) is not None and (type(version) is not int or version < 1):
        raise GridlabError(f"version is {version!r}. Write it as a whole number without quotes, as in version = 1.")
    if version and version > FORMAT:
        raise GridlabError(f"version is {version!r}, but this gridlab reads version = {FORMAT}. Upgrade gridlab.")
    _table(top, "", (*_TOP_KEYS, "grading", "canvas", "labs"))
    zone = _zone(top.get("timezone", "UTC"))
    grading = _table(top.get("grading", {}), "grading", _GRADING_KEYS)
    runner = grading.get("runner", "sandbox")
    if runner not in ("sandbox", "kernel"):
        raise GridlabError(f'grading.runner is {runner!r}. Use "sandbox" or "kernel".')
    if not isinstance(unprotected := grading.get("allow_unprotected", False), bool):
        raise GridlabError(f"grading.allow_unprotected is {unprotected!r}. Write true or false, without quotes.")
    memory = _number(grading, "grading.", "memory_mb", 64, 1_000_000)
    seconds = _number(grading, "grading.", "cell_seconds", 0.1, 86_400)
    grace, per_day = _late_rules(top, "")
    labs = {lab: _lab(lab, top, zone, root) for lab in _table(top.get("labs", {}), "labs")}
    roster = _roster(top.get("roster"), root)
    dropped = _names(top.get("dropped", []), "dropped", '["s003"]')
    memory_mb = None if memory is None else int(memory)
    canvas = _canvas(top["canvas"]) if "canvas" in top else None
    return Settings(
        zone, roster, runner, memory_mb, seconds, grace, per_day, dropped, labs, version, unprotected, canvas
    )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _canvas(value: object) -> CanvasSettings:
    """No value is quoted back, since a token may have been pasted there."""
    if isinstance(value, dict) and "token" in value:
        raise GridlabError("a token belongs in no file. Delete that line, and put it in the variable CANVAS_TOKEN.")
    table = _table(value, "canvas", ("url", "course"))
    found = re.match(r"(https?)://([a-z0-9.-]+|\[::1\])(:\d{1,5})?(?=/|$)", str(table.get("url")).strip().lower())
    if not found or not (found[1] == "https" or is_loopback(found[0])):
        raise GridlabError('canvas.url must be an https address, as in url = "https://canvas.example.edu".')
    return CanvasSettings(found[0], _canvas_id(table.get("course"), "canvas.course", "courses"))


def _canvas_id(value: object, where: str, kind: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,19}", str(value)):
        raise GridlabError(f"{where} must be the number that follows /{kind}/ in the address of its page in Canvas.")
    return int(str(value))


def _lab(lab: str, top: dict[str, Any], zone: ZoneInfo, root: Path) -> LabSettings:
    where = f"labs.{lab}"
    if not isinstance(top["labs"][lab], dict) and (remedy := _where_it_belongs(lab)):
        raise GridlabError(f"{lab} is not a setting in [labs]. {remedy}")
    table = _table(top["labs"][lab], where, _LAB_KEYS)
    # A misspelt lab would otherwise lose its settings without a word.
    known = [folder.name for folder in (root / "source").glob("*") if folder.is_dir()]
    # But one that `init` listed here may simply have been deleted.
    deleted = set(table) == {"practice"} and not difflib.get_close_matches(lab, known, cutoff=0.8)
    if known and lab not in known and not deleted:
        raise GridlabError(
            f"[{where}] names no lab in source/. {_suggest(lab, known)} Rename the section, or delete it."
        )
    practice = table.get("practice")
    if not isinstance(practice, bool | None):
        raise GridlabError(f"{where}.practice is {practice!r}. Write true or false, without quotes.")
    groups = _groups(table.get("groups", []), f"{where}.groups")
    bonus = _names(table.get("bonus", []), f"{where}.bonus", '["find_maze"]')
    hand_out = table.get("hand_out", [])
    if not isinstance(hand_out, list) or not all(isinstance(name, str) for name in hand_out):
        raise GridlabError(f'{where}.hand_out is {hand_out!r}. Give a list in quotes, as in ["notes.pdf", "data/"].')
    due = _moment(table["due"], f"{where}.due", zone) if "due" in table else None
    grace, per_day = _late_rules(top | table, f"{where}.")
    canvas = _canvas_id(table["canvas"], f"{where}.canvas", "assignments") if "canvas" in table else None
    extensions = _extensions(table, where, zone)
    return LabSettings(due, extensions, grace, per_day, groups, bonus, practice, tuple(hand_out), canvas)


def _groups(value: object, where: str) -> tuple[tuple[str, ...], ...]:
    example = '[["s001", "s002"], ["s003", "s004"]]'
    if not isinstance(value, list) or not all(isinstance(group, list) for group in value):
        raise GridlabError(f"{where} is {value!r}. Give a list of lists, as in {example}.")
    groups = tuple(_names(group, where, example) for group in value if group)
    counts = Counter(member.casefold() for group in groups for member in group)
    if twice := [member for member, count in counts.items() if count > 1]:
        raise GridlabError(f"{where} has {twice[0]} more than once. Put each student in one group.")
    return groups


def _names(value: object, where: str, example: str) -> tuple[str, ...]:
    """A list of ids. One that is a number needs no quotes."""
    if not isinstance(value, list) or not all(type(name) in (str, int) and str(name).strip() for name in value):
        raise GridlabError(f"{where} has {value!r}. Give a list of ids in quotes, as in {example}.")
    return tuple(dict.fromkeys(unicodedata.normalize("NFC", str(name).strip()) for name in value))


def _extensions(lab: dict[str, Any], where: str, zone: ZoneInfo) -> dict[str, datetime]:
    extensions = _table(lab.get("extensions", {}), f"{where}.extensions")
    if extensions and "due" not in lab and "canvas" not in lab:
        raise GridlabError(f'[{where}] has extensions but no due date. Add one, as in due = "2030-01-15 23:59".')
    return {student: _moment(value, f"{where}.extensions.{student}", zone) for student, value in _flat(extensions)}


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
            raise GridlabError(f"{key} is not a setting {place}. {_where_it_belongs(key) or _suggest(key, keys)}")
    return value


def _where_it_belongs(key: str) -> str:
    places = {
        "above the first [section]": _TOP_KEYS,
        "below its lab's [labs.<lab>]": _LAB_KEYS,
        "below [grading]": _GRADING_KEYS,
    }
    found = [place for place, keys in places.items() if key in keys]
    return f"Move it {', or '.join(found)}." if found else ""


def _suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"The choices are {', '.join(sorted(choices))}."
