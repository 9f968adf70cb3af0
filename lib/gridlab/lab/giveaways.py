"""Find model answers and hidden tests in cells and files, however they are spaced, wrapped or packed."""

import ast
import gzip
import html
import io
import json
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

from gridlab.course.folder import Course
from gridlab.lab.lent_modules import Import, replace_imports
from gridlab.lab.mentions import reached, text_in
from gridlab.lab.model import Cell, Notebook, with_tasks
from labkit.source import bindings, definitions, essence, imported, parse, without_writefile, words, written_file

# Less than this is a common line, which any example may have too.
_FEWEST_WORDS, _FEWEST_CHARACTERS = 6, 25
_FEWEST_WORDS_OF_PROSE = 20  # A shorter answer may be one of the choices that its question offers.
_LONG_TEST = 30  # Characters, without spaces.
_LARGE = 2_000_000  # Characters. Such a file is read line by line only if it has the right words.
_LARGEST_UNPACKED = 20_000_000

_MEDIA = re.compile(r"\.(png|jpe?g|gif|tiff?|webp|bmp|wav|mp[34]|ogg|npy)$", re.IGNORECASE)
_IMPORT = re.compile(r"\s*(?:import|from \S+ import) ")
_WRAPPING = re.compile(r"^[ \t]*+(?:#++|>++|\.\.\.)|</?[a-zA-Z][^<>\n]*+>", re.MULTILINE)


@dataclass(frozen=True)
class CellOrFile:
    """A cell or a file."""

    name: str
    text: str
    is_file: bool

    @cached_property
    def readings(self) -> list[str]:
        """Its code as it stands, and with what lies in comments, docstrings and markup laid bare."""
        bare = re.sub(r"`+|\"\"\"|'''", "\n", html.unescape(_WRAPPING.sub("", self.text)))
        return ["".join(f"{line}\n" for line in squeezed_lines(text)) for text in (self.text, bare)]

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(self.text)

    def has(self, lines: list[str]) -> bool:
        """Whether these lines follow one another here, however they are spaced or wrapped."""
        if len(self.text) > _LARGE and not all(word in self._squeezed for word in re.findall(r"\w+", lines[-1])):
            return False
        return any(_holds(reading, "".join(lines)) for reading in self.readings)

    def defines(self, name: str) -> bool:
        return name in self.text and any(re.search(rf"(def|class){name}[(:]", reading) for reading in self.readings)


def given_away(
    places: list[CellOrFile], cells: list[Cell], delimiters: Mapping[str, str]
) -> Iterator[tuple[CellOrFile, Cell]]:
    """Each place that holds what the release takes out of a cell, with that cell."""
    visible = {line for cell in cells if cell.is_test for line in squeezed_lines(cell.source)}
    answers = {name for cell in cells if cell.is_answer for name in definitions(cell.model)}
    asked = answers & {word for cell in cells if cell.is_test or cell.is_answer for word in words(cell.full)}
    notebook = [place for place in places if not place.is_file]
    for cell in cells:
        if cell.model == cell.source:
            continue
        regions = _taken_out(cell.model, cell.source, delimiters)
        functions = {n: _taken_out(s, cell.source, delimiters) for n, s in bindings(cell.model).items() if n in asked}
        for place in places:
            if cell.is_test:
                is_there = _has_tests(place, regions, visible, answers)
            else:
                is_there = any(_has_answer(place, cell, own) for own in (regions, *functions.values()))
                is_there |= any(_has_function(place, function, own, notebook) for function, own in functions.items())
            if is_there:
                yield place, cell


def places_in(name: str, content: bytes) -> list[CellOrFile]:
    """A file, or each file in an archive."""
    return [CellOrFile(label, _readable(data), is_file=True) for label, data in _unpacked(name, content)]


def delimiters_of(course: Course) -> dict[str, str]:
    """The course's opening markers, each with its closing one."""
    steps = {"solution": ClearSolutions, "test": ClearHiddenTests, "mark_scheme": ClearMarkScheme}
    made = {kind: step(config=course.config) for kind, step in steps.items()}
    return {getattr(s, f"begin_{kind}_delimeter"): getattr(s, f"end_{kind}_delimeter") for kind, s in made.items()}


def _has_answer(place: CellOrFile, cell: Cell, regions: list[list[str]]) -> bool:
    if not all(map(place.has, regions)):
        return False
    text = "\n".join(line for line in essence(cell.model) if any(_squeezed(line) in region for region in regions))
    fewest = _FEWEST_WORDS if cell.kind == "code" or place.is_file else _FEWEST_WORDS_OF_PROSE
    return len(re.findall(r"\w+", text)) >= fewest and len(_squeezed(text)) >= _FEWEST_CHARACTERS


def _has_function(place: CellOrFile, name: str, regions: list[list[str]], notebook: list[CellOrFile]) -> bool:
    """Under its own name an answer counts however short it is. In a file, so does most of it, as in an old draft."""
    if not regions or not place.defines(name):
        return False
    lines = [line for region in regions for line in region]
    shared = [
        line for line in lines if place.is_file and place.has([line]) and not any(c.has([line]) for c in notebook)
    ]
    is_draft = len(lines) > 3 and 3 * len("".join(shared)) >= 2 * len("".join(lines))
    return is_draft or all(map(place.has, regions))


def _has_tests(place: CellOrFile, regions: list[list[str]], visible: set[str], answers: set[str]) -> bool:
    """One short case may well be an example too. Lines that only set a test up give nothing away."""
    lines = [line for region in regions for line in region if line not in visible]
    calls = "|".join(rf"{re.escape(name)}\(" for name in answers) or "$^"
    cases = [line for line in lines if re.match(rf"[\w.]*assert.*(?:{calls}|==.*\d)|check\.(?!allows|report)", line)]
    found = [line for line in cases if place.has([line])]
    enough = len(cases) / 2 if place.is_file else len(cases)
    if found and (len(found) >= enough or max(map(len, found)) >= _LONG_TEST):
        return True
    return len(lines) > 2 and len("".join(lines)) >= 2 * _LONG_TEST and all(map(place.has, regions))


def _taken_out(model: str, released: str, delimiters: Mapping[str, str]) -> list[list[str]]:
    """Each run of lines that the release takes out."""
    markers = [text for pair in delimiters.items() for text in pair]
    kept = "\n".join(line for line in without_writefile(model).split("\n") if not any(m in line for m in markers))
    ours, theirs = squeezed_lines(kept), squeezed_lines(released)
    changes = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return [ours[start:end] for change, start, end, _, _ in changes if change in ("replace", "delete")]


def squeezed_lines(text: str) -> list[str]:
    """The lines that say something, in a form that spacing and the kind of quotes do not change."""
    return [_squeezed(line) for line in essence(text.replace("\r", "")) if line.strip() and not _IMPORT.match(line)]


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


def _holds(reading: str, wanted: str) -> bool:
    """It must end where a line or a sentence does: `total += x * x` does not hold `total += x`."""
    return wanted in reading.replace("\n", "") and bool(
        re.search("\n?".join(map(re.escape, wanted)) + r"[.;]?\n|" + re.escape(wanted) + r"(?<=[.?!])", reading)
    )


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """The file, or what it holds if it is an archive. Pictures and sounds have no text."""
    try:
        if content.startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            for entry in (entry for entry in archive.infolist() if not _MEDIA.search(entry.filename)):
                yield f"{entry.filename} in {name}", archive.open(entry).read(_LARGEST_UNPACKED)
        elif content.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(content)) as unpacked:
                yield name, unpacked.read(_LARGEST_UNPACKED).replace(b"\0", b"\n")  # A tar file pads with zeros.
        elif not _MEDIA.search(name):
            yield name, content
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError):  # It is damaged, or locked.
        yield name, content


def _readable(content: bytes) -> str:
    """A file's text. That of a notebook, under whatever name, is its strings."""
    text = decoded(content)
    with suppress(ValueError, RecursionError):
        return "\n".join(strings_in(json.loads(text))) if text.lstrip().startswith("{") else text
    return text


def decoded(content: bytes) -> str:
    return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "ignore")


def strings_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data.removesuffix("\n")
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from strings_in(item)


def answer_files(
    course: Course, notebooks: Sequence[Notebook], files: Mapping[str, bytes], listed: Collection[str]
) -> list[str]:
    """A file that students are meant to get is none of them: `release` judges those."""
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    texts = [cell.source for cell in cells]
    imports: list[str] = []

    def set_aside(node: Import) -> str:
        imports.append(ast.unparse(node))
        return "()"

    # A labkit check runs apart from the submission. A plain test needs what it names in the submission's folder,
    # except for what it imports, or what those modules import as they load: that can be lent to it.
    texts += [replace_imports(cell.full, set_aside) for cell in cells if cell.is_test and not cell.checked_name]
    for module in (name for name in reached(files, (), imports) if name.endswith(".py")):
        texts += [ast.unparse(node) for node in parse(text_in(files[module])).body if not isinstance(node, Import)]
    needed = reached(files, listed, texts)
    return [name for name in files if name not in needed and _holds_answers(course, cells, name, files[name])]


def answer_notebooks(course: Course, notebooks: tuple[Notebook, ...], listed: Collection[str]) -> list[Notebook]:
    """Notebooks without tasks that hold the answers to the others, which do not ask for them."""
    own = with_tasks(notebooks) or notebooks
    cells = [cell for notebook in own for cell in notebook.cells]
    others = {f"{notebook.name}.ipynb": notebook for notebook in notebooks if notebook not in own}
    texts = {name: "\n".join(cell.source for cell in notebook.cells).encode() for name, notebook in others.items()}
    needed = reached(texts, listed, [cell.full for cell in cells])
    return [others[n] for n in others if n not in needed and _holds_answers(course, cells, n, texts[n])]


def _holds_answers(course: Course, cells: list[Cell], name: str, content: bytes) -> bool:
    """Whether it has a model answer's text, or is code that defines what is asked, however it does so."""
    asked = _asked(cells)
    if name.endswith((".py", ".ipynb")) and not asked.isdisjoint(_own_names(decoded(content))):
        return True
    if name.endswith(".pyc") or posixpath.basename(name) in asked:
        return True
    return any(cell.kind == "code" for _, cell in given_away(places_in(name, content), cells, delimiters_of(course)))


def _asked(cells: list[Cell]) -> set[str]:
    """What the answers define and the tests ask about. A test's own variables are none of that."""
    tests = [cell for cell in cells if cell.is_test]
    used = {word for cell in tests for word in words(cell.full) - bindings(cell.full).keys()}
    answers = [cell.model for cell in cells if cell.is_answer and cell.kind == "code"]
    return {name for model in answers for name in _own_names(model) if name in used or name == written_file(model)}


def _own_names(code: str) -> set[str]:
    return {name for name, text in bindings(code).items() if name in definitions(code) or not imported(text)}
