"""The one way in: who handed in which files, and when, becomes attempts. A download and an LMS's API both end here."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from gridlab.course.folder import Course
from gridlab.errors import GridlabError, Ungradable
from gridlab.intake.counting import choose, flagged, is_current, is_other_lab
from gridlab.intake.files import Contents, File, arrange
from gridlab.lab.model import Lab
from gridlab.lms import SYSTEMS, is_anonymous
from gridlab.lms.base import Sender
from gridlab.notes import MayBeWrongFile, NoMark
from gridlab.render.text import printable
from gridlab.repair.matching import match_notebooks
from gridlab.repair.notebook_file import MAX_BYTES, read_notebook
from gridlab.store.attempts import Attempt, Attempts, Work, attempt_of, keep, update_submitted
from gridlab.store.enrolment import course_roster
from gridlab.store.identity import ids_for
from gridlab.store.intake_flags import ArrivalFlag, LaterAttemptUngradable, UnclearTime, UnorderedAttempts
from gridlab.store.submissions import files_in


@dataclass(frozen=True)
class Upload:
    """What one student, or one group, handed in at one time."""

    sender: Sender
    files: list[File]
    time: datetime | None = None
    number: int = 0  # Grows with each attempt. Where files have ids, it is the highest.
    late: bool = False  # According to the LMS.
    unclear_time: str = ""  # A time that was there, but could not be understood.

    @property
    def modified(self) -> float:
        return max((file.modified for file in self.files), default=0)

    @property
    def order(self) -> tuple[float, int, float]:
        return self.time.timestamp() if self.time else 0, self.number, self.modified


@dataclass(frozen=True)
class UnusedFile:
    """A file that is not graded, and why."""

    file: str
    student: str  # Empty when it fits no one.
    reason: str
    key: str = ""  # Of a file that fits no one.
    is_work: bool = False  # A notebook or a zip that fits no one.


@dataclass(frozen=True)
class Intake:
    """What there is to say of some uploads."""

    source: str = "plain"
    files: dict[str, int] = field(default_factory=dict)  # How many came from each sender.
    unused: list[UnusedFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Arrival:
    upload: Upload
    contents: Contents
    attempt: Attempt


@dataclass(frozen=True)
class _Misfit:
    said: str
    is_other_lab: bool


def take_in(attempts: Attempts, lab: Lab, uploads: Sequence[Upload]) -> Intake:
    """Keep each upload as an attempt, and let the right ones count. Taking the same ones in again changes nothing.

    It is one transaction, with whatever the caller has changed in `attempts`. The caller holds the course's lock.
    """
    intake = Intake(uploads[0].sender.source if uploads else "plain")
    for name, own in _by_sender(attempts, uploads, intake.notes).items():
        intake.files[name] = sum(len(upload.files) for upload in own)
        _take(attempts, lab, name, own, intake)
    _name_anonymous_work(attempts, intake)
    _name_groups(attempts, intake)
    attempts.save()
    attempts.db.commit()
    update_submitted(attempts.course, lab.name, attempts.db)
    return intake


def take_collected(course: Course, lab: Lab, db: Any) -> None:
    """Follow submitted/. As in a download, a later attempt there that cannot be graded displaces none that can."""
    before = Attempts(course, lab.name, db).works
    update_submitted(course, lab.name, db)
    attempts = Attempts(course, lab.name, db)
    for name, work in before.items():
        now = attempts.works[name]
        if not (old := work.current) or not (new := now.current) or new.time in (None, old.time):
            continue  # It was not handed in anew, though a person may have edited it.
        if (fault := _why_not(attempts, lab, name, new)) and not _why_not(attempts, lab, name, old):
            now = replace(now, counts=work.counts, automatic=work.automatic, outdated=True)
            attempts.works[name] = flagged(now, LaterAttemptUngradable(fault.fact))
    if any(work.outdated for work in attempts.works.values()):
        attempts.save()
        update_submitted(course, lab.name, db)


def _by_sender(attempts: Attempts, uploads: Sequence[Upload], notes: list[str]) -> dict[str, list[Upload]]:
    """Each sender's, from the latest back."""
    course, known = attempts.course, {*attempts.senders, *attempts.with_submission()}
    ids = ids_for(course, course_roster(course), known, [upload.sender for upload in uploads])
    respelt = [(own, name) for own, name in ids.values() if own != name]
    notes += [f"{own} is taken to be {name}, as the two differ only in case." for own, name in respelt]
    found: dict[str, list[Upload]] = {}
    for upload in sorted(uploads, key=lambda upload: upload.order, reverse=True):
        found.setdefault(ids[upload.sender.lms_id][1], []).append(upload)
    return dict(sorted(found.items()))


def _arranged(lab: Lab, upload: Upload, stack: ExitStack) -> Contents:
    """The upload's files as they will lie in its folder."""
    files, notebooks = upload.files, notebook_names(lab)
    if (lms := SYSTEMS.get(upload.sender.source)) and not all(file.is_notebook for file in files):
        names = lms.own_names([file.parts[0] for file in files], partial(_code, lab, files), notebooks)
        files = [file.at((names.get(file.parts[0], file.parts[0]), *file.parts[1:])) for file in files]
    return arrange(files, notebooks, stack)


def notebook_names(lab: Lab) -> list[str]:
    return [f"{notebook.name}.ipynb" for notebook in lab.notebooks]


def require_this_lab(attempts: Attempts, lab: Lab, uploads: Sequence[Upload]) -> None:
    """Refuse uploads that are mostly another lab's, or of which none can be graded. A few wrong files are fine."""
    course, senders = attempts.course, _by_sender(attempts, uploads, [])
    others = {path.name for other in course.labs() for path in course.folder("source", other).glob("*.ipynb")}
    others.difference_update(notebook_names(lab))
    right, faults = 0, []
    for name, (latest, *_) in senders.items():
        work = attempts.works.get(name, Work())
        with ExitStack() as stack:
            contents = _arranged(lab, latest, stack)
            files = {path: file.head(MAX_BYTES + 1) for path, file in contents.files.items() if path.endswith(".ipynb")}
        if not (fault := _misfit(lab, files, others, bool(work.current))):
            right += 1
        elif attempt_of(contents.hashes).digest not in {attempt.digest for attempt in work.attempts.values()}:
            faults.append((name, fault))
        if 2 * right >= len(senders):
            return
    wrong = [(name, fault) for name, fault in faults if fault.is_other_lab or (not right and len(faults) > 2)]
    if len(wrong) > max(1, right):
        name, fault = wrong[0]
        raise GridlabError(
            printable(
                f"This does not look like a download of {lab.name}: the work of {len(wrong)} of its {len(senders)} "
                f"senders does not fit that lab. For {name}: {fault.said} Nothing was taken in. Check the lab's name "
                "and the download. If both are right, take those students' files in one by one."
            )
        )


def _take(attempts: Attempts, lab: Lab, name: str, uploads: list[Upload], intake: Intake) -> None:
    before = attempts.notice(name)
    arrivals = [_keep(attempts.home(name), lab, before, upload) for upload in uploads]
    new = [a.attempt for a in arrivals[::-1] if a.contents.files and not is_current(a.attempt, before)]
    work = replace(before, attempts={a.folder: a for a in new if not before.key_of(a.folder)} | before.attempts)

    why_not = cache(partial(_why_not, attempts, lab, name))
    best, notes = None, list[str]()
    if offered := {arrival.attempt: arrival for arrival in arrivals if arrival.attempt.has_notebook}:
        work, chosen = choose(before, work, list(offered), why_not, notes)
        best = offered[chosen]
    counts = best if best and is_current(best.attempt, work) else None
    if counts:
        rivals = [other for other in offered.values() if work.counts != before.counts]
        work = flagged(work, *_about_time(counts, rivals, notes))
    attempts.works[name] = work
    attempts.senders[name] = _sender(attempts.senders.get(name), arrivals, counts, before, work)
    intake.notes.extend(f"{name}: {note}" for note in notes)
    intake.unused.extend(UnusedFile(printable(file.shown), name, why) for file, why in _unused(arrivals, best, counts))


def _why_not(attempts: Attempts, lab: Lab, name: str, attempt: Attempt) -> NoMark | None:
    try:
        match_notebooks(lab, files_in(attempts.home(name) / attempt.folder, attempts.course.layout.ignore))
    except Ungradable as error:
        return error.cause
    return None


def _keep(home: Path, lab: Lab, work: Work, upload: Upload) -> _Arrival:
    with ExitStack() as stack:
        contents, time = _arranged(lab, upload, stack), upload.time and upload.time.astimezone(UTC)
        attempt = replace(attempt_of(contents.hashes, upload.number), source=upload.sender.source, late=upload.late)
        attempt = replace(attempt, time=time, given_time=time, modified=upload.modified)
        if known := work.attempts.get(attempt.folder):
            attempt = replace(attempt, folder=known.folder)
        if contents.files and not is_current(attempt, work):
            keep(home / attempt.folder, {path: file.open for path, file in contents.files.items()})
    return _Arrival(upload, contents, attempt)


def _about_time(counts: _Arrival, others: list[_Arrival], notes: list[str]) -> Iterator[ArrivalFlag]:
    for other in others:
        is_untimed = other.attempt.source == "plain" and not (other.attempt.time and counts.attempt.time)
        if other.attempt.digest != counts.attempt.digest and (is_untimed or other.upload.unclear_time):
            yield UnorderedAttempts()  # Only the files' own dates put one before the other.
    if text := counts.upload.unclear_time:
        yield UnclearTime(text)
        notes.append(f"the time {text!r} is unclear, so none is recorded.")
        if zone := re.search(r"\b[A-Z]{3,4}$", text):
            notes[-1] += f" Set timezone in gridlab.toml to a zone that uses {zone[0]}, and take the download in again."


def _sender(known: Sender | None, arrivals: list[_Arrival], counts: _Arrival | None, before: Work, now: Work) -> Sender:
    told = (counts or arrivals[0]).upload.sender
    sender = known or told
    # A copy put in by hand says nothing new of who this is, and neither does an older download.
    if told.source != "plain" and (counts or not now.current or sender.source == "plain"):
        name = printable(told.name or next((a.upload.sender.name for a in arrivals if a.upload.sender.name), ""))
        sender = replace(told, name=name, status=sender.status, members=sender.members, group=sender.group)
    if now.counts != before.counts and sender.source == "plain":  # The same name may now be another student's.
        sender = replace(sender, members=())
    return replace(sender, problem="" if now.current else arrivals[0].contents.instead_of_a_notebook, through="")


def _unused(arrivals: list[_Arrival], best: _Arrival | None, counts: _Arrival | None) -> list[tuple[File, str]]:
    """What was refused, and what is at least as late as the best attempt but does not count."""
    unused = [(file, file.refusal) for arrival in arrivals for file in arrival.contents.refused]
    for arrival in arrivals:
        contents = arrival.contents
        if not arrival.attempt.has_notebook:
            files = list(contents.files.values()) or ([] if contents.refused else arrival.upload.files)
            unused += [(file, f"No notebook: {contents.instead_of_a_notebook}.") for file in files]
        elif arrival is not counts:
            reason = "Another attempt is already in, and counts. You can choose this one in `gridlab mark`."
            unused += [(file, reason) for path, file in contents.files.items() if path.endswith(".ipynb")]
        if arrival is best:
            break
    return unused


def _name_anonymous_work(attempts: Attempts, intake: Intake) -> None:
    """A file keeps its id in the LMS, so marks that were given anonymously can follow it to its student."""
    files = {
        name: {(a.number, a.digest) for a in work.attempts.values() if a.number}
        for name, work in attempts.works.items()
    }
    owners = {file: name for name, own in files.items() if not is_anonymous(name) for file in own}
    found = 0
    for name, sender in attempts.senders.items():
        students = {owners[file] for file in files.get(name, ()) if file in owners}
        if is_anonymous(name) and len(students) == 1 and not sender.members:
            attempts.senders[name], work = replace(sender, members=(*students,)), attempts.works[name]
            named = attempts.works[min(students)].current
            time = named.time if named and work.current and named.number == work.current.number else None
            if work.current and not (time and name in intake.files):  # Else the marks are with what sync brought.
                if time:
                    timed = replace(work.current, time=time, given_time=time)
                    work = replace(work, attempts=work.attempts | {work.counts: timed}, outdated=True)
                digest = work.attempts[work.counts].digest
                attempts.works[name] = replace(work, chosen=f"{digest} {digest}")
            found += 1
    if found:
        intake.notes.append(f"Anonymous submissions that now have names, and keep their marks: {found}.")


def _name_groups(attempts: Attempts, intake: Intake) -> None:
    """Give groups that have ids of their own the members that the LMS's export now lists."""
    if not (lms := SYSTEMS.get(intake.source)):
        return
    senders = attempts.senders
    for group in filter(lms.group_number, intake.files):
        number = lms.group_number(group)
        if number in senders and senders[number].name == senders[group].name:  # It came in once without the worksheet.
            attempts.withdraw(number)
            intake.notes.append(
                f"{number} was a group, and is now {group}. Enter again any marks that you gave {number}."
            )
    attempts.senders = lms.with_export(senders, course_roster(attempts.course), afresh=True)
    for name, sender in senders.items():
        if sender.members and set(sender.members) != set(members := attempts.senders[name].members):
            intake.notes.append(f"By this worksheet, the members of {sender.name} are now {', '.join(members)}.")


def _code(lab: Lab, files: list[File]) -> str:
    """All the text in which a file could be named. A notebook's outputs are no part of it."""
    texts = [cell.full for notebook in lab.notebooks for cell in notebook.cells]
    for file in files:
        if file.parts[-1].endswith(".py"):
            texts.append(file.head(MAX_BYTES + 1).decode(errors="replace"))
        elif file.is_notebook:
            try:
                texts += [cell.source for cell in read_notebook(file.shown, file.head(MAX_BYTES + 1)).cells]
            except Ungradable:
                continue
    return "\n".join(texts)


def _misfit(lab: Lab, files: dict[str, bytes], others: Collection[str], has_work: bool) -> _Misfit | None:
    """Two labs may share tasks, so the names of the other labs' notebooks count too."""
    try:
        matches = match_notebooks(lab, files).values()
    except Ungradable as error:
        return _Misfit(error.cause.fact, is_other_lab(error.cause))
    names = [match.file.name for match in matches]
    firsts = {name: {name, *(lms.first_name(name) for lms in SYSTEMS.values())} for name in names}
    if all(name not in notebook_names(lab) and not firsts[name].isdisjoint(others) for name in names):
        return _Misfit(f"{names[0]} has the name of another lab's notebook.", True)
    scant = [flag for match in matches for flag in match.flags if isinstance(flag, MayBeWrongFile)]
    return _Misfit(scant[0].fact, True) if has_work and len(scant) == len(matches) else None
