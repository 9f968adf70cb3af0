"""Tell another lab's download, given by mistake, from a class in which a few have sent the wrong file."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from gridlab.errors import GridlabError, Ungradable
from gridlab.intake.counting import is_other_lab
from gridlab.intake.uploads import Upload, arranged, by_sender, notebook_names
from gridlab.lab.model import Lab
from gridlab.lms import canvas
from gridlab.notes import MayBeWrongFile
from gridlab.repair.matching import match_notebooks
from gridlab.repair.notebook_file import MAX_BYTES
from gridlab.store.attempts import Attempts, Work, attempt_of
from gridlab.store.names import printable


@dataclass(frozen=True)
class _Fault:
    said: str
    is_other_lab: bool


def require_this_lab(attempts: Attempts, lab: Lab, uploads: Sequence[Upload]) -> None:
    """Refuse uploads that are mostly another lab's, or of which none can be graded."""
    course, senders = attempts.course, by_sender(attempts, uploads, [])
    others = {path.name for other in course.labs() for path in course.folder("source", other).glob("*.ipynb")}
    others.difference_update(notebook_names(lab))
    right, faults = 0, []
    for name, (latest, *_) in senders.items():
        work = attempts.works.get(name, Work())
        with ExitStack() as stack:
            contents = arranged(lab, latest, stack)
            files = {path: file.head(MAX_BYTES + 1) for path, file in contents.files.items() if path.endswith(".ipynb")}
        if not (fault := _fault(lab, files, others, bool(work.current))):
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


def _fault(lab: Lab, files: dict[str, bytes], others: Collection[str], has_work: bool) -> _Fault | None:
    """Two labs may share tasks, so the names of the other labs' notebooks count too."""
    try:
        matches = match_notebooks(lab, files).values()
    except Ungradable as error:
        return _Fault(error.cause.fact, is_other_lab(error.cause))
    names = [match.file.name for match in matches]
    if all(name not in notebook_names(lab) and (name in others or canvas.first_name(name) in others) for name in names):
        return _Fault(f"{names[0]} has the name of another lab's notebook.", True)
    scant = [flag for match in matches for flag in match.flags if isinstance(flag, MayBeWrongFile)]
    return _Fault(scant[0].fact, True) if has_work and len(scant) == len(matches) else None
