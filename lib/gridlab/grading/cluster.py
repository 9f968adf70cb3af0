"""Run a function on a Dask cluster. Only the workers need gridlab: the scheduler sees nothing but bytes."""

import operator
import pickle
import platform
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from gridlab.errors import GridlabError, Unprotected

_PATIENCE_SECONDS = 20  # Time for a lost worker to be started again.


class Cluster:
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
def cluster(address: str, function: Callable[[Any], Any]) -> Iterator[Cluster]:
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
