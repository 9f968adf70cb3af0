"""What can be said of a submission: a repair, a flag for a person, or why there is no mark.

A note holds facts, and its sentences are made from them last. The names of the classes and their fields are stored.
"""

import json
from typing import ClassVar, Literal

from msgspec import Struct, structs, to_builtins

from labkit.runner.faults import OUT_OF_MEMORY, TOO_SLOW
from labkit.runner.messages import FaultKind

ACCIDENT_TEXT = {
    FaultKind.TIMEOUT: TOO_SLOW,
    FaultKind.BLOCKED: "It was asleep or waiting for something that never came, so it was stopped.",
    FaultKind.CRASH: "It ended or crashed Python itself, as os._exit does.",
    FaultKind.MEMORY: OUT_OF_MEMORY,
    FaultKind.FLOOD: "It made too much output, or too many threads, processes or files, so it was stopped.",
}


class Note(Struct, frozen=True, tag=True, tag_field="kind"):
    """`str` gives the words for staff. `says` has the fields in braces, and `advice` is for staff alone."""

    says: ClassVar[str] = ""
    advice: ClassVar[str] = ""

    @property
    def fact(self) -> str:
        fields = structs.asdict(self)
        return self.says.format_map({k: ", ".join(v) if isinstance(v, tuple) else v for k, v in fields.items()})

    @property
    def for_student(self) -> str:
        """What the student is told, if anything."""
        return self.fact

    @property
    def key(self) -> str:
        """The same for the same finding, however it is worded."""
        return json.dumps(to_builtins(self))

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}" if self.advice else self.fact


class CellName(Struct, frozen=True):
    """One of the lab's cells. `name` is the task or, of a supplied cell, how it starts."""

    role: Literal["answer", "test", "supplied"]
    name: str

    def __str__(self) -> str:
        if self.role != "supplied":
            return f"the {self.role} cell of {self.name}"
        return f"the supplied cell that starts `{self.name}`" if self.name else "an empty supplied cell"


class Repair(Note, frozen=True):
    """Something that was put right on the way to a mark. No one need act on it."""


class OtherEncoding(Repair, frozen=True):
    says = "Read {file} as {encoding}, as it was saved."
    file: str
    encoding: str


class OlderFormat(Repair, frozen=True):
    says = "Converted {file} from an older notebook format."
    file: str


class OtherName(Repair, frozen=True):
    says = "Read {file} as {notebook}.ipynb."
    file: str
    notebook: str


class OtherKernel(Repair, frozen=True):
    says = "Ran the notebook on the kernel {used}, not {named}."
    used: str
    named: str


class LabelsMissing(Repair, frozen=True):
    cells: tuple[CellName, ...]

    @property
    def fact(self) -> str:
        which = " and ".join(map(str, self.cells)) if len(self.cells) < 3 else f"{len(self.cells)} cells"
        return f"Recognised {which} by content or position, as the hidden labels (metadata) were missing."


CellAction = Literal[
    "moved",
    "restored",
    "delayed",
    "undone",
    "kept typed",
    "dropped copy",
    "read copies",
    "joined",
    "stub first",
    "found elsewhere",
    "found beside",
    "found in prose",
]
_CELL_ACTIONS: dict[CellAction, str] = {
    "moved": "Moved {cell} back to its place.",
    "restored": "Restored {cell}, which was missing.",
    "delayed": "Ran {cell} later, after the code that it needs.",
    "undone": "Undid changes to {cell}.",
    "kept typed": "Kept the imports and definitions typed into {cell}.",
    "dropped copy": "Dropped a copy of {cell}.",
    "read copies": "Found {cell} duplicated or split, and read every part.",
    "joined": "Joined the parts of {cell}.",
    "stub first": "Ran the unfilled stub of {cell.name} before the answer, which it would undo.",
    "found elsewhere": "Found the answer to {cell.name} in another cell.",
    "found beside": "Took the text beside the empty answer cell of {cell.name} as the answer.",
    "found in prose": "Took the student's other text as the answer to {cell.name}, whose cell was gone.",
}


class CellRepair(Repair, frozen=True):
    """`cell` is None for one of the student's own, which can only be joined."""

    action: CellAction
    cell: CellName | None

    @property
    def fact(self) -> str:
        return _CELL_ACTIONS[self.action].format(cell=self.cell or "a cell that was split")


class KindRestored(Repair, frozen=True):
    cell: CellName
    was: str
    now: str

    @property
    def fact(self) -> str:
        kinds = {"markdown": "Markdown", "raw": "raw text", "code": "code"}
        return f"Turned {self.cell} from {kinds[self.was]} back into {kinds[self.now]}."


class WritefileRestored(Repair, frozen=True):
    says = "Restored %%writefile {file} as the first line of {cell}."
    cell: CellName
    file: str


class LineLeftOut(Repair, frozen=True):
    cell: CellName | None
    line: str
    accident: FaultKind

    @property
    def fact(self) -> str:
        what = f"the line `{self.line}`" if self.line else "a part"
        return f"Left out {what} of {self.cell or 'a cell'}. {ACCIDENT_TEXT[self.accident]}"


class OtherRepair(Repair, frozen=True):
    """One that is known only by its sentence."""

    says = "{text}"
    text: str


class NoMark(Note, frozen=True):
    """Why a submission cannot be given a mark."""


class NoNotebook(NoMark, frozen=True):
    says = "The submission holds no notebook."
    advice = "Ask for the .ipynb file."


class NothingUsable(NoMark, frozen=True):
    """Something came in for the student, but intake could make no submission of it."""

    says = "There is no notebook: {problem}."
    problem: str

    @property
    def for_student(self) -> str:
        return "No notebook was found in what was handed in."


class TooManyNotebooks(NoMark, frozen=True):
    says = "The submission holds more than {most} notebooks."
    advice = "Ask for the lab's alone."
    most: int


class SubmissionTooLarge(NoMark, frozen=True):
    says = "The submission is past the limit of {files} files or {megabytes} MB."
    advice = "Ask for the lab's files alone."
    files: int
    megabytes: int


class CannotOpen(NoMark, frozen=True):
    says = "{path} cannot be read: {error}."
    path: str
    error: str

    @property
    def for_student(self) -> str:
        return "One of your files could not be read."


class UnclearTimestamp(NoMark, frozen=True):
    says = "timestamp.txt holds {text!r}, which is not a time that is clear."
    advice = (
        "If it ends in an abbreviation such as CST, set timezone in gridlab.toml. "
        "Otherwise write it as 2030-01-15 21:05:00 UTC, or delete it."
    )
    text: str

    @property
    def for_student(self) -> str:
        return "It is not clear when this was handed in."


class NotebookTooLarge(NoMark, frozen=True):
    says = "{file} is larger than the limit of {megabytes} MB."
    advice = "Ask for it again, with its outputs cleared."
    file: str
    megabytes: int


class NotebookTooLong(NoMark, frozen=True):
    says = "{file} is past the limit of {cells:,} cells, or {characters:,} characters of code or of text."
    advice = "Ask for a shorter notebook."
    file: str
    cells: int
    characters: int


class EmptyFile(NoMark, frozen=True):
    says = "{file} is an empty file."
    advice = "Ask for it to be saved and sent again."
    file: str


Content = Literal["pdf", "html", "zip", "damaged", "other"]


class NotANotebook(NoMark, frozen=True):
    """`line` is where a damaged one breaks off."""

    advice = "Ask for the .ipynb file."
    file: str
    content: Content
    line: int = 0

    @property
    def fact(self) -> str:
        why = {
            "pdf": "it is a PDF",
            "html": "it is a web page",
            "zip": "it is a zip archive",
            "damaged": f"it is damaged or cut off at line {self.line}",
            "other": "it holds no list of cells",
        }
        return f"{self.file} is not a readable notebook: {why[self.content]}."


class OtherLab(NoMark, frozen=True):
    """`tasks` are some of those that the file does have."""

    advice = "Ask for the right notebook."
    file: str
    lab: str
    tasks: tuple[str, ...]

    @property
    def fact(self) -> str:
        clue = f"belongs to another lab (it has {', '.join(self.tasks)})" if self.tasks else "is not this lab"
        return f"{self.file} {clue}: it lacks the tasks of {self.lab}."


class KernelDied(NoMark, frozen=True):
    says = "The notebook ended or crashed its kernel."
    advice = "Look at it yourself."


class TooSlow(NoMark, frozen=True):
    says = "The notebook's own cells take minutes to run."
    advice = "Look at it yourself."


class TooManyAccidents(NoMark, frozen=True):
    says = "More than {most} statements of the notebook hang or crash."
    advice = "Look at it yourself."
    most: int


class TooMuchLeft(NoMark, frozen=True):
    says = "A notebook leaves more than {files} files or {megabytes} MB on disk."
    advice = "Look at it yourself."
    files: int
    megabytes: int


class GraderFault(NoMark, frozen=True):
    """The grader or its machine was at fault, so the next run tries again."""

    says = "The grader broke, through no fault of the student's ({cause})."
    advice = "Grade again."
    cause: str

    @property
    def for_student(self) -> str:
        return "The grader broke, through no fault of yours."


class NotGradedYet(NoMark, frozen=True):
    says = "Not graded yet. Run `gridlab grade {lab}`."
    lab: str

    @property
    def for_student(self) -> str:
        return "It has not been graded yet."


class OtherCause(NoMark, frozen=True):
    """One that is known only by its sentence, which is for staff."""

    says = "{text}"
    text: str

    @property
    def for_student(self) -> str:
        return "What was handed in could not be graded."


BadFile = NotebookTooLarge | NotebookTooLong | EmptyFile | NotANotebook | OtherLab


class BadFiles(NoMark, frozen=True):
    causes: tuple[BadFile, ...]

    @property
    def fact(self) -> str:
        return " ".join(cause.fact for cause in self.causes)

    def __str__(self) -> str:
        return " ".join(map(str, self.causes))


class Flag(Note, frozen=True):
    """A person should look at this before the mark is final."""


class MayBeWrongFile(Flag, frozen=True):
    says = "{file} holds little of {lab}, so it may be the wrong file."
    file: str
    lab: str


class RivalNotebooks(Flag, frozen=True):
    says = "Marked {marked}, but there are different answers in {others}."
    marked: str
    others: tuple[str, ...]


class ExtraFile(Flag, frozen=True):
    says = "Passed over an extra file: {cause.fact}"
    cause: BadFile


class NotHandedIn(Flag, frozen=True):
    says = "{notebook}.ipynb was not handed in, so its tasks earn nothing."
    notebook: str


class AnswersInFile(Flag, frozen=True):
    says = "The notebook has no answer to {tasks}, but {file} seems to. It was not marked."
    tasks: tuple[str, ...]
    file: str


class BlankNotebook(Flag, frozen=True):
    says = "{notebook}.ipynb is blank, and the answers may be in {file}. It was not marked."
    notebook: str
    file: str


class CodeInTextCell(Flag, frozen=True):
    says = "A text cell holds code for {task}. As in Run All, it was not run."
    task: str


class CodeBelowStub(Flag, frozen=True):
    says = "The answer cell of {task} is untouched, but a new cell below it holds code that may be the answer."
    task: str


class DifferentVersions(Flag, frozen=True):
    name: str
    has_test: bool

    @property
    def fact(self) -> str:
        which = "the last one above its test" if self.has_test else "the last one"
        return f"There are different versions of {self.name}. As in Run All, {which} was marked."


class TaskInDoubt(Flag, frozen=True):
    """The score is for a person to give or confirm. `message` is the task's own, and no part of the key."""

    says = "A person should look at {task}. {message}"
    task: str
    message: str

    @property
    def for_student(self) -> str:
        return ""

    @property
    def key(self) -> str:
        return json.dumps(to_builtins(TaskInDoubt(self.task, "")))


class OtherFlag(Flag, frozen=True):
    """One that is known only by its sentence, which is for staff."""

    says = "{text}"
    text: str

    @property
    def for_student(self) -> str:
        return ""


# What a stored result can hold.
AnyRepair = (
    OtherEncoding
    | OlderFormat
    | OtherName
    | OtherKernel
    | LabelsMissing
    | CellRepair
    | KindRestored
    | WritefileRestored
    | LineLeftOut
    | OtherRepair
)
AnyNoMark = (
    BadFile
    | BadFiles
    | NoNotebook
    | NothingUsable
    | TooManyNotebooks
    | SubmissionTooLarge
    | CannotOpen
    | UnclearTimestamp
    | KernelDied
    | TooSlow
    | TooManyAccidents
    | TooMuchLeft
    | GraderFault
    | NotGradedYet
    | OtherCause
)
AnyFlag = (
    MayBeWrongFile
    | RivalNotebooks
    | ExtraFile
    | NotHandedIn
    | AnswersInFile
    | BlankNotebook
    | CodeInTextCell
    | CodeBelowStub
    | DifferentVersions
    | TaskInDoubt
    | OtherFlag
)
