"""`gridlab similar`."""

import json
from dataclasses import asdict
from pathlib import Path

from gridlab.commands.terminal import count, reserved_stdout, say, section
from gridlab.course.folder import open_course
from gridlab.desk.similar import CAUTION, Leads, class_answers, find_leads
from gridlab.errors import GridlabError
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.source import load_source

_SHOWN = 20


def similar(name: str, root: Path, as_json: bool) -> int:
    if as_json:
        with reserved_stdout() as out:
            print(json.dumps({"version": 1, **asdict(_leads(name, root))}), file=out)
        return 0
    leads = _leads(name, root)
    pairs = [f"{pair.score:.2f}  {' and '.join(pair.students)}: {', '.join(pair.tasks)}" for pair in leads.pairs]
    copies = [f"{copy.student}: {', '.join(copy.tasks)}" for copy in leads.model_copies]
    say(f"{count(len(pairs), 'pair')} with rare code in common, and {len(copies)} with the model answers' code.")
    section("Pairs, strongest first. Below 0.5, a likeness may well be chance:", pairs, most=_SHOWN)
    section("Like the model answers:", copies, most=_SHOWN)
    say(f"\n{CAUTION}\nTo see a pair side by side: gridlab mark {name}")
    return 0


def _leads(name: str, root: Path) -> Leads:
    course = open_course(root)
    lab = load_source(course, course.require(name)).lab
    answers = class_answers(course, lab, Enrolment(course, lab.name))
    if not answers:
        raise GridlabError(f"Nothing of {lab.name} has been graded. Run `gridlab grade {lab.name} PATH` first.")
    return find_leads(lab, answers)
