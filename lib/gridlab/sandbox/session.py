"""Run a repaired notebook in the sandbox if this system and the notebook allow it, or else in a plain kernel.

An accident costs only the statement or the check that had it: afterwards a fresh session runs the cells again
without the statement to blame.
"""

import errno
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from gridlab.errors import Ungradable, Unprotected
from gridlab.lab.lent_modules import with_modules
from gridlab.lab.model import Lab, Notebook
from gridlab.notes import ACCIDENT_TEXT, TooManyAccidents, TooSlow
from gridlab.repair.cells import Piece
from gridlab.sandbox import scratch
from gridlab.sandbox.messages import (
    CannotStart,
    CellToRun,
    Exhausted,
    Finished,
    Order,
    Perform,
    Refused,
    Response,
    RunCells,
    SandboxError,
    Started,
)
from gridlab.sandbox.outputs import Output
from gridlab.sandbox.scratch import Files
from labkit.runner.messages import FaultKind, Limits, Request, Runner, fault_line, read_reply
from labkit.source import written_file

if TYPE_CHECKING or hasattr(os, "fork"):
    import pwd

    from gridlab.sandbox.process import Sandbox

_HURRY_AFTER = 3
_MAX_LOST = 40
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\s.*", re.MULTILINE)
# Slow to import, so a second template keeps them loaded. Most submissions fork from the lean one.
_HEAVY = ("numpy", "pandas", "scipy", "sympy", "ipywidgets")
_PLOTTERS = {"matplotlib", "pylab", "seaborn"}
_PLOTS = ("%matplotlib", "%pylab", "plot=True")
_PLOTS_A_TABLE = (".plot", ".hist(", ".boxplot(")
# Of an error in C code or another program, only the system's text for its number shows. psutil has a name of its own.
_DENIED = (os.strerror(errno.EACCES), os.strerror(errno.EPERM), "AccessDenied")
_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
_PAST_LIMITS = {
    FaultKind.MEMORY: "more memory than grading.memory_mb",
    FaultKind.FLOOD: "output, processes or files past its limits",
}


class Host(Protocol):
    """It runs one session at a time, somewhere below `root`."""

    root: Path

    def begin(self, lab: Lab, files: Files, modules: Sequence[str]) -> None: ...
    def ask(self, order: Order, step_seconds: float, total_seconds: float) -> Response: ...
    def left_behind(self) -> dict[str, bytes]: ...
    def end(self) -> None: ...
    def missing_protections(self) -> list[str]: ...


class Hosts:
    """A worker's hosts, started when first needed. If a `user` is named, student code runs as that user.

    A sandbox knows nothing of a lab, so those that were warm for the lab `before` serve this one.
    """

    def __init__(self, lab: Lab, user: str = "", before: "Hosts | None" = None) -> None:
        self._lab, self._user = lab, user
        self._owner = (pwd.getpwnam(user).pw_uid, pwd.getpwnam(user).pw_gid) if user else None
        self._sandboxes: dict[bool, Sandbox] = {}
        if before and before._owner == self._owner:
            self._sandboxes, before._sandboxes = before._sandboxes, {}
        if not lab.use_kernel and hasattr(os, "fork"):
            with suppress(OSError):  # It comes up again with the first submission, which reports it.
                self.sandbox(heavy=False)  # It warms up while the plans are made.

    def host_for(self, notebook: Notebook, heavy: bool) -> Host:
        """A `heavy` sandbox keeps large modules loaded, and so is slower to fork."""
        why = self.why_no_sandbox(notebook)
        if not why:
            return self.sandbox(heavy)
        if self._user and not self._lab.use_kernel:
            raise SandboxError(f"student code cannot run as {self._user}: {why}")
        from gridlab.sandbox.plain_kernel import PlainKernel  # It imports nbgrader, which is slow.

        has_plain_tests = any(cell.is_test and not cell.checked_name for cell in notebook.cells)
        return PlainKernel(notebook.metadata, self._lab.hidden_folder if has_plain_tests else {}, self._owner, why)

    def require_protection(self) -> None:
        """Raises Unprotected if the code in any of the lab's notebooks could read or change the instructor's files."""
        for notebook in self._lab.notebooks:
            if cause := self.why_no_sandbox(notebook) or self.sandbox(heavy=False).why_files_are_exposed():
                raise Unprotected(cause)

    def sandbox(self, heavy: bool) -> "Sandbox":
        if heavy not in self._sandboxes:
            self._sandboxes[heavy] = Sandbox(self._owner)
        return self._sandboxes[heavy]

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()

    def why_no_sandbox(self, notebook: Notebook) -> str:
        if self._lab.use_kernel:
            return 'gridlab.toml says runner = "kernel"'
        if not hasattr(os, "fork"):
            return "this system has no sandbox"
        if notebook.metadata.get("kernelspec", {}).get("language", "python").lower() != "python":
            return f"the sandbox runs only Python, and {notebook.name}.ipynb is in another language"
        return self._why_none_starts

    @cached_property
    def _why_none_starts(self) -> str:
        """A passing fault is raised, and is no reason to do without."""
        try:
            self.sandbox(heavy=False).begin(self._lab, {}, [])
        except (CannotStart, PermissionError) as error:
            self.close()
            return str(error)
        return ""


class Session:
    """One notebook's run. `outputs` has those of each piece that ran, and `lost` the accidents by piece and line.

    `refused` has what the sandbox forbade while a piece ran or, for a labkit check, while its requests did.
    """

    def __init__(self, lab: Lab, hosts: Hosts, notebook: Notebook, pieces: Sequence[Piece], files: Files) -> None:
        self._lab, self._hosts, self.notebook, self._pieces, self._files = lab, hosts, notebook, pieces, files
        self._forgiving = notebook.uses_labkit
        self._unreadable: set[Piece] = set()
        helpers = [content.decode(errors="replace") for name, content in files.items() if name.endswith(".py")]
        self._code = "\n".join([*(piece.source for piece in pieces if piece.runs), *helpers])
        self._modules = _heavy_modules(self._code)
        self._host = hosts.host_for(notebook, heavy=bool(self._modules))
        self._reached: int | None = None  # How many pieces the live session has run, if there is one.
        self._seconds_left = 120 + 2 * lab.cell_seconds * sum(bool(p.origin and p.origin.is_test) for p in pieces)
        self.outputs: dict[Piece, list[Output]] = {}
        self.lost: dict[Piece, dict[int, FaultKind]] = {}
        self.refused: dict[Piece, list[str]] = {}

    def again(self, pieces: Sequence[Piece]) -> "Session":
        """A fresh session from the same folder. It does not wait for the same accidents twice."""
        second = Session(self._lab, self._hosts, self.notebook, pieces, self._files)
        second.lost = {piece: dict(lines) for piece, lines in self.lost.items()}
        return second

    def run_to(self, end: int) -> None:
        """Have the first `end` pieces run."""
        while self._reached is None or self._reached < end:
            if self._reached is None:
                self._host.begin(self._lab, self._files, self._modules)
                self._reached = 0
            pieces = [piece for piece in self._pieces[self._reached : end] if self._is_sent(piece)]
            self._reached = end if not pieces or self._run(pieces) else None

    def runner(self, place: int, limits: Limits) -> Runner:
        """The runner for the test cell at `place`."""
        seconds_left = limits.total

        def run(requests: Sequence[Request]) -> list[str]:
            nonlocal seconds_left
            self.run_to(place)
            response = self._host.ask(Perform.of(requests), limits.call, max(seconds_left, 0.1))
            seconds_left -= response.seconds
            lines = response.replies[: len(requests)]
            self._note_refusals(self._pieces[place], response, lines)
            stopped = bool(lines) and read_reply(lines[-1]).had_accident
            if len(lines) < len(requests) and not stopped:
                accident = response.accident or FaultKind.CRASH
                slow = f"All its inputs together took more than {limits.total:g} seconds, so it was stopped."
                lines.append(fault_line(accident, slow if seconds_left < 0 else ACCIDENT_TEXT[accident]))
                stopped = True
            if stopped or response.accident or response.untidy:
                self._reached = None
            return lines

        return run

    def start_over(self) -> None:
        """Forget what requests have done: the next one finds the notebook as its cells leave it."""
        self._reached = None

    def missing_protections(self) -> list[str]:
        return self._host.missing_protections()

    def left_behind(self) -> Files:
        """The folder as the next notebook should find it."""
        self.run_to(len(self._pieces))
        self._reached = None
        return self._host.left_behind()

    def close(self) -> None:
        self._host.end()

    def _is_sent(self, piece: Piece) -> bool:
        is_check = piece.origin and piece.origin.checked_name
        return piece.runs and not is_check and piece not in self._unreadable and bool(piece.source.strip())

    def _run(self, pieces: list[Piece]) -> bool:
        """Run pieces, and say whether the session survived."""
        response = self._host.ask(self._order(pieces), self._lab.cell_seconds, self._seconds_left + 1)
        self._seconds_left -= response.seconds
        if self._seconds_left < 0:
            raise Ungradable(TooSlow())
        done, line, accident = 0, -1, response.accident or FaultKind.CRASH
        for report in response.reports:
            piece = pieces[min(done, len(pieces) - 1)]
            match report:
                case Started():
                    line = report.line
                case Exhausted():
                    accident = FaultKind(report.accident)
                case Refused():
                    self._note(piece, report)
                case Finished(outputs) if done < len(pieces):
                    self.outputs.setdefault(piece, outputs)
                    for output in outputs:
                        self._look_for_complaints(piece, str(output.get("text") or _error_text(output)))
                    done, line = done + 1, -1
        if done == len(pieces) and not response.accident:
            return True
        self._lose(pieces[min(done, len(pieces) - 1)], line, accident)
        return False

    def _order(self, pieces: list[Piece]) -> RunCells:
        lost = sum(map(len, self.lost.values()))
        if lost > _MAX_LOST:
            raise Ungradable(TooManyAccidents(_MAX_LOST))
        cells = []
        for piece in pieces:
            forgiving = self._forgiving and piece.is_students
            hurry = forgiving and lost >= _HURRY_AFTER
            is_program = forgiving and bool(piece.origin and written_file(piece.origin.source))
            is_test = piece.origin and piece.origin.is_test
            source = with_modules(piece.source, self._lab) if is_test else piece.source
            cells.append(CellToRun(source, forgiving, frozenset(self.lost.get(piece, ())), hurry, is_program))
        return RunCells(cells)

    def _lose(self, piece: Piece, line: int, accident: FaultKind) -> None:
        if line in self.lost.setdefault(piece, {}) or line < 0:
            self._unreadable.add(piece)  # Even reading the cell is too much.
        self.lost[piece][line] = accident
        self.outputs.pop(piece, None)
        # A labkit lab's inputs are known to fit the limits. Any other may ask for more, and nbgrader has none.
        if not self._forgiving and accident in _PAST_LIMITS and piece not in self.refused:
            self._note(piece, Refused(_PAST_LIMITS[accident]))

    def _note_refusals(self, check: Piece, response: Response, replies: list[str]) -> None:
        for report in response.reports:
            if isinstance(report, Refused):
                self._note(check, report)
        self._look_for_complaints(check, "\n".join(replies))

    def _note(self, piece: Piece, refusal: Refused) -> None:
        if not refusal.routine or refusal.what in self._code:
            self.refused.setdefault(piece, []).append(refusal.what)

    def _look_for_complaints(self, piece: Piece, text: str) -> None:
        """Heed the system's own words, unless the code could be quoting them."""
        if any(words in text and words not in self._code for words in _NO_ROOM):
            raise scratch.disk_full(self._host.root)
        for words in _DENIED:
            if words in text and words not in self._code and piece not in self.refused:
                before, _, after = text.partition(words)
                start, end = re.split(r'\n|\\n|"', before[-100:])[-1], re.split(r'\n|\\n|"', after[:100])[0]
                self._note(piece, Refused(f"something ({start}{words}{end})"))


def _error_text(output: Output) -> str:
    return f"{output.get('ename')}: {output.get('evalue')}"


def _heavy_modules(code: str) -> list[str]:
    imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall(code))))
    modules = [name for name in _HEAVY if name in imported]
    if imported & {"numpy", "pandas", "scipy"}:
        modules.append("numpy.random")
    signs = _PLOTS + _PLOTS_A_TABLE if modules else _PLOTS
    if imported & _PLOTTERS or any(sign in code for sign in signs):
        modules.append("matplotlib.pyplot")
    return modules
