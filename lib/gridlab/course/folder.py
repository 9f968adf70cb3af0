"""A course folder: its nbgrader configuration, its settings, and where things lie in it."""

import difflib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gridlab.course.settings import Settings, load_settings
from gridlab.disk import to_text
from gridlab.errors import GridlabError

QUIET = logging.Logger("nbgrader", logging.CRITICAL)

_CELL = {
    ".py": re.compile(r"^# ?%%(?:\s|$)", re.MULTILINE),
    ".md": re.compile(r"^`{3,}(?:python|ipython|\{code-cell\})|^<!-- #region", re.MULTILINE),
}
_ANSWER = re.compile(r"BEGIN SOLUTION")
_MARK = re.compile(r"\bCheck\(|BEGIN HIDDEN TESTS|^\s*assert\b|(?i:marked by a person:)", re.MULTILINE)
_METADATA = re.compile(r"\bnbgrader(?:=\{|:\s+(?:\{|grade))|\"grade_id\"")
_JUPYTEXT_HEADER = re.compile(r"^(?:#\s+)?\s*jupytext:", re.MULTILINE)


@dataclass(frozen=True)
class Course:
    """`config` and `layout` are nbgrader's own Config and CourseDirectory."""

    config: Any
    layout: Any
    settings: Settings

    @property
    def root(self) -> Path:
        return Path(self.layout.root)

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        return Path(self.layout.format_path(getattr(self.layout, f"{step}_directory"), student, lab))

    def labs(self) -> list[str]:
        return [name for name in self._names("source", "\0", ".") if notebook_files(self.folder("source", name))]

    def students(self, lab: str) -> list[str]:
        """Everyone with a submission."""
        excluded = self.layout.student_id_exclude.split(",")
        names = [name for name in self._names("submitted", lab, "\0") if name not in excluded]
        for name in names:
            if any("\ud800" <= c <= "\udfff" for c in name):  # How Python holds bytes that are not text.
                raise GridlabError(
                    f"The folder {name!a} in {self.layout.submitted_directory}/ is not named in UTF-8. Rename it."
                )
        return names

    def with_feedback(self, lab: str) -> list[str]:
        return self._names("feedback", lab, "\0")

    def require(self, lab: str) -> str:
        """The lab's name, if the course has such a lab."""
        name, labs = Path(lab).name, self.labs()
        if name in labs:
            return name
        close = [other for other in labs if other.startswith(name)] or difflib.get_close_matches(name, labs)
        advice = f"Did you mean {close[0]}?" if close else f"Its labs are: {', '.join(labs) or 'none yet'}."
        raise GridlabError(f"There is no lab called {lab} in {self.root}. {advice}")

    def _names(self, step: str, lab: str, student: str) -> list[str]:
        """What can stand for the NUL in the path of a folder that exists."""
        before, _, after = str(self.folder(step, lab, student)).partition("\0")
        found = [path for path in glob(f"{escape(before)}*{escape(after)}") if os.path.isdir(path)]
        return sorted(path[len(before) : len(path) - len(after)] for path in found)


def open_course(root: Path) -> Course:
    """Read the configuration as nbgrader does, the user's own included."""
    from jupyter_core.paths import jupyter_config_path
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Config
    from traitlets.config.loader import PyFileConfigLoader

    root = root.resolve()
    advice = "Run this inside a course, name one with --course, or make one with `gridlab init DIR`."
    if not root.is_dir():
        raise GridlabError(f"There is no folder {root}. {advice}")
    config = Config()
    with chdir(root):
        for folder in [*map(Path, reversed(jupyter_config_path())), root]:
            if (folder / "nbgrader_config.py").is_file():
                try:
                    config.merge(PyFileConfigLoader("nbgrader_config.py", str(folder), log=QUIET).load_config())
                except Exception as error:
                    raise GridlabError(f"{folder / 'nbgrader_config.py'} raised {error!r}. Correct it.") from None
        layout = CourseDirectory(config=config, log=QUIET)
        layout.root = os.path.abspath(layout.root)
    course = Course(config, layout, load_settings(Path(layout.root)))
    if not (course.root / layout.source_directory).is_dir():
        raise GridlabError(f"{course.root} is not a course: it has no {layout.source_directory}/ folder. {advice}")
    return course


@contextmanager
def exclusively(course: Course) -> Iterator[None]:
    """Refuse to work on a course that another run is working on. The system frees the lock if this process dies."""
    try:
        held = FileLock(course.root / ".gridlab" / "lock").acquire(blocking=False)
    except Timeout:
        raise GridlabError(f"Another gridlab run is at work in {course.root}. Wait for it, then try again.") from None
    with held:
        yield


def notebook_files(folder: Path) -> dict[str, list[Path]]:
    """Each notebook's file by its name, or its files if it is paired. An .ipynb comes before jupytext's text."""
    found = {path.stem: [path] for path in sorted(folder.glob("[!.]*.ipynb"))}
    texts = {
        path: text
        for path in sorted(folder.glob("[!.#]*"))
        if path.suffix in _CELL and path.stem.lower() != "readme" and path.is_file()
        if _CELL[path.suffix].search(text := _text(path))
    }
    has_metadata = bool(texts) and any(_METADATA.search(_text(paths[0])) for paths in found.values())
    for path, text in texts.items():
        is_paired = path.stem in found and _JUPYTEXT_HEADER.search(text)
        # A copy that was exported from a notebook has its tasks, but not its metadata.
        is_export = has_metadata and path.stem in found and not _METADATA.search(text)
        has_tasks = _METADATA.search(text) or (_ANSWER.search(text) and _MARK.search(text))
        if is_paired or (has_tasks and not is_export):
            found.setdefault(path.stem, []).append(path)
    # So that a lab which is only begun, or has a slip in its markers, is told what it lacks.
    return dict(sorted(found.items())) or {path.stem: [path] for path in texts if path.stem == folder.name}


def _text(path: Path) -> str:
    return to_text(path.read_bytes()) if path.is_file() else ""
