"""Taking in from an LMS's API: fetch the attempts that are new, and take them in as a download's would be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path

from gridlab.errors import GridlabError
from gridlab.intake.files import File, on_disk
from gridlab.intake.uploads import Intake, Upload, require_this_lab, take_in
from gridlab.lab.model import Lab
from gridlab.lms.base import Sender
from gridlab.lms.connection import Attachment, Connection, HandIn, LmsError, Student
from gridlab.render.text import printable
from gridlab.store.attempts import Attempts, Work
from gridlab.store.submissions import MB, SUBMISSION
from gridlab.store.synced import FETCHED, update_listing


@dataclass
class Fetched:
    """`failed` says why, for each student whose latest attempt could not be fetched."""

    intake: Intake
    attempts: int = 0
    failed: dict[str, str] = field(default_factory=dict)


def fetch(
    attempts: Attempts, lab: Lab, lms: Connection, students: Sequence[Student], progress: Callable[[int, int], None]
) -> Fetched:
    """An attempt counts as fetched once it is taken in, so a run may stop at any point."""
    db, assignment = attempts.db, lms.assignment.id
    known = {student: keys.get(assignment, []) for student, keys in FETCHED.by_name(db, lab.name).items()}
    wanted = [(s, hand_in) for s, hand_in in _each_once(attempts, students) if hand_in.key not in known.get(s.id, ())]
    folder = attempts.course.root / ".gridlab" / "fetched" / lms.name / lab.name
    is_first, uploads, failed, notes = not any(known.values()), [], {}, []
    for done, (student, hand_in) in enumerate(wanted, 1):
        try:
            files = [_file(lms, attachment, folder) for attachment in hand_in.files]
        except LmsError as error:
            if hand_in is student.hand_ins[-1]:
                failed[student.id] = str(error)
            else:
                notes.append(f"{student.id}, an earlier attempt: {error}")
        else:
            uploads.append(Upload(_sender(lms, student, hand_in, files), files, hand_in.time, hand_in.number))
            known.setdefault(student.id, []).append(hand_in.key)
        progress(done, len(wanted))
    if is_first:  # Later, a few who send the wrong file at once must not stop the rest.
        _require_this_assignment(attempts, lab, lms, uploads)

    update_listing(db, lab.name, lms, students)
    # What a download brought learns its time only while it is the attempt that counts.
    if seen := [upload for upload in uploads if _counts_without_a_time(attempts, upload)]:
        take_in(attempts, lab, seen)
        attempts = Attempts(attempts.course, lab.name, db)
    for name in {upload.sender.lms_id for upload in uploads}:
        FETCHED.put(db, lab.name, name, known[name], assignment)
    intake = take_in(attempts, lab, uploads) if uploads else Intake(lms.name)
    db.commit()
    return Fetched(replace(intake, notes=notes + intake.notes), len(uploads), failed)


def _each_once(attempts: Attempts, students: Sequence[Student]) -> Iterator[tuple[Student, HandIn]]:
    """Every member shows a group's work. It stays with those who have it here already, or else goes to the first."""
    taken = set()
    for student in sorted(students, key=lambda student: student.id not in attempts.senders):
        for hand_in in student.hand_ins:
            key = student.group or student.id, bool(student.group), hand_in.key
            if key not in taken or student.id in attempts.senders:
                taken.add(key)
                yield student, hand_in


def _file(lms: Connection, attachment: Attachment, folder: Path) -> File:
    """A file is fetched once, though several attempts may hold it."""
    path, name = folder / str(attachment.id), attachment.name.replace("\\", "/").rpartition("/")[2].strip()
    name = name if name.strip(".") else str(attachment.id)
    if (attachment.size or 0) > SUBMISSION.size:
        return File(name, (name,), partial(BytesIO, b""), refused=f"it is larger than {SUBMISSION.size // MB} MB")
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with (draft := folder / "part").open("wb") as target:
                lms.download(attachment, target, SUBMISSION.size)
        except LmsError as error:
            raise LmsError(f"{printable(name)} could not be fetched. {error}") from None
        draft.replace(path)
    return replace(on_disk(path, name), parts=(name,), modified=0)


def _sender(lms: Connection, student: Student, hand_in: HandIn, files: list[File]) -> Sender:
    ranked = [(file.is_notebook, file.is_work, own.id, own.name) for own, file in zip(hand_in.files, files)]
    *_, number, name = max(ranked, default=(0, ""))
    return Sender(student.name, lms.name, student.id, file_id=str(number or ""), file_name=name)


def _counts_without_a_time(attempts: Attempts, upload: Upload) -> bool:
    current = attempts.works.get(upload.sender.lms_id, Work()).current
    return current is not None and current.number == upload.number and not current.time


def _require_this_assignment(attempts: Attempts, lab: Lab, lms: Connection, uploads: Sequence[Upload]) -> None:
    try:
        require_this_lab(attempts, lab, uploads)
    except GridlabError as error:
        which = printable(f'In gridlab.toml, labs.{lab.name}.{lms.name} is the assignment "{lms.assignment.title}".')
        raise GridlabError(f"{which} {error}") from None
