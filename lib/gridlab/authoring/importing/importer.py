"""The way of an import: read the original, copy its files, convert it, and try the result with the real grader."""

import ast
import os
import posixpath
import re
import shlex
import shutil
import unicodedata
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import nbformat
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.preprocessors import Execute

from gridlab.authoring.handout import handout_of
from gridlab.authoring.importing.draft import ImportNote, Trial, text_cell
from gridlab.authoring.importing.from_nbgrader import from_nbgrader
from gridlab.authoring.importing.from_otter import from_otter
from gridlab.authoring.importing.otter_master import Master, is_master, read_master
from gridlab.authoring.starter import free_folder
from gridlab.course.folder import Course
from gridlab.disk import list_files, to_text
from gridlab.errors import GridlabError
from gridlab.grading.result import TaskResult
from gridlab.grading.workers import grade
from gridlab.lab import packages
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.giveaways import delimiters_of
from gridlab.lab.mentions import LEFTOVERS, named_in, text_in, with_folders
from gridlab.lab.model import Cell, Lab
from gridlab.lab.source import load_source
from labkit.source import called, commands, parse, text_of, written_file

_AUTOTESTS = "autotests.yml"

_READER = re.compile(r"open|read(_\w+)?|load(txt|mat)?|genfromtxt|imread|Path")
_PICTURE = re.compile(r"""!\[[^\]]*\]\(([^\s)]+)|<img[^>]*\bsrc=["']([^"']+)""")
_URL = re.compile(r"\w\w+:")


@dataclass(frozen=True)
class Imported:
    """`faults` are what `release` will refuse."""

    lab: Lab
    path: Path
    files: list[str]
    notes: list[ImportNote]
    faults: list[str]


def import_notebook(course: Course, path: Path, name: str) -> Imported:
    """Write source/<name>/, whole or not at all."""
    folder, original = free_folder(course, name), _read(path)
    folder.mkdir(parents=True)
    try:
        return _Import(course, folder, original, path.resolve()).run()
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error, nbformat.ValidationError):
            raise GridlabError(f"{path} is damaged: {error.message[:200]}. Save it from Jupyter again.") from None
        if isinstance(error, ValueError):
            raise GridlabError(f"{path} cannot be imported: {error}, then try again.") from None
        raise


def refuse_otter(folder: Path) -> None:
    """Read as a lab, a master notebook would be refused for an odd reason, or go out with its solutions."""
    for path in sorted(folder.glob("[!.]*.ipynb")):
        try:
            is_otter = is_master(_read(path))
        except GridlabError:
            continue  # Reading the lab says what is wrong.
        if is_otter:
            command = shlex.join(["gridlab", "import", str(path), f"{folder.name}_new"])
            raise GridlabError(
                f"{path} is an otter-grader master notebook. Import it, then move it out of source/:\n  {command}"
            )


def _read(path: Path) -> Any:
    if not path.is_file():
        raise GridlabError(f"{path} is not a file. Give the notebook itself, as in gridlab import hw1.ipynb hw1.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of cells without ids.
            notebook = nbformat.convert(nbformat.reader.reads(to_text(path.read_bytes()).strip()), 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
            blank: dict[str, Any] = {"outputs": [], "execution_count": None} if cell.cell_type == "code" else {}
            cell.update({"metadata": {}, **blank, **cell})
        language = notebook.metadata.get("kernelspec", {}).get("language") or "python"
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError, nbformat.ValidationError):
        raise GridlabError(
            f"{path} is not a notebook, or is damaged. Save it from Jupyter as an .ipynb file."
        ) from None
    if not language.lower().startswith("python"):
        raise GridlabError(f"{path} is written in {language}. gridlab imports only Python notebooks.")
    return notebook


class _Import:
    def __init__(self, course: Course, folder: Path, original: Any, path: Path) -> None:
        self._course, self._folder, self._original, self._from = course, folder, original, path
        self._path = folder / f"{folder.name}.ipynb"
        self._trials: dict[str, Trial] = {}
        self._notes: list[ImportNote] = []

    def run(self) -> Imported:
        if is_master(self._original):
            notebook = self._from_otter(read_master(self._original, self._from.parent))
        else:
            notebook = self._from_nbgrader()
        trial = self._attempt(notebook)
        faults = [f"The model answer fails {name}.\n{message}" for name, message in trial.model_fails.items()]
        faults += [f"The untouched stub passes {name}. Add a test that it fails." for name in sorted(trial.stub_passes)]
        lab = load_source(self._course, self._folder.name).lab
        return Imported(lab, self._path, sorted({*lab.files, *lab.hidden}), sorted(set(self._notes)), faults)

    def _from_nbgrader(self) -> Any:
        text = "\n".join(cell.source for cell in self._original.cells)
        if not any("nbgrader" in cell.metadata for cell in self._original.cells):
            raise ValueError(
                "it has neither otter's questions nor nbgrader's metadata. Give otter's master notebook, "
                "or the one in nbgrader's source/ folder"
            )
        marks = [cell.metadata.get("nbgrader") or {} for cell in self._original.cells]
        delimiters = [*delimiters_of(self._course).items()]
        if any("checksum" in own for own in marks) and "YOUR CODE HERE" in text and delimiters[0][0] not in text:
            raise ValueError("it is the students' copy, with no model answers. Give the one in nbgrader's source/")
        try:
            original = MetadataValidator().upgrade_notebook_metadata(self._original)
            MetadataValidator().validate_nb(original)
        except Exception as error:
            raise ValueError(f"nbgrader refuses its metadata ({str(error).splitlines()[0]}). Correct that") from None
        has_autotests = "AUTOTEST" in text and not (self._course.root / _AUTOTESTS).is_file()
        self._copy({_AUTOTESTS: 0} if has_autotests else {})
        timeout = Execute(config=self._course.config).timeout
        seconds = self._course.settings.cell_seconds or (timeout if timeout and timeout > 0 else 3600)
        notebook, notes = from_nbgrader(original, delimiters[1], min(seconds, 3600), self._attempt)
        self._notes += notes
        return notebook

    def _from_otter(self, master: Master) -> Any:
        given, secret = (_names(master.settings.get(key)) for key in ("files", "autograder_files"))
        copied = self._copy(dict.fromkeys([*given, *secret], master.settings_cell))
        self._write_requirements(master)
        notebook, notes = from_otter(master, delimiters_of(self._course), self._attempt)
        self._notes += notes
        self._write(notebook)
        going = with_folders(handout_of(load_source(self._course, self._folder.name)).files)
        if unnamed := [name for name in given if name in with_folders(copied) - going]:  # What is named goes out.
            notebook.cells.append(text_cell(f"This lab comes with {', '.join(f'`{name}`' for name in unnamed)}."))
            notebook.cells[-1].id = "files"
            going |= {name for name in copied if with_folders([name]) & {*unnamed}}
        for name in (n for n in copied if n in going and n not in given and with_folders([n]) & {*secret}):
            (hidden := self._folder / "hidden" / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).rename(hidden)
            self._trials.clear()
            text = f"{name} is for the grader only, but students' text names it or its folder. It is now in hidden/."
            self._notes.append(ImportNote(master.settings_cell, text))
        return notebook

    def _write_requirements(self, master: Master) -> None:
        wanted = master.settings.get("requirements")
        if isinstance(wanted, str) and not (self._from.parent / wanted).is_file():
            self._notes.append(
                ImportNote(master.settings_cell, f"{wanted} was not found. Give the lab a {packages.FILE}.")
            )
        elif wanted:
            is_file = isinstance(wanted, str)
            lines = packages.declared({packages.FILE: (self._from.parent / wanted).read_bytes()}) if is_file else wanted
            if kept := [f"{line}\n" for line in lines if not re.match(r"otter[-_]grader", str(line))]:
                (self._folder / packages.FILE).write_text("".join(kept), encoding="utf-8")

    def _copy(self, listed: dict[str, int]) -> list[str]:
        """The course's own folders are no data, unless the notebook lies in one."""
        layout, steps = self._course.layout, ("source", "release", "submitted", "autograded", "feedback")
        own = [*(getattr(layout, f"{step}_directory") for step in steps), "attempts", "reports", "gradebook.db"]
        places = [(self._course.root / name).resolve() for name in own]
        barred = [self._from, self._folder.resolve(), *(p for p in places if not self._from.is_relative_to(p))]
        files, notes = data_files(self._original, self._from.parent, listed, barred)
        self._notes += notes
        for name, path in files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self._folder / name)
        return sorted(files)

    def _write(self, notebook: Any) -> str:
        text = nbformat.v4.writes(notebook) + "\n"
        self._path.write_text(text, encoding="utf-8")
        return str(text)

    def _attempt(self, notebook: Any) -> Trial:
        """Make this the lab's notebook, and grade its model answers and its stubs."""
        if (text := self._write(notebook)) not in self._trials:
            lab = load_source(self._course, self._folder.name).lab
            model, stubs = (grade(lab, submission(lab, answers)).result for answers in (model_answers(lab), {}))
            if failure := model.failure or stubs.failure:
                raise ValueError(f"it does not run ({str(failure).rstrip('.')}). Put that right")
            tests = {key: cell for key, (_, cell) in lab.tasks.items() if cell.is_test}
            failed = [key for key, cell in tests.items() if _has_failed(model.tasks[key], cell)]
            self._trials[text] = Trial(
                {tests[key].grade_id: model.tasks[key].message for key in failed},
                frozenset(cell.grade_id for key, cell in tests.items() if stubs.tasks[key].score),
            )
        return self._trials[text]


def _has_failed(task: TaskResult, test: Cell) -> bool:
    """A plain test that is worth nothing shows it only by its message."""
    return task.score != test.points or (not test.points and not test.check and bool(task.message))


def _names(listed: Any) -> list[str]:
    names = listed if isinstance(listed, list) else [listed] if listed else []
    return [Path(str(name)).as_posix() for name in names]


def data_files(
    notebook: Any, home: Path, listed: Mapping[str, int], barred: Collection[Path]
) -> tuple[dict[str, Path], list[ImportNote]]:
    """By name in the lab. `listed` has the number of the cell that lists each. Nothing comes from `barred`."""
    texts = [cell.source for cell in notebook.cells if cell.cell_type != "raw"]
    wanted = {posixpath.normpath(name.replace("\\", "/")): number for name, number in listed.items()}
    is_run = "\n".join(line for text in texts for line in commands(text) if line.startswith("%run"))
    files: dict[str, Path] = {}
    unread = {"": "\n".join(texts)}
    while unread:  # A module may name further files.
        folder, text = unread.popitem()
        near = dict(_files_near(home, "\n".join([text, folder, *wanted]), barred))
        named = named_in(text, folder, with_folders(near)) | wanted.keys()
        for name in near.keys() - files.keys():
            # Another notebook would become a part of the lab, so a mere link does not bring it along.
            if with_folders([name]) & named and (not name.endswith(".ipynb") or name in is_run or name in wanted):
                files[name] = near[name]
                if name.endswith(".py"):
                    own = posixpath.dirname(name)
                    unread[own] = f"{unread.get(own, '')}\n{text_in(near[name].read_bytes())}"
    lacking = _files_read(notebook) | wanted
    notes = [
        ImportNote(number, _why_not(name, home)) for name, number in lacking.items() if name not in with_folders(files)
    ]
    return files, notes


def _files_near(home: Path, text: str, barred: Collection[Path]) -> Iterator[tuple[str, Path]]:
    """The notebook may lie among very many files, so a folder is entered only if its name is in the text."""
    text = unicodedata.normalize("NFC", f"{text} {unquote(text)}").replace("\\_", "_")
    for entry in sorted(home.iterdir()):
        if unicodedata.normalize("NFC", entry.stem) in text and not entry.name.startswith("."):
            inside = [(f"{entry.name}/{name}", path) for name, path in list_files(entry, [*LEFTOVERS])]
            for name, path in inside if entry.is_dir() else [(entry.name, entry)]:
                real = path.resolve()
                if real.is_file() and real.is_relative_to(home) and not any(map(real.is_relative_to, barred)):
                    yield name, path


def _files_read(notebook: Any) -> dict[str, int]:
    """The files that cells plainly read or show, and that no cell has written by then."""
    found: dict[str, int] = {}
    written: set[str] = set()
    for number, cell in enumerate(notebook.cells, 1):
        names = ["".join(groups) for groups in _PICTURE.findall(cell.source)] if cell.cell_type == "markdown" else []
        written.add(written_file(cell.source))
        nodes = ast.walk(parse(cell.source)) if cell.cell_type == "code" else ()
        for call in sorted((n for n in nodes if isinstance(n, ast.Call) and n.args), key=lambda call: call.lineno):
            modes = [text_of(mode) for mode in [*call.args[1:2], *(k.value for k in call.keywords if k.arg == "mode")]]
            is_read = _READER.fullmatch(called(call)) and not any(mode[:1] in ("w", "a", "x") for mode in modes)
            (names.append if is_read else written.add)(text_of(call.args[0]))
        for name in names:
            if re.search(r"\.\w+$", name) and name not in written and not _URL.match(name):
                found.setdefault(posixpath.normpath(unquote(name).replace("\\", "/")), number)
    return found


def _why_not(name: str, home: Path) -> str:
    if PureWindowsPath(name).anchor or not Path(os.path.realpath(home / name)).is_relative_to(home):
        return f"{name} lies outside the notebook's folder, and was not copied. Put it into the lab, and name it so."
    return f"{name} was not {'copied' if (home / name).exists() else 'found'}. If the lab needs it, put it there."
