"""Lay out an otter-grader master as a lab's notebook: a cell for each answer, and one for each test."""

import copy
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import nbformat

from gridlab.authoring.importing.draft import ImportNote, Trial, Try, code_cell, id_of, marked, text_cell
from gridlab.authoring.importing.otter_master import Master, MasterCell, OtterQuestion, answer_in, without_otter
from gridlab.authoring.importing.otter_tests import Test, checked_points, tests_of
from gridlab.lab.model import INFERRED, NEEDS_ATTEMPT
from gridlab.render.text import figure
from labkit.source import Heading, bindings, essence, headings, imported

# Each is carried over, or only says how otter itself is to be run.
_SETTLED = {
    *("name", "files", "autograder_files", "requirements", "seed", "tests", "generate", "generate.seed"),
    *("generate.seed_variable", "init_cell", "run_tests", "runs_on", "strip_solutions_from_all_cells"),
    *("show_question_points", "overwrite_requirements", "suppress_no_tests_warning"),
}
_QUESTION_SETTLED = {"points", "manual", "all_or_nothing", "export"}
_MARKERS = [f"{edge} {kind}" for kind in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME") for edge in ("BEGIN", "END")]
_LEAD_IN = re.compile(r"\s*\*\*((?:[^\W\d]+ ?)?\d[^*\n]{0,70}?)[.:]?\*\*[.:]?\s*")  # As in **Question 1:** Write…
_NO_WARNINGS = 'import warnings\n\nwarnings.simplefilter("ignore")  # A test cell that shows a warning earns nothing.'
_RESEED = """
def reseed():
    import numpy, random

    random.seed({0})
    numpy.random.seed({0})"""


def from_otter(master: Master, delimiters: Mapping[str, str], attempt: Try) -> tuple[Any, list[ImportNote]]:
    """The notebook, and all that the author should know. `delimiters` are the course's markers."""
    layout = _Layout(master, delimiters)
    layout.revise(attempt(layout.notebook()))
    return layout.notebook(), layout.notes


class _Layout:
    """The tests that share a cell are a group, which passes or fails as a whole."""

    def __init__(self, master: Master, delimiters: Mapping[str, str]) -> None:
        self._master, self.notes = master, [*master.notes]
        self._spelt = dict(zip(_MARKERS, [marker for pair in delimiters.items() for marker in pair]))
        self._variable = master.setting("seed", "variable") or master.setting("generate", "seed_variable")
        seeds = master.setting("seed", "autograder_value"), master.setting("generate", "seed")
        self._seed = next((seed for seed in seeds if isinstance(seed, int)), None)
        self._reseed = "" if self._seed is None or self._variable else "reseed()"
        self._need_attempt: set[Test] = set()
        self._note_settings()
        questions = [item for item in master.body if isinstance(item, OtterQuestion)]
        if not questions:
            raise ValueError("it has no question. Begin each with a raw cell that says # BEGIN QUESTION")
        parts = [part for item in master.body for part in (item.parts if isinstance(item, OtterQuestion) else [item])]
        known = {name for part in parts if part.block != "tests" for name in bindings(part.cell.source)}
        are_functions = master.setting("tests", "ok_format") is False
        self._groups = {q: self._grouped(q, tests_of(q, are_functions, known)) for q in questions}
        self._cells = [
            self._question(item) if isinstance(item, OtterQuestion) else [*self._converted(item)]
            for item in master.body
        ]

    def notebook(self) -> Any:
        cells = [marked(code_cell(self._setup()), "lab_setup")] if self._setup() else []
        for item, own in zip(self._master.body, self._cells):
            own = copy.deepcopy(own)
            cells += self._with_tests(item, own) if isinstance(item, OtterQuestion) else own
        for place, cell in enumerate(cells, 1):
            cell.source = re.sub(rf"### ({'|'.join(_MARKERS)})", lambda m: f"### {self._spelt[m[1]]}", cell.source)
            cell.id = f"cell-{place}"
        kept = {key: value for key, value in self._master.metadata.items() if key not in ("otter", "widgets")}
        return nbformat.v4.new_notebook(cells=cells, metadata={**kept, INFERRED: True})

    def revise(self, trial: Trial) -> None:
        """Mend the tests that `release` would refuse, with as little change to their meaning as will do."""
        for question, own in zip(self._master.body, self._cells):
            if not isinstance(question, OtterQuestion):
                continue
            for group in self._groups[question]:
                name = self._id(question, group)
                for test in (test for test in group if name in trial.model_fails and test.by_value):
                    test.code = test.by_value
                    self._note(test, "The model answer's result prints otherwise here, so the test compares values.")
                if name in trial.stub_passes and any("### BEGIN SOLUTION" in cell.source for cell in own):
                    self._need_attempt.add(group[0])
                    self._note(group[0], "The stub passes this test. Its points now go only to those who attempt it.")
                elif name in trial.stub_passes:
                    self._hand_over(group, "it passes before students have written anything")

    def _grouped(self, question: OtterQuestion, tests: list[Test]) -> list[list[Test]]:
        for test in (test for test in tests if test.why_not):
            self._hand_over([test], test.why_not)
        carried = [test for test in tests if not test.why_not]
        if carried and self._reseed:
            carried[0].code = f"{self._reseed}\n{carried[0].code}"
            carried[0].by_value = carried[0].by_value and f"{self._reseed}\n{carried[0].by_value}"
        if carried and question.settings.get("all_or_nothing"):
            return [carried, *([test] for test in tests if test.why_not)]
        return [[test] for test in tests]

    def _hand_over(self, group: list[Test], why: str) -> None:
        group[0].why_not = why
        self._note(group[0], f"A person must mark this test (points: {figure(_points(group))}), since {why}.")

    def _with_tests(self, question: OtterQuestion, cells: list[Any]) -> list[Any]:
        groups = self._groups[question]
        if by_hand := [test for group in groups if group[0].why_not for test in group]:
            scheme = "\n".join(f"```python\n# Points: {figure(test.points)}\n{test.code}\n```" for test in by_hand)
            task = _task(
                "A person marks a part of this question.", scheme, f"{question.name}_by_hand", _points(by_hand)
            )
            cells.insert(next((n for n, cell in enumerate(cells) if _is_answer(cell)), len(cells)), task)
        for group in (group for group in groups if not group[0].why_not):
            name, is_hidden = self._id(question, group), all(test.is_hidden for test in group)
            heading = f"# Test {name.removesuffix('_checks')}{', which is hidden' if is_hidden else ''}"
            texts = [_between("HIDDEN TESTS", test.code) if test.is_hidden else test.code for test in group]
            cells.append(marked(code_cell("\n".join([heading, *texts])), name, points=_points(group)))
            cells[-1].metadata.update({"tags": [NEEDS_ATTEMPT]} if group[0] in self._need_attempt else {})
        return cells

    def _id(self, question: OtterQuestion, group: list[Test]) -> str:
        is_only = len(self._groups[question]) == 1 and not question.settings.get("manual")
        others = {other.name for other in self._groups}
        name = question.name if is_only else group[0].name
        return f"{name}_test_checks" if not is_only and name in others else f"{name}_checks"

    def _question(self, question: OtterQuestion) -> list[Any]:
        """Its cells up to the tests."""
        settings, has_tests = question.settings, bool(self._groups[question])
        parts = [part for part in question.parts if part.block != "tests"]
        prose = [p for p in parts if p.block == "solution" and p.cell.cell_type != "code" and not _is_included(p.cell)]
        numbered = [(part.number, cell) for part in parts if part not in prose for cell in self._converted(part)]
        cells, points = [cell for _, cell in numbered], self._points_by_hand(question, has_tests)
        if prose and points is None:
            self._add_as_comment(cells, prose)
        elif prose:
            self._add_as_answer(cells, prose, sum(number <= prose[0].number for number, _ in numbered))
        if not any(map(_is_answer, cells)):  # Students were to change or to run the cell as it stands.
            for cell in [cell for cell in cells if cell.metadata.get("gridlab")][-1:]:
                marked(cell, "answer", solution=True)
        _name_answers(cells, question.name, points)
        texts, total = [c for c in cells if _is_text(c)], sum(map(_points, self._groups[question])) + (points or 0)
        _give_heading(texts, total)
        if self._master.settings.get("show_question_points") and texts:
            texts[-1].source += f"\n\n*Points: {figure(total)}*"
        if unused := [str(key) for key in settings if key not in _QUESTION_SETTLED]:
            self.notes.append(ImportNote(question.number, f"These settings are not carried over: {', '.join(unused)}."))
        return cells

    def _points_by_hand(self, question: OtterQuestion, has_tests: bool) -> float | None:
        stated, is_manual = question.settings.get("points"), question.settings.get("manual")
        if has_tests and not is_manual:
            return None
        if has_tests:
            note, points = "The tests keep this question's points, so a person gives 0 more. Share them anew.", 0.0
        elif stated is not None:
            points = checked_points(stated, question)
            note = "" if is_manual else "This question has points but no test, so a person marks it."
        elif is_manual:
            note, points = "This question states no points, so it has 1.", 1.0
        else:
            self.notes.append(
                ImportNote(question.number, "This question has neither points nor tests, so it earns nothing.")
            )
            return None
        self.notes += [ImportNote(question.number, note)] if note else []
        return points

    def _add_as_comment(self, cells: list[Any], prose: list[MasterCell]) -> None:
        """Words that explain the model's code."""
        if not (code := [cell for cell in cells if _is_answer(cell) and "### END SOLUTION" in cell.source]):
            self.notes += [
                ImportNote(part.number, "This solution belongs to no task, and is left out.") for part in prose
            ]
            return
        before, end, after = code[-1].source.rpartition("### END SOLUTION")
        indent = before.rpartition("\n")[2]
        comments = [f"# {line}\n{indent}" for part in prose for line in part.cell.source.splitlines()]
        code[-1].source = "".join([before, *comments, end, after])

    def _add_as_answer(self, cells: list[Any], prose: list[MasterCell], place: int) -> None:
        """A solution in words is the model for the prompt, if there is one."""
        text = "\n\n".join(without_otter(part.cell.source, part.number, False, self.notes) for part in prose)
        if not (prompts := [cell for cell in cells if _is_answer(cell) and cell.cell_type != "code"]):
            cells.insert(place, marked(text_cell(""), "answer", solution=True))
        cell = prompts[-1] if prompts else cells[place]
        cell.source = _between("SOLUTION", text)
        if pasted := {name: data for p in prose for name, data in p.cell.get("attachments", {}).items()}:
            cell.attachments = {**cell.get("attachments", {}), **pasted}

    def _converted(self, part: MasterCell) -> Iterator[Any]:
        """A cell of a prompt or a solution holds its stub, in case it is the answer."""
        cell, is_code = copy.deepcopy(part.cell), part.cell.cell_type == "code"
        cell.source = without_otter(cell.source, part.number, is_code, self.notes)
        if not cell.source.strip() and part.block != "prompt":
            return
        tags = ["skip-execution" if tag == "otter_ignore" else tag for tag in cell.metadata.get("tags", ())]
        kept = {key: cell.metadata[key] for key in cell.metadata.keys() - {"otter", "nbgrader", "tags", "editable"}}
        tags = [tag for tag in tags if not tag.startswith("otter_")]
        cell.metadata = nbformat.from_dict(dict(sorted(kept.items())) | ({"tags": tags} if tags else {}))
        answer = None
        if is_code:
            cell.outputs, cell.execution_count = [], None
            if self._variable and self._seed is not None:
                cell.source = re.sub(rf"(?m)^([ \t]*{re.escape(self._variable)} *=)(?!=).*", self._seeded, cell.source)
            if part.block == "solution" or re.search(r"# ?(BEGIN )?SOLUTION", cell.source):
                answer = answer_in(cell.source, part.number)
        is_own = bool(answer) or part.block == "prompt" or (is_code and part.block == "solution")
        seeds = [*(answer.seeds if answer else []), *([self._reseed] if is_code and self._reseed else [])]
        if seeds and (is_own or cell.source.startswith("%%")):
            yield marked(code_cell("\n".join(seeds)), f"seed_{part.number}")
        elif seeds and not all(map(imported, essence(cell.source))):
            cell.source = "\n".join([*seeds, cell.source])
        if is_own and (stub := answer.stub if answer else cell.source) is not None:
            cell.metadata["gridlab"] = nbformat.from_dict({"stub": stub})
        if answer or part.block == "prompt":
            cell.source = answer.model if answer else cell.source
            marked(cell, f"answer_{part.number}", solution=True)
        elif is_code and not is_own and "..." not in cell.source and (part.block or imported(cell.source)):
            marked(cell, f"given_{part.number}")
        yield cell

    def _seeded(self, assignment: re.Match[str]) -> str:
        return f"{assignment[1]} {self._seed}"

    def _setup(self) -> str:
        lines = [_NO_WARNINGS] if any(self._groups.values()) else []
        if self._seed is not None:
            lines.append(f"{self._variable} = {self._seed}" if self._variable else _RESEED.format(self._seed))
        return "\n\n".join(lines)

    def _note_settings(self) -> None:
        settings, number = self._master.settings, self._master.settings_cell
        generate = settings["generate"] if isinstance(settings.get("generate"), dict) else {}
        every = {**settings, **{f"generate.{key}": value for key, value in generate.items()}}
        if unused := [str(key) for key, value in every.items() if value and key not in _SETTLED]:
            self.notes.append(ImportNote(number, f"These settings are not carried over: {', '.join(unused)}."))
        if self._seed is not None:
            self.notes.append(
                ImportNote(number, f"Students now work with the grader's seed, {self._seed}, and can see it.")
            )

    def _note(self, test: Test, text: str) -> None:
        self.notes.append(ImportNote(test.number, text))


def _give_heading(texts: list[Any], points: float) -> None:
    """A task is titled by its heading, where a question often has only a number in bold."""
    if not texts or any(headings(text.source) for text in texts):
        return
    # `release` would refuse a heading that states other points.
    if (bold := _LEAD_IN.match(texts[0].source)) and Heading(0, bold[1]).points in (None, points):
        texts[0].source = f"#### {bold[1]}\n\n{texts[0].source[bold.end() :]}".rstrip()


def _name_answers(cells: list[Any], name: str, points: float | None) -> None:
    """A person's points go on the answer or, if there are several, on a task cell with the models in words."""
    answers, schemes = [cell for cell in cells if _is_answer(cell)], []
    if points is not None and len(answers) == 1:
        marked(answers[0], name, solution=True, points=points)
    else:
        for cell in (cell for cell in answers if cell.cell_type != "code"):  # nbgrader wants points on such answers.
            schemes += re.findall(r"### BEGIN SOLUTION\n((?s:.*))\n### END SOLUTION", cell.source)
            cell.source = cell.metadata.get("gridlab", {}).get("stub", "YOUR ANSWER HERE")
            del cell.metadata["nbgrader"]
        code = [cell for cell in answers if cell.cell_type == "code"]
        for place, cell in enumerate(code, 1):
            marked(cell, name if place == len(code) and points is None else f"{name}_part{place}", solution=True)
        if points is not None:
            place = cells.index(answers[0]) if answers else len(cells)  # The desk shows the cells below a task.
            cells.insert(place, _task("A person marks this question.", "\n\n".join(schemes), name, points))
    for cell in (cell for cell in cells if not _is_answer(cell)):
        cell.metadata.pop("gridlab", None)


def _task(text: str, scheme: str, name: str, points: float) -> Any:
    scheme = re.sub(r"!\[[^\]]*\]\(attachment:[^)]*\)", "(a picture)", scheme)  # nbgrader allows none here.
    cell = text_cell(f"{text}\n\n{_between('MARK SCHEME', scheme)}" if scheme else text)
    return marked(cell, name, task=True, points=points)


def _points(group: list[Test]) -> float:
    return math.fsum(test.points for test in group)


def _between(kind: str, text: str) -> str:
    return f"### BEGIN {kind}\n{text}\n### END {kind}"


def _is_answer(cell: Any) -> bool:
    return bool(id_of(cell) and cell.metadata.nbgrader.solution)


def _is_text(cell: Any) -> bool:
    return bool(cell.cell_type == "markdown" and not id_of(cell))


def _is_included(cell: Any) -> bool:
    return "otter_include" in cell.metadata.get("tags", ())
