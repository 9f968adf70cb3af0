"""The command line. Nothing heavy is imported until a command runs, so that --help answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gridlab.cli.imports import import_command
from gridlab.course.tokens import take_tokens
from gridlab.errors import GridlabError

_EXIT_STATUS = (
    "Exit status: 0 when all went well, however low the marks; 1 when some submissions could not be graded, or a "
    "release or an audit found faults; 2 for a wrong call."
)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None and sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Under such a locale no file could bear a student's name. Only a new Python, or worker, can be told otherwise.
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    take_tokens()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A console's encoding may lack the letters of a student's name.
    options = vars(_parse(sys.argv[1:] if arguments is None else arguments))
    module, command = options.pop("module"), options.pop("command")
    try:
        run = getattr(import_command(module), command)
        if command not in ("init", "demo"):
            _upgrade(options["root"])
        return int(run(**options))
    except GridlabError as error:
        print(f"gridlab: {error}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"gridlab: {error}. Put that right, then run the command again.", file=sys.stderr)
    except KeyboardInterrupt:
        print("\ngridlab: stopped. Nothing is lost: run the command again to go on.", file=sys.stderr)
        return 130
    return 2


def _upgrade(root: Path) -> None:
    from gridlab.cli.terminal import reserved_stdout, say
    from gridlab.course.folder import open_course
    from gridlab.upgrade import upgrade

    with reserved_stdout():  # nbgrader_config.py may print.
        notes = upgrade(open_course(root))
    for note in notes:
        say(note, aside=True)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gridlab", description="Release, grade and return Jupyter labs.", epilog=_EXIT_STATUS
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, lab: bool = True, course: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        sub.set_defaults(module=module, command=name)
        if lab:
            sub.add_argument("name", metavar="LAB", help="the lab's folder name in source/")
        if course:
            about = "the course folder (default: the current one)"
            sub.add_argument("--course", dest="root", type=Path, default=Path(), metavar="DIR", help=about)
        return sub

    def jobs(sub: argparse.ArgumentParser) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        about = "how many to work on at once (default: one per core, up to 8)"
        sub.add_argument("--jobs", type=_positive, default=min(cores, 8), metavar="N", help=about)

    demo = command("demo", "demo", "grade a sample class in a scratch course", lab=False, course=False)
    demo.add_argument("--output", type=Path, metavar="DIR", help="where to make it (default: a temporary folder)")

    init = command("init", "authoring", "make a course folder with the three labs", lab=False, course=False)
    init.add_argument("root", type=Path, metavar="DIR", help="a new or empty folder")
    init.add_argument("--empty", action="store_true", help="leave the three labs out, to write or import your own")

    release = command("release", "authoring", "test the checks, then build the students' copy and its zip", lab=False)
    release.add_argument("names", nargs="*", metavar="LAB", help="default: every lab")
    release.add_argument("--gradescope", action="store_true", help="also build a Gradescope autograder zip")

    site = command("site", "site", "build a web site in which the released labs run with nothing installed", lab=False)
    site.add_argument("names", nargs="*", metavar="LAB", help="default: every released lab")
    site.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier site")

    grade = command("grade", "grading", "take in submissions, then grade what is new or changed")
    grade.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="an LMS download, or a folder or zip of <student>.ipynb files or <student>/ folders",
    )
    layouts = ["canvas", "moodle", "blackboard", "brightspace", "plain"]
    about = "how the files in PATH are named (default: told from the names and the roster)"
    grade.add_argument("--from", dest="layout", choices=layouts, default="", help=about)
    jobs(grade)
    grade.add_argument("--json", dest="as_json", action="store_true", help="print the marks as JSON, and nothing else")
    grade.add_argument("--scheduler", default="", metavar="ADDRESS", help="grade on this Dask cluster")
    grade.epilog = _EXIT_STATUS

    sync = command("sync", "sync", "fetch what is new from Canvas, grade it, and show what would be sent back")
    sync.add_argument("--post", action="store_true", help="also send each finished mark with its page")
    jobs(sync)
    sync.add_argument("--json", dest="as_json", action="store_true", help="print it all as JSON, and nothing else")
    sync.epilog = f"The token comes from CANVAS_TOKEN. {_EXIT_STATUS}"

    feedback = command("feedback", "feedback", "write each student's page, a zip of them all, and the class report")
    jobs(feedback)
    about = "print each answer's hint, mistake and mended code as JSON, and nothing else"
    feedback.add_argument("--json", dest="as_json", action="store_true", help=about)

    export = command("export", "export", "write the marks of a lab, or of several, as a sheet", lab=False)
    export.add_argument("names", nargs="+", metavar="LAB", help="the lab's folder name in source/")
    export.add_argument("--to", required=True, choices=["csv", "canvas", "moodle", "blackboard", "brightspace"])
    export.add_argument("--output", type=Path, metavar="FILE", help="default: a file in reports/LAB/, or in reports/")
    export.add_argument("--roster", type=Path, metavar="FILE", help="the LMS's own export, to be filled in")
    about = "the roster's column for a lab, if its title differs; once for each lab, in order"
    export.add_argument("--column", dest="columns", action="append", metavar="TITLE", help=about)
    export.add_argument("--out-of", type=float, metavar="MAX", help="scale each lab's marks to this maximum")
    about = "for a Moodle scale: the lowest per cent for each label after the first, as in 40,70"
    export.add_argument("--scale", default="", metavar="BOUNDS", help=about)
    about = "also send an LMS the totals that still wait for a marker, a doubt or a regrade"
    export.add_argument("--unfinished", dest="with_unfinished", action="store_true", help=about)

    mark = command("mark", "mark", "mark by hand and settle doubts, in a browser")
    mark.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8890")
    about = "listen here, to share the desk with other markers"
    mark.add_argument("--ip", default="127.0.0.1", metavar="ADDRESS", help=about)
    mark.add_argument("--no-browser", dest="browser", action="store_false", help="only print the link")

    similar = command("similar", "similar", "list pairs who share rare code, and copies of the model answers")
    similar.add_argument("--json", dest="as_json", action="store_true", help="print them as JSON, and nothing else")

    audit = command("audit", "authoring", "show how well a lab's checks tell right from wrong")
    audit.add_argument("--task", default="", metavar="ID", help="only this task")
    audit.add_argument("--no-mutants", dest="mutants", action="store_false", help="only the known answers")
    jobs(audit)

    new = command("new", "authoring", "start a lab of your own")
    about = "basic (the default): a function and a program; data: a CSV file, a variable, a function and a plot"
    new.add_argument("--template", choices=["basic", "data"], default="basic", help=about)

    bring = command("import", "authoring", "make a lab from an otter-grader or nbgrader notebook", lab=False)
    bring.set_defaults(command="import_lab")
    bring.add_argument("path", type=Path, metavar="NOTEBOOK", help="otter's master notebook, or nbgrader's source")
    bring.add_argument("name", metavar="LAB", help="the new lab's folder name in source/")
    if arguments and arguments[0] in commands.choices:  # Only a command's own parser takes LAB --json PATH.
        return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 256:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to 256, not {text!r}")
    return int(text)
