"""Call a command in a fork of a Python that has it imported, which saves a second or two on every call."""

import atexit
import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import gridlab.cli.main

PROGRAMS = ("gridlab", "nbgrader")

_COMMANDS = [module.name for module in pkgutil.iter_modules(gridlab.cli.__path__, "gridlab.cli.")]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([*_COMMANDS, "gridlab.upgrade", "nbgrader.apps.nbgraderapp", "alembic.migration"])


def call(arguments, cwd, environment, timeout):
    """As `subprocess.run` of one of the PROGRAMS, with its output captured."""
    with tempfile.TemporaryDirectory() as folder:
        streams = Path(folder, "stdout"), Path(folder, "stderr")
        process = _FORKS.Process(target=_call, args=(arguments, cwd or os.getcwd(), environment, streams))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text("utf-8") for path in streams))


def _call(arguments, cwd, environment, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.argv = arguments
    try:
        sys.exit(gridlab.cli.main.main(arguments[1:]) if arguments[0] == "gridlab" else _nbgrader())
    finally:
        atexit._run_exitfuncs()  # multiprocessing ends a child without them.


def _nbgrader():
    from nbgrader.apps.nbgraderapp import main

    return main()
