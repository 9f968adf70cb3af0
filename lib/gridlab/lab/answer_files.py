"""Find the files of a lab that hold its answers, such as a solutions.py, so that no submission runs beside them."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatch

from gridlab.course.folder import Course
from gridlab.lab.giveaways import decoded, delimiters_of, given_away, places_in
from gridlab.lab.lent_modules import module_of
from gridlab.lab.mentions import LEFTOVERS, matches, named_in, text_in, with_folders
from gridlab.lab.model import Cell, Notebook, with_tasks
from labkit.source import bindings, definitions, imported, statements, words, written_file


def answer_files(
    course: Course, notebooks: Sequence[Notebook], files: Mapping[str, bytes], listed: Collection[str]
) -> list[str]:
    """A file that students are meant to get is none of them: `release` judges those."""
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    texts = [cell.source for cell in cells]
    # A labkit check runs apart from the submission. A plain test needs what it names in the submission's folder.
    for statement in (s for cell in cells if cell.is_test and not cell.checked_name for s in statements(cell.full)):
        is_lent = (name := module_of(statement)) in files and _holds_answers(course, cells, name, files[name])
        texts.append(text_in(files[name]) if is_lent else statement)
    needed = _reached(files, listed, texts)
    return [name for name in files if name not in needed and _holds_answers(course, cells, name, files[name])]


def answer_notebooks(course: Course, notebooks: tuple[Notebook, ...], listed: Collection[str]) -> list[Notebook]:
    """Notebooks without tasks that hold the answers to the others, which do not ask for them."""
    own = with_tasks(notebooks) or notebooks
    cells = [cell for notebook in own for cell in notebook.cells]
    others = {f"{notebook.name}.ipynb": notebook for notebook in notebooks if notebook not in own}
    texts = {name: "\n".join(cell.source for cell in notebook.cells).encode() for name, notebook in others.items()}
    needed = _reached(texts, listed, [cell.full for cell in cells])
    return [others[n] for n in others if n not in needed and _holds_answers(course, cells, n, texts[n])]


def _reached(files: Mapping[str, bytes], listed: Collection[str], texts: Sequence[str]) -> set[str]:
    """The files that are listed, or that the texts name, or that one of those names."""
    paths, reached = with_folders(files), set[str]()
    named = {path for path in paths if any(fnmatch(path, posixpath.normpath(pattern)) for pattern in listed)}
    named |= named_in("\n".join(texts), "", paths) if paths else set()
    while new := {n for n in files.keys() - reached if with_folders([n]) & named and not matches(n, LEFTOVERS)}:
        reached |= new
        code = [name for name in new if name.endswith((".py", ".ipynb", ".md", ".sh"))]
        named = {path for name in code for path in named_in(text_in(files[name]), posixpath.dirname(name), paths)}
    return reached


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
