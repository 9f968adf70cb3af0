"""The one way in: who handed in which files, and when, becomes attempts. A download and an LMS's API both end here."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from gridlab.errors import GridlabError, Ungradable
from gridlab.intake.contents import Contents, arrange
from gridlab.intake.files import File
from gridlab.intake.order import is_later, takes_over
from gridlab.lab.model import Lab
from gridlab.lms import canvas, moodle
from gridlab.notes import BadFiles, NoMark, OtherLab
from gridlab.repair.matching import match_notebooks
from gridlab.repair.notebook_file import MAX_BYTES, read_notebook
from gridlab.store.attempts import Attempt, Attempts, Work, attempt_of, keep, update_submitted
from gridlab.store.enrolment import course_roster, with_worksheet
from gridlab.store.identity import Sender, ids_for
from gridlab.store.intake_flags import ArrivalFlag, LaterAttemptUngradable, ReplacedCopy, UnclearTime, UnorderedAttempts
from gridlab.store.names import printable
from gridlab.store.submissions import files_in


@dataclass(frozen=True)
class Upload:
    """What one student, or one group, handed in at one time."""

    sender: Sender
    files: list[File]
    time: datetime | None = None
    number: int = 0  # Grows with each attempt. For Canvas it is the highest of the files' ids.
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


def require_this_lab(attempts: Attempts, lab: Lab, uploads: Sequence[Upload]) -> None:
    """Refuse uploads that are mostly another lab's, or of which none can be graded. One student's slip passes."""
    senders, right, causes = _by_sender(attempts, uploads, []), 0, []
    for name, own in senders.items():
        known = {attempt.digest for attempt in attempts.works.get(name, Work()).attempts.values()}
        with ExitStack() as stack:
            contents = _arranged(lab, own[0], stack)
            notebooks = {path: _read(file) for path, file in contents.files.items() if path.endswith(".ipynb")}
        if not (cause := _why_ungradable(lab, notebooks)):
            right += 1
        elif attempt_of(contents.hashes).digest not in known:
            causes.append((name, cause))
        if 2 * right >= len(senders):
            return
    wrong = [(name, cause) for name, cause in causes if _is_other_lab(cause)]
    if not right and len(causes) > 2:
        wrong = wrong + [pair for pair in causes if pair not in wrong]
    if len(wrong) > max(1, right):
        raise GridlabError(
            printable(
                f"This does not look like a download of {lab.name}: the work of {len(wrong)} of its {len(senders)} "
                f"senders cannot be graded as that lab. For {wrong[0][0]}: {wrong[0][1].fact} Nothing was taken in. "
                "Check the lab's name and the download. If both are right, take those students' files in one by one."
            )
        )


def notebook_names(lab: Lab) -> list[str]:
    return [f"{notebook.name}.ipynb" for notebook in lab.notebooks]


def _by_sender(attempts: Attempts, uploads: Sequence[Upload], notes: list[str]) -> dict[str, list[Upload]]:
    """Each sender's, from the latest back."""
    course, known = attempts.course, {*attempts.senders, *attempts.with_submission()}
    ids = ids_for(course, course_roster(course), known, [upload.sender for upload in uploads])
    notes += [
        f"{own} is taken to be {name}, as the two differ only in case." for own, name in ids.values() if own != name
    ]
    found: dict[str, list[Upload]] = {}
    for upload in sorted(uploads, key=lambda upload: upload.order, reverse=True):
        found.setdefault(ids[upload.sender.lms_id][1], []).append(upload)
    return dict(sorted(found.items()))


def _take(attempts: Attempts, lab: Lab, name: str, uploads: list[Upload], intake: Intake) -> None:
    before = attempts.notice(name)
    arrivals = [_keep(attempts.home(name), lab, before, upload) for upload in uploads]
    new = [a.attempt for a in arrivals[::-1] if a.contents.files and not _is_current(a, before)]
    work = replace(before, attempts={a.folder: a for a in new if not before.key_of(a.folder)} | before.attempts)
    offered = [arrival for arrival in arrivals if arrival.attempt.has_notebook]
    notes: list[str] = []
    best = None
    if offered:
        work, best = _choose(attempts, lab, name, before, work, offered, notes)
    counts = best if best and _is_current(best, work) else None
    attempts.works[name] = work
    attempts.senders[name] = _sender(attempts.senders.get(name), arrivals, counts, before, work)
    intake.notes.extend(f"{name}: {note}" for note in notes)
    intake.unused.extend(UnusedFile(printable(file.shown), name, why) for file, why in _unused(arrivals, best, counts))


def _keep(home: Path, lab: Lab, work: Work, upload: Upload) -> _Arrival:
    with ExitStack() as stack:
        contents, time = _arranged(lab, upload, stack), upload.time and upload.time.astimezone(UTC)
        attempt = replace(attempt_of(contents.hashes, upload.number), source=upload.sender.source, late=upload.late)
        attempt = replace(attempt, time=time, given_time=time, modified=upload.modified)
        if known := work.attempts.get(attempt.folder):
            attempt = replace(attempt, folder=known.folder)
        arrival = _Arrival(upload, contents, attempt)
        if contents.files and not _is_current(arrival, work):
            keep(home / attempt.folder, {path: file.open for path, file in contents.files.items()})
    return arrival


def _choose(
    attempts: Attempts, lab: Lab, name: str, before: Work, work: Work, offered: list[_Arrival], notes: list[str]
) -> tuple[Work, _Arrival]:
    """Gives the work as it now stands, and the best of the attempts on offer, which need not be the one that counts."""

    @cache
    def cause(attempt: Attempt) -> NoMark | None:
        try:
            folder = attempts.home(name) / attempt.folder
            return _why_ungradable(lab, files_in(folder, attempts.course.layout.ignore))
        except Ungradable as error:
            return error.cause

    best = next((a for a in offered if len(offered) == 1 or _is_current(a, before) or not cause(a.attempt)), offered[0])
    new, old = best.attempt, before.current
    flags: list[ArrivalFlag] = []
    if old and _is_current(best, before):
        work = _with_new_facts(work, old, new)
    elif old and not cause(old) and cause(new):
        best = offered[0]
    elif not old or (cause(old) and not cause(new) and not before.automatic):
        work = _counting(work, new)
        if old and (lost := cause(old)) and is_later(old, new) and not _is_other_lab(lost):
            flags.append(LaterAttemptUngradable(lost.fact))
    elif takes_over(new, old, before.attempts.values(), can_be_graded=lambda attempt: not cause(attempt)):
        work = _counting(work, new)
        flags += _about_replacing(old, new, notes)

    latest, now = offered[0].attempt, work.current
    is_passed_over = now and not _is_current(offered[0], work) and not is_later(now, latest)
    if now and is_passed_over and not before.key_of(latest.folder) and (lost := cause(latest)) and not cause(now):
        flags.append(LaterAttemptUngradable(lost.fact))
    if work.counts != before.counts and any(_is_rival(other, best) for other in offered):
        flags.append(UnorderedAttempts())
    if now and not now.time and _is_current(best, work) and (text := best.upload.unclear_time):
        flags.append(UnclearTime(text))
        notes.append(_unclear(text))
    return replace(work, flags=tuple(dict.fromkeys([*work.flags, *flags]))), best


def _is_current(arrival: _Arrival, work: Work) -> bool:
    new, old = arrival.attempt, work.current
    return (
        old is not None and old.digest == new.digest and (old.number == new.number or not (old.number and new.number))
    )


def _counting(work: Work, new: Attempt) -> Work:
    """What a person chose, and what was flagged, was about other work."""
    if new.source == "plain" and work.current:  # A copy put in by hand is as late as what it stands for.
        new = replace(new, late=work.current.late)
    key = work.key_of(new.folder) or new.folder
    return replace(work, attempts=work.attempts | {key: new}, counts=key, flags=(), automatic="", outdated=True)


def _with_new_facts(work: Work, old: Attempt, new: Attempt) -> Work:
    """The same files again, perhaps now with a worksheet, in another time zone, or no longer marked late."""
    now = old if new.source == "plain" else replace(old, source=new.source, number=new.number, late=new.late)
    if new.time and new.time != old.given_time:
        now = replace(now, time=new.time, given_time=new.time)
    return replace(work, attempts=work.attempts | {work.counts: now}, outdated=work.outdated or now.time != old.time)


def _about_replacing(old: Attempt, new: Attempt, notes: list[str]) -> list[ArrivalFlag]:
    if new.source == "moodle" and new.time and new.time == old.time:
        notes.append("the work has changed but the worksheet's time has not. Download a new worksheet.")
    if old.time and not new.time:
        notes.append(f"the new work has no time, so no lateness is counted. The last had {old.time:%Y-%m-%d %H:%M %Z}.")
    is_over_a_copy = old.source == "plain" != new.source and not (old.time and new.time) and old.content != new.content
    return [ReplacedCopy(new.source.title())] if is_over_a_copy else []


def _is_rival(other: _Arrival, best: _Arrival) -> bool:
    """Other work that only the files' own dates put before the best."""
    is_untimed = other.attempt.source == "plain" and not (other.attempt.time and best.attempt.time)
    return other.attempt.digest != best.attempt.digest and (is_untimed or bool(other.upload.unclear_time))


def _unclear(time: str) -> str:
    note = f"the time {time!r} is unclear, so none is recorded."
    if zone := re.search(r"\b[A-Z]{3,4}$", time):
        note += f" Set timezone in gridlab.toml to a zone that uses {zone[0]}, and take the download in again."
    return note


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
            reason = (
                "Another attempt is already in, and counts. To grade this one instead, choose it in `gridlab mark`."
            )
            unused += [(file, reason) for path, file in contents.files.items() if path.endswith(".ipynb")]
        if arrival is best:
            break
    return unused


def _name_anonymous_work(attempts: Attempts, intake: Intake) -> None:
    """A file keeps its id in Canvas, so marks that were given anonymously can follow it to its student."""
    current = {name: work.current for name, work in attempts.works.items() if work.current}
    named = {(a.number, a.digest): name for name, a in current.items() if a.number and not canvas.is_anonymous(name)}
    found = 0
    for name, attempt in current.items():
        sender, student = attempts.senders.get(name), named.get((attempt.number, attempt.digest))
        if canvas.is_anonymous(name) and student and sender and not sender.members:
            attempts.senders[name] = replace(sender, members=(student,))
            attempts.works[name] = replace(attempts.works[name], chosen=f"{attempt.digest} {attempt.digest}")
            found += 1
    if found:
        intake.notes.append(
            f"Anonymous submissions that now have their students' names, and keep their marks: {found}."
        )


def _name_groups(attempts: Attempts, intake: Intake) -> None:
    """Give Moodle's groups the members that the worksheet now lists."""
    if intake.source != "moodle":
        return
    senders = attempts.senders
    for group in filter(moodle.is_group_id, intake.files):
        number = moodle.number_of(group)
        if number in senders and senders[number].name == senders[group].name:  # It came in once without the worksheet.
            attempts.withdraw(number)
            intake.notes.append(
                f"{number} was a group, and is now {group}. Enter again any marks that you gave {number}."
            )
    attempts.senders = with_worksheet(senders, course_roster(attempts.course), afresh=True)
    for name, sender in senders.items():
        if sender.members and set(sender.members) != set(members := attempts.senders[name].members):
            intake.notes.append(f"By this worksheet, the members of {sender.name} are now {', '.join(members)}.")


def _arranged(lab: Lab, upload: Upload, stack: ExitStack) -> Contents:
    files, notebooks = upload.files, notebook_names(lab)
    if upload.sender.source == "canvas" and not all(file.is_notebook for file in files):
        names = canvas.names_before_upload([file.parts[0] for file in files], _code(lab, files), notebooks)
        files = [file.at((names[file.parts[0]], *file.parts[1:])) for file in files]
    return arrange(files, notebooks, stack)


def _code(lab: Lab, files: list[File]) -> str:
    """All the text in which a file could be named. A notebook's outputs are no part of it."""
    texts = [cell.full for notebook in lab.notebooks for cell in notebook.cells]
    for file in files:
        if file.parts[-1].endswith(".py"):
            texts.append(_read(file).decode(errors="replace"))
        elif file.is_notebook:
            try:
                texts += [cell.source for cell in read_notebook(file.shown, _read(file)).cells]
            except Ungradable:
                continue
    return "\n".join(texts)


def _read(file: File) -> bytes:
    return file.head(MAX_BYTES + 1)


def _why_ungradable(lab: Lab, files: dict[str, bytes]) -> NoMark | None:
    try:
        match_notebooks(lab, files)
    except Ungradable as error:
        return error.cause
    return None


def _is_other_lab(cause: NoMark) -> bool:
    return any(isinstance(one, OtherLab) for one in (cause.causes if isinstance(cause, BadFiles) else [cause]))
