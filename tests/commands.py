"""Call a command in a Python that has it imported, which saves a second or two on every call.

Each way gives what `subprocess.run` would, with the output captured.
"""

import atexit
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import Engine, event

from gridlab.cli.main import main
from gridlab.course import tokens

PATIENCE = 200  # Seconds. Only a command that hangs takes this long.

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["nbgrader.apps.nbgraderapp", "gridlab.pipeline", "alembic.migration"])


@event.listens_for(Engine, "connect")
def _do_not_wait_for_the_disk(connection, _):
    """That takes milliseconds for each commit, and matters only in a power cut."""
    connection.execute("pragma synchronous = off")


def call_here(arguments, cwd, environment):
    """For gridlab. The sandboxes of this process stay warm from one command to the next."""
    with (
        _streams() as streams,
        chdir(cwd),
        patch.dict(os.environ, environment, clear=True),
        patch.dict(tokens._taken, clear=True),
    ):
        with _writing_to(streams):
            try:
                status = main(arguments[1:])
            except SystemExit as stop:
                status = stop.code
            finally:
                gc.unfreeze()
        return _done(arguments, status, streams)


def call_in_a_fork(arguments, cwd, environment):
    """For nbgrader, whose commands expect a process to themselves, or for gridlab."""
    with _streams() as streams:
        process = _FORKS.Process(target=_as_the_fork, args=(arguments, cwd, environment, streams))
        process.start()
        process.join(PATIENCE)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, PATIENCE)
        return _done(arguments, process.exitcode, streams)


def _as_the_fork(arguments, cwd, environment, streams):
    from nbgrader.apps import nbgraderapp

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = arguments
    with _writing_to(streams):
        try:
            sys.exit(main(arguments[1:]) if arguments[0] == "gridlab" else nbgraderapp.main())
        finally:
            atexit._run_exitfuncs()  # multiprocessing ends a child without them.


@contextmanager
def _streams():
    with tempfile.TemporaryDirectory() as folder:
        yield {name: Path(folder, name) for name in ("stdout", "stderr")}


@contextmanager
def _writing_to(streams):
    """Send this process's output, and its children's, to these files."""
    with ExitStack() as undo:
        for number, (name, path) in enumerate(streams.items(), 1):
            undo.callback(os.close, before := os.dup(number))
            undo.callback(os.dup2, before, number)
            with path.open("ab") as file:
                os.dup2(file.fileno(), number)
            stream = open(number, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
            undo.callback(stream.flush)  # It stays open, for any logger that has kept it.
            undo.enter_context(patch.object(sys, name, stream))
        yield


def _done(arguments, status, streams):
    return subprocess.CompletedProcess(arguments, status, *(path.read_text("utf-8") for path in streams.values()))
