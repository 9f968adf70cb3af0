"""After grading, go back to the answers that failed: where to look, and a replay. No mark depends on this."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from gridlab.errors import Ungradable
from gridlab.grading.grader import Grader
from labkit.checks.verdict import Verdict
from labkit.hints.search import Mend, find_mend
from labkit.replay.view import replay
from labkit.source import bindings

_EFFORT_IF_KNOWN = 0.15  # A known mistake has its hint already, so about one round of single edits will do.


@dataclass(frozen=True)
class Help:
    """`replay` is HTML."""

    mend: Mend | None = None
    replay: str = ""


def help_with(
    grader: Grader, files: Mapping[str, bytes], failed: Mapping[str, Verdict], chosen: Mapping[str, str]
) -> dict[str, Help]:
    """Help for each task in `failed`."""
    found = dict.fromkeys(failed, Help())
    with suppress(Ungradable), closing(grader.executor.revisit(files, failed, chosen)) as stops:
        for key, repaired, plan, runner in stops:
            notebook, test = grader.lab.tasks[key]
            answer = notebook.answer_to(test)
            known = {name for piece in repaired.pieces if piece.runs for name in bindings(piece.source)}
            shown = replay(failed[key], runner)
            effort = _EFFORT_IF_KNOWN if failed[key].mistake else 1
            found[key] = Help(find_mend(plan, repaired.code[answer], runner, known, effort) if answer else None, shown)
    return found
