"""Spread submissions over this process, several processes, or a Dask cluster. The results are the same."""

import multiprocessing
import operator
import os
import pickle
import platform
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from gridlab.errors import GridlabError, Unprotected
from gridlab.grading.grader import Graded, Grader, failed
from gridlab.grading.help import Help, Lent, help_with
from gridlab.lab.model import Lab
from gridlab.notes import GraderFault
from labkit.checks.verdict import Verdict
from labkit.runner.faults import exception_text

T = TypeVar("T")

_POLL_SECONDS = 2
_lock = threading.Lock()
_grader: Grader | None = None
_PATIENCE_SECONDS = 20  # Time for a lost worker to be started again.


class Job(NamedTuple):
    """A submission's files. `tag` comes back with the result, and the rest go to `Grader.grade` or `help_with`."""

    tag: Any
    files: Mapping[str, bytes]
    only: str = ""
    chosen: Mapping[str, str] = {}
    failed: Mapping[str, Verdict] = {}
    lent: Mapping[str, Lent] = {}
    needs_protection: bool = False  # The worker raises Unprotected rather than run it without.


def grader_for(lab: Lab) -> Grader:
    """This process's grader. It is kept for as long as the lab stays the same, and its sandboxes for longer."""
    global _grader
    if _grader is None or (_grader.lab.fingerprint, _grader.lab.private) != (lab.fingerprint, lab.private):
        _grader = Grader(lab, before=_grader)
    return _grader


def grade(lab: Lab, files: Mapping[str, bytes], only: str = "", chosen: Mapping[str, str] | None = None) -> Graded:
    """Grade the instructor's own code in this process, with whatever protection there is."""
    return _grade(lab, Job(None, files, only, chosen or {}))


def grade_all(lab: Lab, jobs: Iterable[Job], workers: int, scheduler: str = "") -> Iterator[tuple[Any, Graded]]:
    """Each job's tag and result, as they finish. Only a few jobs are in memory at a time."""
    for tag, outcome in _spread(lab, _grade, [jobs], workers, scheduler):
        yield tag, failed(lab, GraderFault(outcome)) if isinstance(outcome, str) else outcome


def help_all(lab: Lab, rounds: Iterable[Iterable[Job]], workers: int) -> Iterator[tuple[Any, dict[str, Help] | str]]:
    """Each job's tag, with help for its failed tasks or the reason why there is none."""
    return _spread(lab, _help, rounds, workers, "")


def _grade(lab: Lab, job: Job) -> Graded:
    with _lock:
        return grader_for(lab).grade(job.files, job.only, job.chosen, job.needs_protection)


def _help(lab: Lab, job: Job) -> dict[str, Help] | str:
    try:
        if job.needs_protection:
            grader_for(lab).executor.hosts.require_protection()
        return help_with(grader_for(lab), job.files, job.failed, job.chosen, job.lent)
    except Unprotected:
        raise
    except Exception as error:  # Feedback goes out all the same.
        grader_for(lab).close()
        return exception_text(error)


def _spread(
    lab: Lab, work: Callable[[Lab, Job], T], rounds: Iterable[Iterable[Job]], workers: int, scheduler: str
) -> Iterator[tuple[Any, T | str]]:
    """A job that came to nothing gives the cause. A round is asked for only when the one before it is done."""
    if scheduler:
        with _cluster(scheduler, partial(work, lab)) as dask:
            for jobs in rounds:
                yield from _in_flight(iter(jobs), dask.submit, 4 * dask.threads, dask.trouble)
    elif workers <= 1:
        yield from ((job.tag, work(lab, job)) for jobs in rounds for job in jobs)
    else:
        yield from _on_processes(lab, work, rounds, workers)


def _on_processes(
    lab: Lab, work: Callable[[Lab, Job], T], rounds: Iterable[Iterable[Job]], workers: int
) -> Iterator[tuple[Any, T | str]]:
    pool = _pool(lab, workers)

    def submit(job: Job) -> Future[T]:
        nonlocal pool
        try:
            return pool.submit(_in_worker, work, job)
        except BrokenExecutor:  # A worker was killed. A new pool goes on.
            pool = _pool(lab, workers)
            return submit(job)

    try:
        for jobs in rounds:
            yield from _in_flight(iter(jobs), submit, 4 * workers)
    finally:
        pool.shutdown(cancel_futures=True)  # Left to end by itself, a pool can hang the exit of a child process.


def _pool(lab: Lab, workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (lab,))


def _start_worker(lab: Lab) -> None:
    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    threading.Thread(target=follow_parent, daemon=True).start()
    grader_for(lab)


def _in_worker(work: Callable[[Lab, Job], T], job: Job) -> T:
    assert _grader
    return work(_grader.lab, job)


def _in_flight(
    jobs: Iterator[Job], submit: Callable[[Job], Future[T]], most: int, trouble: Callable[[], str] = str
) -> Iterator[tuple[Any, T | str]]:
    """`trouble` says why no result will ever come, if that is so. A job whose worker is lost gets a second try."""
    running: dict[Future[T], tuple[Job, bool]] = {}

    def start(job: Job, is_retry: bool) -> None:
        running[submit(job._replace(tag=None))] = job, is_retry

    while True:
        for job in islice(jobs, most - len(running)):
            start(job, is_retry=False)
        if not running:
            return
        finished = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        lost = [future for future in finished if future.cancelled() or future.exception()]
        for future in lost:
            if not future.cancelled() and isinstance(refusal := future.exception(), Unprotected):
                raise refusal
        for future in finished.difference(lost):
            yield running.pop(future)[0].tag, future.result()
        if (lost or not finished) and (cause := trouble()):
            for job in chain((job for job, _ in running.values()), jobs):
                yield job.tag, cause
            return
        for future in lost:
            job, was_retry = running.pop(future)
            if was_retry:
                error = "cancelled" if future.cancelled() else repr(future.exception())[:300]
                yield job.tag, f"the worker that had this was lost: {error}"
            else:
                start(job, is_retry=True)


class Cluster:
    """Runs a function on Dask. Only the workers need gridlab: the scheduler sees nothing but bytes."""

    def __init__(self, client: Any, address: str, function: Callable[[Any], Any]) -> None:
        self._client, self._address = client, address
        self._idle_since: float | None = None
        self.threads: int = sum(client.nthreads().values())
        if not self.threads:
            raise GridlabError(f"The Dask scheduler at {address} has no workers. Start some, then grade again.")
        if lacking := [worker for worker, found in client.run(find_spec, "gridlab").items() if not found]:
            raise GridlabError(f"The Dask worker at {lacking[0]} lacks gridlab. Install it there, then grade again.")
        # As a task rather than scattered data, so that it outlives the worker that holds it.
        self._function = client.submit(pickle.loads, pickle.dumps(partial(_call, function)), pure=False)
        self._executor = client.get_executor(pure=False)

    def submit(self, argument: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(operator.call, self._function, pickle.dumps(argument))
        return future

    def trouble(self) -> str:
        """Why no result will ever come, or ''."""
        if self._client.status != "running":
            return f"the Dask scheduler at {self._address} was lost, and needs starting again"
        try:
            if self._client.nthreads():
                self._idle_since = None
                return ""
        except OSError:
            pass
        self._idle_since = self._idle_since or time.monotonic()
        if time.monotonic() - self._idle_since < _PATIENCE_SECONDS:
            return ""
        return f"the Dask cluster at {self._address} lost all its workers, and needs new ones"


@contextmanager
def _cluster(address: str, function: Callable[[Any], Any]) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise GridlabError(
            "--scheduler needs Dask. Install gridlab with its dask extra: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GridlabError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    with client:
        yield Cluster(client, address, function)


def _call(function: Callable[[Any], Any], packed: bytes) -> Any:
    try:
        return function(pickle.loads(packed))
    except Unprotected as refusal:
        raise Unprotected(f"on the Dask worker at {platform.node()}, {refusal.args[0]}") from None
