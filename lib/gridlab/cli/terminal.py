"""Tables, lists and progress bars. What students wrote is shown as text, never as markup or control codes."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import monotonic
from typing import TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

_LISTED = 40


def say(text: str = "", aside: bool = False) -> None:
    """Print a line. An aside goes to standard error."""
    print(_printable(text), file=sys.stderr if aside else sys.stdout)


def section(title: str, lines: Sequence[str], aside: bool = False, most: int | None = _LISTED) -> None:
    """A titled list, or nothing if there are no lines."""
    if lines:
        say(f"\n{title}", aside)
        for line in lines[:most]:
            say("  " + line.replace("\n", "\n    "), aside)
        if most and len(lines) > most:
            say(f"  … and {len(lines) - most} more", aside)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is set left and the others right."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, heading in enumerate(headings):
        grid.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_printable(cell)) for cell in row))
    say()
    Console(width=None if sys.stdout.isatty() else 160).print(grid)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of how many are done and how many there are. Only a terminal shows the bar."""
    columns = TextColumn(title, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(file=sys.stderr)
    quiet = {"redirect_stdout": False, "redirect_stderr": False, "auto_refresh": False}
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal, **quiet) as bar:  # type: ignore[arg-type]
        task, drawn = bar.add_task("", total=None), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal drawn
            if monotonic() - drawn > 0.1:
                bar.update(task, completed=done, total=total, refresh=True)
                drawn = monotonic()

        yield advance


def json_output(is_wanted: bool) -> AbstractContextManager[TextIO | None]:
    return reserved_stdout() if is_wanted else nullcontext()


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Gives standard output. Whatever else is printed meanwhile, by a course's code or a worker, goes to stderr."""
    sys.stdout.flush()
    with open(os.dup(1), "w", encoding="utf-8") as reserved:
        os.dup2(2, 1)
        try:
            yield reserved
        finally:
            sys.stdout.flush()
            os.dup2(reserved.fileno(), 1)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
