"""What students' own checks make of a lab's known answers, with the practice cases added."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from gridlab.authoring.audit import Findings, Flaw, FlawKind, audit
from gridlab.authoring.practice import Built, build_practice
from gridlab.lab.model import Cell, Lab


@dataclass(frozen=True)
class PracticeFindings:
    """For one task. Only a refused right answer is a fault, since practice cannot be as thorough as the hidden set."""

    built: Built
    counts: Mapping[str, list[int]]
    faults: list[Flaw]
    missed: list[str]
    false_hints: list[str]


def audit_practice(
    lab: Lab, task: str, from_hidden: bool, with_mutants: bool, workers: int, progress: Callable[[int, int], None]
) -> dict[str, PracticeFindings]:
    built = build_practice(lab, lab.tasks[task][1] if task else None, from_hidden)
    if not built:
        return {}
    findings = audit(_as_practised(lab, built), task, with_mutants, workers, progress)
    return {key: _sorted(built[cell], findings[key]) for key, (_, cell) in lab.tasks.items() if cell in built}


def _as_practised(lab: Lab, built: Mapping[Cell, Built]) -> Lab:
    """The lab with practice in place of its hidden checks, so that known answers still run in the sandbox."""

    def practised(cell: Cell) -> Cell:
        if cell not in built or not cell.check:
            return cell
        check = cell.check.variable
        added = f"{check}._plan.groups += read_practice({dict(built[cell].entry)!r}).groups"
        as_released = f"{check}._plan.do_without_model(); {check}._plan.deferred.clear()"
        lines = [
            cell.source,
            as_released,
            "from labkit.checks.practice import read_practice",
            added,
            f"{check}.report()",
        ]
        return replace(cell, full="\n".join(lines))

    notebooks = tuple(replace(notebook, cells=tuple(map(practised, notebook.cells))) for notebook in lab.notebooks)
    return replace(lab, notebooks=notebooks, fingerprint=f"{lab.fingerprint} practice")


def _sorted(built: Built, found: Findings) -> PracticeFindings:
    faults = [fault for fault in found.faults if fault.kind in (FlawKind.REFUSED, FlawKind.UNMARKED)]
    missed = [fault.answer for fault in found.faults if fault.kind is FlawKind.PASSED]
    return PracticeFindings(built, found.counts, faults, missed, found.false_hints)
