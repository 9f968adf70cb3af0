"""Find the files of a lab that hold its answers, such as a solutions.py, so that no submission runs beside them."""

import ast
import posixpath
from collections.abc import Collection, Mapping, Sequence

from gridlab.course.folder import Course
from gridlab.lab.giveaways import decoded, delimiters_of, given_away, places_in
from gridlab.lab.lent_modules import Import, replace_imports
from gridlab.lab.mentions import reached, text_in
from gridlab.lab.model import Cell, Notebook, with_tasks
from labkit.source import bindings, definitions, imported, parse, words, written_file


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
