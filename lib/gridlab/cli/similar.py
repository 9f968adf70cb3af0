"""`gridlab similar`."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from gridlab.cli.terminal import json_output, say, section
from gridlab.course.folder import open_course
from gridlab.desk.similar import CAUTION, Similarities, class_answers, find_similar
from gridlab.errors import GridlabError
from gridlab.lab.source import load_source
from gridlab.render.text import counted
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment

_SHOWN = 20


def similar(name: str, root: Path, as_json: bool) -> int:
    with json_output(as_json) as json_out:
        course = open_course(root)
        lab = load_source(course, course.require(name)).lab
        with open_gradebook(course) as book:
            enrolment = Enrolment(course, lab.name, book.db)
            answers = class_answers(course, lab, enrolment)
        if not answers:
            raise GridlabError(f"Nothing of {lab.name} has been graded. Run `gridlab grade {lab.name} PATH` first.")
        # Work may lie under an id that a marker has since replaced.
        owners = {enrolment.work_of(student): student for student in reversed(enrolment.students)}
        owners |= {student: student for student in enrolment.students if enrolment.work_of(student) == student}
        found = find_similar(lab, {owners[work]: tasks for work, tasks in answers.items()})
        if json_out:
            print(json.dumps({"version": 1, **asdict(found)}), file=json_out)
        else:
            _print_similar(lab.name, found, enrolment)
    return 0


def _print_similar(lab: str, found: Similarities, enrolment: Enrolment) -> None:
    def line(students: Iterable[str], tasks: Iterable[str]) -> str:
        return f"{' and '.join(map(enrolment.label, students))}: {', '.join(tasks)}"

    pairs = [f"{pair.score:.2f}  {line(pair.students, pair.tasks)}" for pair in found.pairs]
    copies = [line([copy.student], copy.tasks) for copy in found.model_copies]
    sharing, copying = counted(len(pairs), "pair"), counted(len(copies), "student")
    say(f"{sharing} with rare code in common; {copying} with the model's code.")
    section("Pairs, strongest first. Below 0.5, a likeness may well be chance:", pairs, most=_SHOWN)
    section("Like the model answers:", copies, most=_SHOWN)
    say(f"\n{CAUTION}\nTo see a pair side by side: gridlab mark {lab}")
