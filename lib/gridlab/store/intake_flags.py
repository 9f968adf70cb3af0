"""What a person should know of how work came in: when, from whom, and in place of what."""

from gridlab.notes import Flag
from gridlab.render.text import figure


class UnclearTime(Flag, frozen=True):
    says = "The time {text!r} is unclear, so no lateness is counted."
    text: str


class UnorderedAttempts(Flag, frozen=True):
    says = "Two attempts came in together, and no time tells which is the later."


class ReplacedCopy(Flag, frozen=True):
    says = "This work from {lms} has replaced a copy that was put in by hand."
    lms: str


class LaterAttemptUngradable(Flag, frozen=True):
    says = "A later attempt cannot be graded, so an earlier one counts. {cause}"
    cause: str


ArrivalFlag = UnclearTime | UnorderedAttempts | ReplacedCopy | LaterAttemptUngradable


class RivalWork(Flag, frozen=True):
    counts: str
    others: tuple[str, ...]

    @property
    def fact(self) -> str:
        return f"The work that came in as {self.counts} counts, but other work came in as {' and '.join(self.others)}."


class LossByResubmitting(Flag, frozen=True):
    now: float
    best: float

    @property
    def fact(self) -> str:
        return (
            f"This late resubmission scores below the attempt that it replaces: {figure(self.now)} against "
            f"{figure(self.best)}, in automatic points after any penalty."
        )


class Unmatched(Flag, frozen=True):
    """Someone who does not fit one line of the roster. It may name other students, so it is for staff alone."""

    who: str

    @property
    def for_student(self) -> str:
        return ""


class NotOnRoster(Unmatched, frozen=True):
    says = "{who} is not on the roster."


class NotTheOnlyMatch(Unmatched, frozen=True):
    people: tuple[str, ...]

    @property
    def fact(self) -> str:
        return f"{self.who} is not the only match for {' or '.join(self.people)}."


class GroupTakenAsStudent(Unmatched, frozen=True):
    says = "{who} is one of the roster's groups."
    advice = "Take the download in again, now that the worksheet is here."
