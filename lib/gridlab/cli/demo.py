"""`gridlab demo`."""

import os
import shlex
import shutil
import sysconfig
import tempfile
from pathlib import Path

from gridlab.authoring.starter import start_course
from gridlab.cli.authoring import release_shipped
from gridlab.cli.export import export
from gridlab.cli.feedback import feedback
from gridlab.cli.grading import grade
from gridlab.cli.terminal import say
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.answers import sample_class
from gridlab.lab.source import load_source

_CLASS_SIZE = 12
_USERS_PATH = os.environ.get("PATH", "")  # Opening a gradebook adds to it.


def demo(output: Path | None) -> int:
    root = (output or Path(tempfile.mkdtemp(prefix="gridlab-demo-"))).resolve()
    start_course(root)
    say("$ gridlab release")
    status = release_shipped(root)
    course = open_course(root)
    for name in course.labs():
        download = root / "downloads" / name
        for student, files in sample_class(load_source(course, name).lab, _CLASS_SIZE):
            write_files(download / student, files)
        say(f"\n$ gridlab grade {name} downloads/{name}")
        status |= grade(name, download, root, jobs=1, as_json=False, scheduler="", is_own_code=True)
        say(f"\n$ gridlab feedback {name}")
        feedback(name, root, is_own_code=True)
        say(f"\n$ gridlab export {name} --to csv")
        export([name], root, "csv")
    say(f"\nThe sample course is in {root}. Open these in a browser:")
    for name in course.labs():
        say(f"  a student's feedback  {(course.folder('feedback', name, 's003') / f'{name}.html').as_uri()}")
        say(f"  the class report      {(root / 'reports' / name / 'report.html').as_uri()}")
    say("\nTo mark the students' drawings by hand, at the marking desk:")
    say(f"  {shlex.join([_program(), 'mark', 'lab2_mazes', '--course', str(root)])}")
    return status


def _program() -> str:
    """How to call gridlab from the user's shell, whose environment may not be activated."""
    return (
        "gridlab" if shutil.which("gridlab", path=_USERS_PATH) else str(Path(sysconfig.get_path("scripts"), "gridlab"))
    )
