"""Start a course from the three labs, or a lab from the template."""

import re
import shutil
from pathlib import Path

import msgspec

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.grading.diagnosis import cached_runs
from gridlab.lab.model import Lab
from labkit.checks import practice

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the labs inside the package; a checkout has them at its top.
STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parents[1]
LABS = ("lab1_grids", "lab2_mazes", "lab3_review")
_TEMPLATES = {"basic": "template", "data": "template_data"}
# A download or a roster may have any name, so this lists what git may have rather than what it may not.
_GITIGNORE = """\
# Students' work, marks, rosters and backups stay out of git: it sees only what is listed here with a !.
/*
!/.gitignore
!/.github/
!/README*
!/LICENSE*
!/autotests.yml
!/gridlab.toml
!/nbgrader_config.py
!/source/
!/release/

# These are made again when they are needed.
/release/*.zip
/release/*_standalone.ipynb
/release/*/labkit/
.ipynb_checkpoints/
__pycache__/
"""


def start_course(root: Path, labs: tuple[str, ...] = LABS) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise GridlabError(f"{root} already exists and is not an empty folder. Give a new one.")
    (root / "source").mkdir(parents=True)
    for lab in labs:
        _copy(STARTER / "source" / lab, root / "source" / lab)
        for program in (root / "source" / lab).glob("*.py"):  # Left by running the notebook in a checkout.
            program.unlink()
    shutil.copyfile(STARTER / "nbgrader_config.py", root / "nbgrader_config.py")
    settings = (STARTER / "gridlab.toml").read_text(encoding="utf-8")
    if not labs:  # Their sections stay as examples.
        settings = re.sub(r"(?m)^(?=\[labs\.|practice)", "# ", settings)
    (root / "gridlab.toml").write_text(settings, encoding="utf-8")
    (root / ".gitignore").write_text(_GITIGNORE, encoding="utf-8")


def shipped_practice(lab: str) -> bytes:
    """Building it takes most of a release's time. A test holds it to what the lab's source gives."""
    return (STARTER / "release" / lab / "labkit" / practice.FILE).read_bytes()


def take_shipped_runs(lab: Lab) -> None:
    """What the known mistakes do, for a lab that is still just as it was shipped. A test holds that too."""
    for task, runs in msgspec.json.decode(shipped_runs(lab.name).read_bytes(), type=dict[str, msgspec.Raw]).items():
        if not (cached := cached_runs(lab, task)).read():
            cached.write(bytes(runs))


def shipped_runs(lab: str) -> Path:
    return Path(__file__).parent / "mistakes" / f"{lab}.json"


def free_folder(course: Course, name: str) -> Path:
    """Where a new lab of this name goes."""
    if not re.fullmatch(r"[^\W_][\w-]*", name):
        raise GridlabError(f"{name!r} will not do as a lab's name. Use letters, digits, _ and -, as in lab4_words.")
    folder = course.folder("source", name)
    if folder.exists():
        raise GridlabError(f"{folder} already exists. Choose another name.")
    return folder


def start_lab(course: Course, name: str, template: str) -> Path:
    folder = free_folder(course, name)
    if "hidden" not in course.layout.ignore:
        raise GridlabError(
            "nbgrader would hand the new lab's hidden/ folder to students. First add to nbgrader_config.py:\n"
            "  from gridlab.course.hooks import configure\n  configure(c)"
        )
    _copy(Path(__file__).parent / _TEMPLATES[template], folder)
    draft = folder / "lab.py"
    text = draft.read_text(encoding="utf-8").replace("LAB_NAME", name)
    draft.unlink()
    (path := folder / f"{name}.py").write_text(text, encoding="utf-8")
    return path


def _copy(source: Path, target: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(source, target, ignore=ignore, copy_function=shutil.copyfile)
