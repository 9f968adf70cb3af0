"""`gridlab site`."""

import shlex
import zipfile
from importlib.util import find_spec
from pathlib import Path

from gridlab.authoring.handout import handout_of
from gridlab.authoring.leaks import leaks_in
from gridlab.authoring.release import released_files, zip_of
from gridlab.cli.terminal import say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.lab.source import load_source


def site(names: list[str], root: Path, output: Path) -> int:
    if not all(map(find_spec, ["jupyterlite_core", "jupyterlite_pyodide_kernel"])):
        raise GridlabError(
            "A site needs JupyterLite, which is an optional extra. In gridlab's own folder, run: pip install '.[site]'"
        )
    from gridlab.authoring.site.build import build_site

    course = open_course(root)
    unreleased = [name for name in course.labs() if not course.folder("release", name).is_dir()]
    chosen = [course.require(name) for name in names] or [name for name in course.labs() if name not in unreleased]
    if not chosen:
        raise GridlabError("No lab is released yet. Run `gridlab release` first.")
    with exclusively(course):
        build_site({name: _released(course, name) for name in chosen}, output)
    say(f"Built {output} with {', '.join(dict.fromkeys(chosen))}. Copy all of it to any static https:// host.")
    say("To try it, run this and open http://localhost:8000")
    say(f"  python -m http.server --bind localhost --directory {shlex.quote(str(output))}")
    section("Left out, since they are not released:", [] if names else unreleased, aside=True)
    return 0


def _released(course: Course, name: str) -> dict[str, bytes]:
    """The files as they were handed out. The release folder itself may have been worked in, answers and all."""
    folder = course.folder("release", name)
    advice = f"Run `gridlab release {name}` first."
    if not folder.is_dir() and not zip_of(folder).is_file():
        raise GridlabError(f"{name} is not released. {advice}")
    handout = handout_of(source := load_source(course, name))
    if zip_of(folder).is_file():
        try:
            with zipfile.ZipFile(zip_of(folder)) as archive:
                files = {path.partition("/")[2]: archive.read(path) for path in archive.namelist() if path[-1] != "/"}
        except zipfile.BadZipFile:
            raise GridlabError(f"{zip_of(folder)} is damaged. {advice}") from None
        if private := sorted(files.keys() & handout.stays.keys()):
            raise GridlabError(f"{zip_of(folder)} holds {private[0]}, which is not for students. {advice}")
        return files
    files = released_files(source)  # A fresh clone has the folder, but no zip.
    for notebook in handout.notebooks:
        if not (folder / notebook).is_file() or (folder / notebook).read_text("utf-8") != files[notebook].decode():
            raise GridlabError(f"{folder / notebook} differs from what its source gives. {advice}")
    if leak := next(leaks_in(source, handout), ""):
        raise GridlabError(f"In {name}, {leak}")
    return files
