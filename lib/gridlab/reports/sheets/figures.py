"""Marks as a sheet needs them: by lab, and in one line for each student, who may have another id in each lab."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gridlab.lms import SYSTEMS
from gridlab.lms.base import Sender
from gridlab.lms.roster import Person, Roster
from gridlab.lms.spelling import name_key
from gridlab.render.text import figure
from gridlab.store.identity import label, match
from gridlab.store.marks import Late, StudentMark
from gridlab.store.totals import Unfinished


@dataclass(frozen=True)
class Figures:
    """One student's. `score` is after the penalty, and None when the work could not be graded."""

    id: str
    score: float | None
    penalty: float = 0.0
    tasks: Mapping[str, float | None] = field(default_factory=dict)
    lateness: Late | None = None
    reason: str = ""  # What markers decided.
    name: str = ""  # As the course's roster spells it, if there is one.
    unfinished: Unfinished | None = None

    @staticmethod
    def of(mark: StudentMark, unfinished: Unfinished | None) -> "Figures":
        tasks = {key: None if t.result.score is None and not t.by_person else t.score for key, t in mark.tasks.items()}
        penalty = mark.penalty if mark.entered is None else 0.0
        score = None if mark.incomplete else mark.score
        return Figures(mark.id, score, penalty, tasks, mark.lateness, " ".join(mark.reasons), mark.name, unfinished)


@dataclass(frozen=True)
class LabFigures:
    """`column` is the one asked for, if any. `out_of` is the maximum asked for."""

    name: str
    title: str
    maximum: float
    students: Sequence[Figures]
    senders: Mapping[str, Sender]
    is_dropped: Callable[[Person], bool] = lambda person: False
    column: str | None = None
    out_of: float | None = None

    @property
    def top(self) -> float:
        return self.out_of or self.maximum

    def cell(self, student: Figures, top: float | None = None) -> str:
        """The student's mark out of `top`."""
        if student.score is None or not self.maximum:
            return figure(student.score)
        return figure(student.score * (top or self.top) / self.maximum)


@dataclass
class SheetLine:
    """`ids` and `marks` are by lab. Someone who sent nothing has no mark, and may have no id."""

    person: Person | None = None
    ids: dict[str, str] = field(default_factory=dict)
    marks: dict[str, Figures] = field(default_factory=dict)
    senders: list[Sender] = field(default_factory=list)

    @property
    def id(self) -> str:
        """The id that `grade` shows, if that is the same in every lab."""
        own = list(dict.fromkeys(self.ids.values()))
        return self.person.id if self.person and len(own) != 1 else own[0]

    @property
    def name(self) -> str:
        names = [self.person.name if self.person else "", *(sender.name for sender in self.senders)]
        return next(filter(None, names), "")

    def cell(self, lab: LabFigures) -> str:
        return lab.cell(self.marks[lab.name]) if lab.name in self.marks else ""


def lines_of(labs: Sequence[LabFigures], roster: Roster | None, warnings: list[str]) -> list[SheetLine]:
    """Those with a submission come first."""
    lines: dict[object, SheetLine] = {}
    in_doubt: set[int] = set()
    namesakes = {name for lab in labs for name in _shared_names(lab)}
    for lab in labs:
        marks = {student.id: student for student in lab.students}
        students = list({**marks, **lab.senders})
        places = _places(roster, lab, students, in_doubt) if roster else {}
        for student in students:
            sender, person = lab.senders.get(student, Sender()), None
            key: object = student
            if roster and student in places:
                key, person = places[student], roster.people[places[student]]
            elif (lms := SYSTEMS.get(sender.source)) and lms.ids_are_per_lab and len(labs) > 1:
                key = name_key(sender.name)
                if not key or key in namesakes:
                    key, who = f"{lab.name}/{student}", label(student, lab.senders)
                    warnings.append(
                        f"{lab.name}: {who} has a line alone. Only a name links {lms.title}'s labs, and it is shared."
                    )
            line = lines.setdefault(key, SheetLine(person))
            line.ids[lab.name] = student
            line.senders.append(sender)
            if student in marks:
                line.marks[lab.name] = marks[student]
    for place, person in enumerate(roster.people if roster else ()):
        if place not in in_doubt and not any(lab.is_dropped(person) for lab in labs):
            lines.setdefault(place, SheetLine(person))
    return sorted(lines.values(), key=lambda line: (not line.marks, line.id if line.marks else ""))


def _places(roster: Roster, lab: LabFigures, students: list[str], in_doubt: set[int]) -> dict[str, int]:
    """Where the roster lists each student. Those it might mean are added to `in_doubt`."""
    senders = dict(lab.senders)
    if roster.is_per_lab:
        names = {person.ids.get(roster.source): name_key(person.name) for person in roster.people}
        everyone = set(names.values())
        sent = {s.lms_id: name_key(s.name) for s in senders.values() if s.source == roster.source}
        # A number that is listed under another name shows that the worksheet is another lab's.
        if any(name in everyone and names.get(number) != name for number, name in sent.items()):
            senders = {i: replace(s, lms_id="-") if s.source == roster.source else s for i, s in senders.items()}
    found = match(roster, senders, students, by_name=roster.is_per_lab)
    in_doubt.update(place for places in found.doubtful.values() for place in places)
    return found.sure


def _shared_names(lab: LabFigures) -> set[tuple[str, ...]]:
    counts = Counter(name_key(sender.name) for sender in lab.senders.values())
    return {name for name, count in counts.items() if count > 1}
