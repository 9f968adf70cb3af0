"""Spread submissions over this process, several processes, or a Dask cluster. The results are the same."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from itertools import islice
from typing import Any, NamedTuple

from gridlab.errors import GridlabError
from gridlab.grading.grader import Graded, Grader, failed
from gridlab.lab.model import Lab

_lock = threading.Lock()
_grader: Grader | None = None


class Order(NamedTuple):
    """A submission's files. `only` names the one task to check, and `tag` comes back with the result."""

    tag: Any
    files: Mapping[str, bytes]
    only: str = ""


def grader_for(lab: Lab) -> Grader:
    """This process's grader. It is kept for as long as the lab stays the same."""
    global _grader
    if _grader is None or (_grader.lab.fingerprint, _grader.lab.private) != (lab.fingerprint, lab.private):
        if _grader:
            _grader.close()
        _grader = Grader(lab)
    return _grader


def grade(lab: Lab, files: Mapping[str, bytes], only: str = "") -> Graded:
    """The pure function that every kind of worker calls."""
    with _lock:
        return grader_for(lab).grade(files, only)


def grade_all(lab: Lab, jobs: Iterable[Order], workers: int, scheduler: str = "") -> Iterator[tuple[Any, Graded]]:
    """Each job's tag and result, as they finish. Only a few jobs are in memory at a time."""
    if scheduler:
        yield from _on_cluster(lab, iter(jobs), scheduler)
    elif workers <= 1:
        yield from ((job.tag, grade(lab, job.files, job.only)) for job in jobs)
    else:
        yield from _on_processes(lab, iter(jobs), workers)


def _on_processes(lab: Lab, jobs: Iterator[Order], workers: int) -> Iterator[tuple[Any, Graded]]:
    pool = _pool(lab, workers)

    def submit(job: Order) -> Future[Graded]:
        nonlocal pool
        try:
            return pool.submit(_work, job.files, job.only)
        except BrokenExecutor:  # A worker was killed. Its jobs are reported, and the rest go on.
            pool = _pool(lab, workers)
            return submit(job)

    try:
        yield from _in_flight(lab, jobs, submit, 4 * workers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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


def _work(files: Mapping[str, bytes], only: str) -> Graded:
    assert _grader
    return _grader.grade(files, only)


def _on_cluster(lab: Lab, jobs: Iterator[Order], scheduler: str) -> Iterator[tuple[Any, Graded]]:
    try:
        from distributed import Client
    except ImportError:
        raise GridlabError(
            "--scheduler needs Dask. Install gridlab with its dask extra: pip install '.[dask]'"
        ) from None
    try:
        client = Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GridlabError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise GridlabError(f"The Dask scheduler at {scheduler} has no workers. Start some, then grade again.")
        # As a task rather than scattered data, so that it outlives the worker that holds it.
        shared = client.submit(_hold, _Whole(lab), pure=False)
        executor = client.get_executor(pure=False)
        yield from _in_flight(lab, jobs, lambda job: executor.submit(_grade_remotely, shared, _Whole(job)), 4 * threads)


class _Whole:
    """Keeps Dask from taking an argument apart in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _hold(lab: _Whole) -> _Whole:
    return lab


def _grade_remotely(lab: _Whole, job: _Whole) -> Graded:
    return grade(lab.value, job.value.files, job.value.only)


def _in_flight(
    lab: Lab, jobs: Iterator[Order], submit: Callable[[Order], Future[Graded]], most: int
) -> Iterator[tuple[Any, Graded]]:
    running: dict[Future[Graded], Any] = {}
    while True:
        running.update({submit(job): job.tag for job in islice(jobs, most - len(running))})
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            try:
                graded = future.result()
            except Exception as error:
                cause = f"The worker that graded this was lost ({type(error).__name__}). Grade again."
                graded = failed(lab, cause, retry=True)
            yield running.pop(future), graded
