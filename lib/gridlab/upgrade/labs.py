"""Rewrite the labs in source/, so that they mark as they did in format 1. Layout and comments stay."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gridlab.authoring.starter import LABS, STARTER
from gridlab.course.folder import Course
from gridlab.course.settings import FORMAT
from gridlab.disk import list_files, to_text
from gridlab.errors import GridlabError
from gridlab.upgrade.changes import Changes
from labkit.source import as_python, imported, parse

_NOT_THE_AUTHORS = ["__pycache__", ".*", "labkit"]

_RULES = ("unchanged", "new", "lists", "bool")  # On by default in format 1, beside "repeatable".


class _Edit(NamedTuple):
    """Text to put in the place of a node, or else just `before` or `after` it."""

    node: ast.expr | ast.stmt | ast.keyword
    text: str
    before: bool = False
    after: bool = False


def upgrade_labs(changes: Changes) -> None:
    """Where gridlab.toml is ahead of the gradebook, as after a `git pull`, labs may have been written since."""
    course = changes.course
    rewrite_labs(changes, [lab for lab in course.labs() if course.settings.version != FORMAT or is_traced(course, lab)])


def rewrite_labs(changes: Changes, labs: list[str]) -> None:
    """gridlab.toml comes last, and tells a clone of the course that this has been done."""
    for lab in labs:
        before = len(changes.files)
        _rewrite_lab(changes, changes.course.folder("source", lab))
        if len(changes.files) > before:
            changes.notes.append(f"{lab}: its source was brought up to date, and its checks keep their rules.")
    path = changes.course.root / "gridlab.toml"
    text = to_text(path.read_bytes()) if path.is_file() else ""
    text, found = re.subn(r"""(?m)^([ \t]*["']?version["']?[ \t]*=[ \t]*)[^\s#]+""", rf"\g<1>{FORMAT}", text, count=1)
    changes.write(path, (text if found else f"version = {FORMAT}\n{text}").encode())


def is_traced(course: Course, lab: str) -> bool:
    """Whether a gridlab of format 1 has made or released the lab here, or taken in or graded work on it."""
    if any(b"from gridlab.hidden." in path.read_bytes() for path in course.folder("source", lab).glob("*.ipynb")):
        return True
    kit = course.folder("release", lab) / "labkit"
    if (kit / "cells").is_dir() or (course.root / "intake" / f"{lab}.json").is_file():
        return True
    results = (course.folder("autograded", lab, student) / "result.json" for student in course.students(lab))
    return any(path.is_file() and path.read_bytes().startswith(b'{"version": 1,') for path in results)


def names_of_check(sources: Iterable[str]) -> set[str]:
    """How a lab's code spells labkit's Check. Another class of that name is none of our business."""
    names = set()
    for node in (node for source in sources for node in ast.walk(parse(source))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "labkit":
            names |= {alias.asname or "Check" for alias in node.names if alias.name in ("Check", "*")}
        elif isinstance(node, ast.Import):
            names |= {f"{alias.asname or alias.name}.Check" for alias in node.names if alias.name == "labkit"}
    return names


def with_all_rules(source: str, names: Set[str]) -> str:
    """Each Check asks for the rules that it had without asking. Raises SyntaxError if the code cannot be read."""
    edits: list[_Edit] = []
    for call in (node for node in ast.walk(_tree(source)) if isinstance(node, ast.Call)):
        is_partial = ast.unparse(call.func).endswith("partial") and call.args
        if ast.unparse(call.args[0] if is_partial else call.func) in names:
            edits += _asking_for_rules(call)
    return _edited(source, edits)


def with_moved_modules(source: str, moved: Mapping[str, str]) -> str:
    """`moved` gives each module's new dotted name. Its last part stays the same."""
    edits = []
    for node in ast.walk(_tree(source)):
        if isinstance(node, ast.ImportFrom) and any(f"{node.module}.{alias.name}" in moved for alias in node.names):
            homes: dict[str, list[str]] = {}
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}"
                homes.setdefault(moved.get(dotted, dotted).rpartition(".")[0], []).append(ast.unparse(alias))
            imports = [f"from {home} import {', '.join(names)}" for home, names in sorted(homes.items())]
            edits.append(_Edit(node, ("; " if node.col_offset else "\n").join(imports)))
    dotted_names = rf"(?<![\w.])({'|'.join(map(re.escape, moved))})\b"
    return re.sub(dotted_names, lambda found: moved[found[1]], _edited(source, edits)) if moved else source


def _rewrite_lab(changes: Changes, folder: Path) -> None:
    files = {path: path.read_bytes() for _, path in list_files(folder, _NOT_THE_AUTHORS) if path.suffix == ".py"}
    files |= {path: path.read_bytes() for path in sorted(folder.glob("*.ipynb"))}
    if not any(b"labkit" in content or b"gridlab" in content for content in files.values()):
        return
    notebooks = {path: _read_notebook(path, content) for path, content in files.items() if path.suffix == ".ipynb"}
    modules = {path: to_text(data) for path, data in files.items() if path.suffix == ".py"}
    cells = [cell for notebook in notebooks.values() for cell in notebook["cells"]]
    sources = [*modules.values(), *("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")]
    tasks = {cell["metadata"].get("nbgrader", {}).get("grade_id", "").removesuffix("_checks") for cell in cells}
    moved = _copy_shipped_files(changes, folder, {name for source in sources for name in imported(source)}, tasks)
    names = names_of_check(sources)

    def rewritten(path: Path, source: str) -> str:
        source = source.replace("labkit.runner.reach", "labkit.runner.dependencies")
        if "gridlab.hidden.lab3_review.sequences" in moved:
            source = source.replace("sequences.EVERY_ORDER", "range(1, 31)")
        if not any(name.rpartition(".")[2] in source for name in (*names, *moved)):
            return source
        try:
            return with_all_rules(with_moved_modules(source, moved), names)
        except (SyntaxError, ValueError):
            changes.notes.append(f"{path} has code that Python cannot read. If a Check is in it, add rules=True.")
            return source

    for path, source in modules.items():
        if (new := rewritten(path, source)) != source:
            changes.write(path, new.encode())
    for path, notebook in notebooks.items():
        if _rewrite_cells(notebook, partial(rewritten, path)):
            changes.write(path, f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode())


def _read_notebook(path: Path, content: bytes) -> Any:
    """A notebook that is passed over now would lose its rules once it is mended."""
    try:
        notebook = json.loads(content)
        if all({"cell_type", "metadata", "source"} <= cell.keys() for cell in notebook["cells"]):
            return notebook
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise GridlabError(f"The course cannot be upgraded, since {path} is not a readable notebook. Mend it, or move it.")


def _rewrite_cells(notebook: Any, rewritten: Callable[[str], str]) -> bool:
    changed = False
    for cell in notebook["cells"]:
        old = "".join(cell["source"])
        if cell["cell_type"] == "code" and (new := rewritten(old)) != old:
            cell["source"], changed = new.splitlines(keepends=True), True
    return changed


def _copy_shipped_files(changes: Changes, folder: Path, imports: set[str], tasks: set[str]) -> dict[str, str]:
    """Give the lab its own copy of what it imports from a shipped lab. Gives the modules' new names by the old."""
    moved: dict[str, str] = {}
    for shipped in LABS:
        for part in ("hidden", "visible"):
            files = {path.name: path.read_bytes() for path in (STARTER / "source" / shipped / part).glob("*.py")}
            homes = [f"gridlab.hidden.{shipped}", *(["labkit"] if part == "visible" else [])]
            old = {f"{home}.{Path(name).stem}": Path(name).stem for home in homes for name in files}
            if not any(f"{name}.".startswith(f"{module}.") for name in imports for module in old):
                continue
            package = folder / part
            if any(_differs(package / name, content) for name, content in files.items() if name != "__init__.py"):
                package /= shipped  # The author's own modules have taken the names.
            moved |= {module: ".".join([*package.relative_to(folder).parts, stem]) for module, stem in old.items()}
            _add(changes, {package / name: content for name, content in files.items()})
        if any(f"{name}.".startswith(f"gridlab.hidden.{shipped}.") for name in imports):
            known = [path for path in (STARTER / "source" / shipped / "hidden").glob("*.toml") if path.stem in tasks]
            _add(changes, {folder / "hidden" / path.name: path.read_bytes() for path in known})
    return moved


def _differs(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() != content


def _add(changes: Changes, files: Mapping[Path, bytes]) -> None:
    for path, content in files.items():
        if not path.exists():
            changes.write(path, content)


def _asking_for_rules(call: ast.Call) -> Iterator[_Edit]:
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    rules, others = options.get("rules"), options.get(None)
    if isinstance(rules, ast.Dict) and all(isinstance(key, ast.Constant) for key in rules.keys):
        named = [ast.literal_eval(key) for key in rules.keys if key]
        if lacking := _turned_on(rule for rule in _RULES if rule not in named):
            first = rules.keys[0] if named else None
            yield _Edit(first, f"{lacking}, ", before=True) if first else _Edit(rules, "True")
    elif rules:
        if not isinstance(rules, ast.Constant) and not ast.unparse(rules).startswith("(lambda r:"):
            yield _Edit(rules, f"(lambda r: r if r in (True, False) else {{{_turned_on(_RULES)}, **r}})(", before=True)
            yield _Edit(rules, ")", after=True)
    elif others:
        if not ast.unparse(others).startswith("{'rules': True"):
            yield _Edit(others, '{"rules": True, **(', before=True)
            yield _Edit(others, ")}", after=True)
    elif call.keywords or call.args:
        yield _Edit(call.keywords[-1] if call.keywords else call.args[-1], ", rules=True", after=True)


def _turned_on(rules: Iterable[str]) -> str:
    return ", ".join(f'"{rule}": True' for rule in rules)


def _tree(source: str) -> ast.Module:
    """With places as in `source`, less one line. That line lets in a cell that is indented as a whole."""
    code = as_python(source)
    first = next((line for line in code.split("\n") if line.strip()[:1] not in ("", "#")), "")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(("if True:\n" if first[:1].isspace() else "\n") + code)


def _edited(source: str, edits: list[_Edit]) -> str:
    lines = as_python(source).split("\n")

    def place(line: int | None, column: int | None) -> int:
        """Python counts columns in bytes."""
        *above, own = lines[: (line or 0) - 1]
        return sum(len(text) + 1 for text in above) + len(own.encode()[:column].decode())

    spans = []
    for node, text, before, after in edits:
        start, end = place(node.lineno, node.col_offset), place(node.end_lineno, node.end_col_offset)
        spans.append((end if after else start, start if before else end, text))
    for start, end, text in sorted(spans, reverse=True):
        source = source[:start] + text + source[end:]
    return source
