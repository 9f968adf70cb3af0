"""Whose each file is in a plain folder: <student>.ipynb, <student>.zip, <student>/ or <student>/<lab>/."""

import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from datetime import tzinfo

from gridlab.intake.files import DOWNLOAD, File, in_zip
from gridlab.intake.layouts import Attempt
from gridlab.intake.times import from_timestamp

_ENDINGS = re.compile(r"(\.ipynb)?(\.tar)?\.[^.]*$", re.IGNORECASE)
_WORK = (".pdf", ".doc", ".docx", ".odt", ".html", ".py", ".rar", ".7z", ".tar", ".gz", ".tgz")


def unwrap(files: list[File], lab: str, notebooks: Sequence[str], zipped: bool, stack: ExitStack) -> list[File]:
    """Step into a lone folder or zip that holds the class and not one student."""
    for _ in range(4):
        tops = {file.parts[0] for file in files if _holds_work(file)}
        if len(tops) != 1:
            break
        top = tops.pop()
        inside = [file for file in files if file.parts[0] == top]
        is_zip = len(inside[0].parts) == 1 and inside[0].is_zip
        inside = in_zip(inside[0], DOWNLOAD, stack) if is_zip else inside
        inside = [file.at(file.parts[1:]) for file in inside if len(file.parts) > 1]
        work = [file for file in inside if _holds_work(file)]
        children = {file.parts[0] for file in work}
        if not children or any(file.parts[0] in notebooks for file in work):
            break
        loose = any(len(file.parts) == 1 and not file.is_zip for file in work)
        many = len(children) > 1 and lab not in children and (zipped or is_zip or not loose)
        stem = top.removesuffix(".zip")
        if not (many or stem.lower() in ("submitted", "submissions", lab.lower())):
            break
        files = inside + [file.at(("", *file.parts)) for file in files if file.parts[0] != top]
    return files


def sort_out(
    files: list[File],
    lab: str,
    notebooks: Sequence[str],
    other_labs: Collection[str],
    on_roster: Collection[str] | None,
    zone: tzinfo,
) -> tuple[list[Attempt], list[File]]:
    """One attempt a student, and the files that fit no one. Other labs' folders are passed over."""
    nested = [file.parts[:2] for file in files if len(file.parts) > 2]
    by_lab = {student for student, folder in nested if folder == lab}
    others = ({folder for student, folder in nested if student in by_lab} | set(other_labs)) - {lab}
    attempts: dict[str, Attempt] = {}
    loose, strays = [], []
    for file in files:
        top, *rest = file.parts
        if not top or top.startswith(".") or "leads out" in file.refused or (not rest and top in notebooks):
            strays += [] if top == ".ipynb_checkpoints" else [file]
        elif len(rest) > 1 and rest[0] in others:
            continue
        elif rest:
            attempt = attempts.setdefault(top, Attempt(top))
            rest = rest[1:] if len(rest) > 1 and rest[0] == lab else rest
            if rest == ["timestamp.txt"] and (time := from_timestamp(file.head(), zone)):
                attempt.time = time
            else:
                attempt.files.append(file.at(tuple(rest)))
        elif _holds_work(file):
            # The name only says whose it is, so the notebook takes the lab's.
            named = file.at((notebooks[0],)) if len(notebooks) == 1 and not file.is_zip else file
            attempts.setdefault(_stem(top), Attempt(_stem(top))).files.append(named)
        else:
            loose.append(file)
    for file in loose:
        student = _stem(file.parts[0])
        is_known = file.parts[0].lower().endswith(_WORK) if on_roster is None else student.casefold() in on_roster
        if student in attempts or is_known:
            attempts.setdefault(student, Attempt(student)).files.append(file)
        else:
            strays.append(file)
    return list(attempts.values()), strays


def _holds_work(file: File) -> bool:
    return bool(file.parts[0]) and ".ipynb_checkpoints" not in file.parts and (file.is_notebook or file.is_zip)


def _stem(name: str) -> str:
    return _ENDINGS.sub("", name)
