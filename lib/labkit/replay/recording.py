"""A recording as plain, bounded data, and its form between processes."""

from typing import Any, NamedTuple

MAX_STEPS = 300


class Value(NamedTuple):
    """A value as text or, if it has `rows`, as cells. A `flat` list is one row."""

    text: str
    rows: tuple[tuple[str, ...], ...] = ()
    flat: bool = False


class Step(NamedTuple):
    """One moment of the run."""

    number: int  # From 1. Numbers jump where steps are left out.
    call: int  # The same for all steps of one call.
    line: int
    first_line: int  # That of `code`.
    says: str
    code: Value
    stack: Value  # A call on each line, the outermost first.
    printed: Value
    variables: tuple[tuple[str, Value], ...]


class Recording(NamedTuple):
    """`ending` says why the run ended, unless it just came to its end."""

    steps: list[Step]
    ending: str

    def halved(self) -> "Recording":
        """With the middle half of the steps left out."""
        end = len(self.steps) // 6
        return Recording(self.steps[: len(self.steps) // 2 - end] + self.steps[len(self.steps) - end :], self.ending)


def pack(recording: Recording) -> list[Any]:
    """JSON data in which each value stands once, since few change from one step to the next."""
    places: dict[Value, int] = {}

    def place(value: Value) -> int:
        return places.setdefault(value, len(places))

    steps = [
        [
            *step[:5],
            place(step.code),
            place(step.stack),
            place(step.printed),
            [(n, place(v)) for n, v in step.variables],
        ]
        for step in recording.steps
    ]
    return [list(places), steps, recording.ending]


def unpack(data: Any) -> Recording:
    """What `pack` made. It comes from the student's process, so anything ill-formed gives no steps."""
    try:
        listed, packed, ending = data
        values = [Value(str(text), tuple(tuple(map(str, row)) for row in rows), bool(f)) for text, rows, f in listed]
        steps = []
        for number, call, line, first_line, says, code, stack, printed, named in packed[:MAX_STEPS]:
            variables = tuple((str(name), values[place]) for name, place in named)
            where = int(number), int(call), int(line), int(first_line)
            steps.append(Step(*where, str(says), values[code], values[stack], values[printed], variables))
        return Recording(steps, str(ending)[:1000])
    except (TypeError, ValueError, LookupError, OverflowError):
        return Recording([], "")
