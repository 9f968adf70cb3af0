"""Run a repaired notebook in the sandbox so that an accident costs only the statement or the check that had it.

After an accident the session is thrown away, and a fresh one runs the cells again without the statement to blame.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gridlab.errors import Ungradable
from gridlab.lab.model import Lab
from gridlab.repair.cells import Piece
from gridlab.run.sandbox.process import Exchange, Sandbox, SandboxError
from labkit.runner.faults import TOO_SLOW
from labkit.runner.messages import ACCIDENTS, CALL_SECONDS, Request, Runner, fault_line, read_reply

_TASK_SECONDS = 20.0
_HURRY_AFTER = 3
_MAX_LOST = 40
_IMPORT = re.compile(r"^\s*(?:from|import)\s.*", re.MULTILINE)
# Slow to import, so a second template keeps them loaded. Most submissions fork from the lean one.
_HEAVY = {name: name for name in ("numpy", "pandas", "scipy", "sympy", "ipywidgets")} | {
    "matplotlib": "matplotlib.pyplot"
}

ACCIDENT_TEXT = {
    "timeout": TOO_SLOW,
    "blocked": "It was asleep or waiting for something that never came, so it was stopped.",
    "crash": "It ended or crashed Python itself, as os._exit does.",
    "memory": "It ran out of memory. Look for a list or a string that never stops growing.",
    "flood": "It made too much output, or too many threads, processes or files, so it was stopped.",
}


class Sandboxes:
    """A worker's templates, started when first needed."""

    def __init__(self, private: Sequence[str]) -> None:
        self._private = private
        self._open: dict[bool, Sandbox] = {}

    def get(self, heavy: bool) -> Sandbox:
        if heavy not in self._open:
            self._open[heavy] = Sandbox(self._private)
        return self._open[heavy]

    def cannot_start(self) -> str:
        """Why this system cannot run a sandbox, or ''."""
        try:
            self.get(heavy=False).begin({}, [], 100)
        except (SandboxError, OSError, EOFError) as error:
            self.close()
            return str(error) or "the sandbox did not start"
        return ""

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class Session:
    """One notebook's run. `outputs` has those of each piece that ran, and `lost` the accidents by piece and line."""

    def __init__(
        self, lab: Lab, sandboxes: Sandboxes, pieces: list[Piece], files: Mapping[str, bytes], forgiving: bool
    ) -> None:
        self._lab, self._files, self._forgiving = lab, files, forgiving
        self._pieces = pieces
        self._unreadable: set[Piece] = set()
        sources = [piece.source for piece in pieces if self._is_sent(piece)]
        sources += [content.decode(errors="replace") for name, content in files.items() if name.endswith(".py")]
        imported = set(re.findall(r"\w+", " ".join(line for source in sources for line in _IMPORT.findall(source))))
        self._modules = [module for word, module in _HEAVY.items() if word in imported]
        self._modules += ["numpy.random"] * bool(imported & {"numpy", "pandas", "scipy"})
        self._sandbox = sandboxes.get(bool(self._modules))
        self._reached: int | None = None  # How many pieces the live session has run, if there is one.
        self._seconds_left = 120 + 2 * lab.cell_seconds * sum(bool(p.origin and p.origin.is_test) for p in pieces)
        self.outputs: dict[Piece, list[dict[str, Any]]] = {}
        self.lost: dict[Piece, dict[int, str]] = {}

    def run_to(self, end: int) -> None:
        """Have the first `end` pieces run."""
        while self._reached is None or self._reached < end:
            if self._reached is None:
                self._sandbox.begin(self._files, self._modules, self._lab.memory_mb)
                self._reached = 0
            pieces = [piece for piece in self._pieces[self._reached : end] if self._is_sent(piece)]
            self._reached = end if not pieces or self._run(pieces) else None

    def runner(self, place: int) -> Runner:
        """The runner for the test cell that stands at `place`."""
        seconds_left = _TASK_SECONDS

        def run(requests: Sequence[Request]) -> list[str]:
            nonlocal seconds_left
            self.run_to(place)
            exchange = self._ask("perform", requests, CALL_SECONDS, max(seconds_left, 0.1))
            seconds_left -= exchange.seconds
            lines = exchange.lines[: len(requests)]
            stopped = bool(lines) and read_reply(lines[-1]).fault in ACCIDENTS
            if len(lines) < len(requests) and not stopped:
                accident = exchange.accident or "crash"
                slow = f"All its inputs together took more than {_TASK_SECONDS:g} seconds, so it was stopped."
                lines.append(fault_line(accident, slow if seconds_left < 0 else ACCIDENT_TEXT[accident]))
                stopped = True
            if stopped or exchange.accident or exchange.untidy:
                self._reached = None
            return lines

        return run

    def missing_protections(self) -> list[str]:
        return self._sandbox.missing_protections()

    def end(self) -> None:
        self._sandbox.end()

    def _is_sent(self, piece: Piece) -> bool:
        is_check = piece.origin and piece.origin.checked_name
        return piece.runs and not is_check and piece not in self._unreadable and bool(piece.source.strip())

    def _run(self, pieces: list[Piece]) -> bool:
        """Run pieces, and say whether the session survived."""
        lost = sum(map(len, self.lost.values()))
        if lost > _MAX_LOST:
            raise Ungradable(f"More than {_MAX_LOST} statements of the notebook hang or crash. Look at it yourself.")
        cells = []
        for piece in pieces:
            forgiving = self._forgiving and piece.is_students
            name = f"<cell {self._pieces.index(piece) + 1}>"
            cells.append(
                (name, piece.source, forgiving, set(self.lost.get(piece, ())), forgiving and lost >= _HURRY_AFTER)
            )
        exchange = self._ask("cells", cells, self._lab.cell_seconds, self._seconds_left + 1)
        done, line, accident = 0, -1, exchange.accident or "crash"
        for text in exchange.lines:
            if text.isascii() and text.isdigit() and len(text) < 9:
                line = int(text)
            elif text.strip('"') in ACCIDENT_TEXT:
                accident = text.strip('"')
            elif done < len(pieces):
                self.outputs.setdefault(pieces[done], _read_outputs(text))
                done, line = done + 1, -1
        if done == len(pieces) and not exchange.accident:
            return True
        piece = pieces[min(done, len(pieces) - 1)]
        if line in self.lost.setdefault(piece, {}) or line < 0:
            self._unreadable.add(piece)  # Even reading the cell is too much.
        self.lost[piece][line] = accident
        self.outputs.pop(piece, None)
        return False

    def _ask(self, kind: str, content: Any, step_seconds: float, total_seconds: float) -> Exchange:
        exchange = self._sandbox.ask(kind, content, step_seconds, total_seconds)
        self._seconds_left -= exchange.seconds * (kind == "cells")
        if self._seconds_left < 0:
            raise Ungradable("The notebook's own cells take minutes to run. Look at it yourself.")
        return exchange


def _read_outputs(text: str) -> list[dict[str, Any]]:
    try:
        outputs = json.loads(text)
    except (ValueError, RecursionError):
        outputs = None
    if isinstance(outputs, list) and all(isinstance(output, dict) for output in outputs):
        return outputs
    return [{"output_type": "error", "ename": "Error", "evalue": "The cell's output could not be read."}]
