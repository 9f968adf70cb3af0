"""The last look at what goes to students: is the text of a model answer or a hidden test in it, or a stray marker?"""

import re
from collections.abc import Iterator, Mapping

from gridlab.authoring.handout import Handout
from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.giveaways import CellOrFile, decoded, delimiters_of, given_away, places_in, squeezed_lines, strings_in
from gridlab.lab.model import Cell, Lab
from gridlab.lab.source import Source
from labkit.source import definitions, words

SHOWN_ON_PURPOSE = "worked-example"  # A cell's tag.
_REMOVE = "Take that out of the file, or move the file to hidden/."
_REWRITE = f"Take that out, or tag the cell {SHOWN_ON_PURPOSE} if students are meant to see it."

_EDGE = r"(?:b[egin]{3,5}s?|starts?|ends?|stop)"
_TESTS = r"(?:(?:hid+[en]{1,3}|secret|private)[ _-]*t[ets]{2,4}|mark(?:ing)?[ _-]*s[chem]{3,6})"
_REGION = rf"(?:{_TESTS}|(?:model[ _-]*)?s[olu]{{2,3}}[tion]{{2,5}}s?|model[ _-]*answers?|hidden)"
_OF = r"[ \t_:-]*(?:of +)?(?:the +)?"
_MARKER = re.compile(
    rf"^[^\w\n]*+(?:{_EDGE}{_OF}{_REGION}|{_REGION}{_OF}{_EDGE})[^\w\n]*+$"
    rf"|(?:#|===|<!--)[ \t]*+{_EDGE}{_OF}(?:{_TESTS}\b.*|{_REGION}[^\w\n]*+$)"
    r"|(?-i:(?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS|MARK SCHEME))",
    re.IGNORECASE | re.MULTILINE,
)
_HIDDEN_HEADING = re.compile(
    rf"^[ \t]*+#++[ \t]*+(?:{_TESTS}|hidden)(?: below| follow| (?:start |begin |go )?here)?[^\w\n]*+\n"
    r"(?=\s*+(?:assert|check\b))"
    rf"|^[ \t]*+(?:assert|check\b).*#[ \t]*+(?:{_TESTS}|hidden)[^\w\n]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_HIDDEN_CODE = re.compile(r"hidden/.*\.(py|toml)")


def leaks_in(source: Source, handout: Handout) -> Iterator[str]:
    """A line for each, with its remedy."""
    lab, delimiters = source.lab, delimiters_of(source.course)
    places = list(_places(source, handout))
    cells = {
        source.name_of(notebook, cell): cell
        for notebook in source.notebooks
        for cell in notebook.cells
        if f"{notebook.name}.ipynb" in handout.notebooks
    }
    shown = {name for name, cell in cells.items() if SHOWN_ON_PURPOSE in cell.metadata.get("tags", ())}
    yield from _stray_markers(places, delimiters)
    for name, cell in cells.items():
        yield from _unopened(name, cell, delimiters)
    found = list(given_away([p for p in places if p.name not in shown], [*cells.values()], delimiters))
    for place, cell in found:
        what = "hidden tests" if cell.is_test else "model answer" if cell.is_answer else "mark scheme"
        yield f"{place.name} holds the {what} of {cell.task_id or 'a cell'}. {_REMOVE if place.is_file else _REWRITE}"
    settled = {*source.course.settings.lab(lab.name).hand_out, *(place.name for place, _ in found)}
    for name, content in handout.files.items():
        if name.endswith(".py") and name not in settled and (task := _task_solved_by(lab, decoded(content))):
            yield (
                f"{name} would go to students, and its code earns full marks in {task}. Move it to hidden/. If they "
                f'are meant to have it, list it in gridlab.toml, below [labs.{lab.name}]: hand_out = ["{name}"]'
            )
    hidden = {content: n for n, content in {**lab.files, **lab.hidden}.items() if _HIDDEN_CODE.fullmatch(n)}
    for name, content in handout.files.items():
        if content in hidden and len(squeezed_lines(decoded(content))) > 1:
            yield f"{name} is a copy of {hidden[content]}. Delete one of them."


def _task_solved_by(lab: Lab, code: str) -> str:
    """An answer in other words than the model's is known by its marks."""
    models, defined = model_answers(lab), definitions(code)
    for key, (notebook, test) in lab.tasks.items():
        answer = notebook.answer_to(test) if test.is_test and test.points else None
        if answer and defined & definitions(answer.model) & words(test.full):
            task = grade(lab, submission(lab, models | {answer: code}), key).result.tasks.get(key)
            if task and task.score == test.points:
                return key
    return ""


def _stray_markers(places: list[CellOrFile], delimiters: Mapping[str, str]) -> Iterator[str]:
    for place in places:
        spelt_right = [text for pair in delimiters.items() for text in pair if text in place.text]
        if marker := next(iter(spelt_right), "") or (found := _MARKER.search(place.text)) and found[0].strip():
            spell = f"nbgrader takes out only what lies between {_pairs(delimiters)}. Spell the markers just so."
            yield f'{place.name} has the marker "{marker[:60]}". {_REMOVE if place.is_file else spell}'


def _unopened(name: str, cell: Cell, delimiters: Mapping[str, str]) -> Iterator[str]:
    """nbgrader drops a closing marker that nothing opened, and hands out what stands above it."""
    for begin, end in delimiters.items():
        is_all_replaced = cell.is_answer and not set(squeezed_lines(cell.model)) & set(squeezed_lines(cell.source))
        if cell.model.count(end) > cell.model.count(begin) and not is_all_replaced:
            yield f'{name} has "{end}" without "{begin}". Put that above what students must not see.'
    if cell.is_test and cell.model == cell.source and (heading := _HIDDEN_HEADING.search(cell.source)):
        yield f'{name} has "{heading[0].strip()}", which hides nothing. Use {_pairs(delimiters)}.'


def _places(source: Source, handout: Handout) -> Iterator[CellOrFile]:
    for name, notebook in handout.notebooks.items():
        own = next(n for n in source.notebooks if f"{n.name}.ipynb" == name)
        # Cells are counted as in the source, which has no notice at its top.
        for cell, saved in zip(own.cells, notebook.cells[len(notebook.cells) - len(own.cells) :]):
            text = "\n".join([saved.source, *strings_in([saved.get("outputs"), saved.metadata])])
            yield CellOrFile(source.name_of(own, cell), text, is_file=False)
    for name, content in handout.files.items():
        yield from places_in(name, content)


def _pairs(delimiters: Mapping[str, str]) -> str:
    return ", or ".join(f"{begin} and {end}" for begin, end in delimiters.items())
