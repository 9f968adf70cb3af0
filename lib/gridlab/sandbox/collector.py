"""Take the kernel's messages as they are sent, and make a cell's outputs of them as nbgrader would.

No socket or thread lies in between, so there is nothing to set up after a fork and nothing to wait for.
"""

import json
import os
from collections import Counter
from typing import Any

from ipykernel.iostream import IOPubThread, OutStream
from jupyter_client.session import Session

from labkit.runner.console import MAX_CHARACTERS, MAX_WRITES, Flood

_MAX_OUTPUTS = 20  # Of each kind, so that pictures and prints cannot crowd out an error.
_MAX_LINES = 1000  # nbgrader drops what is printed beyond this, stderr included, before it marks a cell.
_MAX_TEXT = 20_000
_MAX_STREAM = 200_000
_MAX_FORMAT = 1_000_000
_MAX_BULK = 8_000_000  # Of all a notebook's outputs. Past it, only a little text of each is kept.


class OutputCollector(Session):
    """Collects the outputs of one cell at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._room = _MAX_BULK
        self.begin("")

    def begin(self, request: str) -> None:
        """From now on, keep what the request with this id brings about."""
        self._request = request
        self._capturing: set[str] = set()
        self._clear()

    def take(self) -> list[dict[str, Any]]:
        outputs = self._outputs
        self.begin("")
        for output in outputs:
            self._fit(output)
        return outputs

    def has_error(self, name: str) -> bool:
        return any(output.get("ename") == name for output in self._outputs)

    def send(self, stream: Any, msg_or_type: Any, content: Any = None, parent: Any = None, *_: Any, **__: Any) -> Any:
        kind = msg_or_type
        if isinstance(kind, dict):
            kind, content, parent = kind["msg_type"], kind["content"], kind["parent_header"]
        parent = parent or {}
        if self._request and parent.get("header", parent).get("msg_id") == self._request:
            self.receive(kind, content)

    def receive(self, kind: str, content: dict[str, Any]) -> None:
        display_id = (content.get("transient") or {}).get("display_id")
        if kind == "comm_msg":
            self._follow_widget(content)
        elif kind == "update_display_data":
            if display_id in self._displays:
                self._displays[display_id]["data"] = content["data"]
        elif self._capturing and kind != "display_data" and content.get("name") != "stdout":
            return  # It went to an Output widget, where it decides no mark. Prints and pictures are worth showing.
        elif kind == "clear_output":
            self._clears_next = True
            if not content.get("wait"):
                self._clear()
        elif kind in ("stream", "error", "display_data", "execute_result"):
            if self._clears_next:
                self._clear()
            self._add({**content, "output_type": kind}, display_id)

    def _clear(self) -> None:
        self._outputs: list[dict[str, Any]] = []
        self._displays: dict[str, dict[str, Any]] = {}
        self._counts: Counter[str] = Counter()
        self._clears_next = False

    def _follow_widget(self, content: dict[str, Any]) -> None:
        """An Output widget captures for as long as its state names a request."""
        state = content["data"].get("state", {})
        if state.get("msg_id"):
            self._capturing.add(content["comm_id"])
        elif "msg_id" in state:
            self._capturing.discard(content["comm_id"])

    def _add(self, output: dict[str, Any], display_id: str | None) -> None:
        kind = output.get("name", output["output_type"])
        if "text" in output:
            if self._counts["lines"] >= _MAX_LINES:
                return
            self._counts["lines"] += output["text"].count("\n") + 1
        if kind == "stdout" and self._outputs and self._outputs[-1].get("name") == kind:
            self._outputs[-1]["text"] = (self._outputs[-1]["text"] + output["text"])[:_MAX_STREAM]
        elif self._counts[kind] < _MAX_OUTPUTS:
            self._counts[kind] += 1
            self._outputs.append(output)
            if display_id:
                self._displays[display_id] = output

    def _fit(self, output: dict[str, Any]) -> None:
        """Make an output plain data of bounded size."""
        output.pop("transient", None)
        if "text" in output:
            output["text"] = output["text"][: _MAX_STREAM if self._room > 0 else 200]
        if "data" in output:
            formats = {kind: data for kind, data in output["data"].items() if self._room > 0 and _is_small(kind, data)}
            text = str(output["data"].get("text/plain", ""))[: _MAX_TEXT if self._room > 0 else 200]
            output.update(data={**formats, "text/plain": text}, metadata={})
        self._room -= len(json.dumps(output))


def _is_small(kind: object, data: object) -> bool:
    try:
        return len(json.dumps({kind: data})) < _MAX_FORMAT
    except (TypeError, ValueError, RecursionError):
        return False


class _NoThread(IOPubThread):
    """With no thread to hand its text to, a stream sends it whenever it is flushed."""

    thread: Any = None
    io_loop: Any = None

    def __init__(self) -> None:
        pass

    def schedule(self, f: Any) -> None:
        pass


class Stream(OutStream):
    """The kernel's stdout or stderr. It stops code that prints without end."""

    def __init__(self, collector: OutputCollector, name: str, descriptor: int) -> None:
        super().__init__(collector, _NoThread(), name, watchfd=False)  # type: ignore[no-untyped-call]
        self._descriptor = descriptor
        self._captured: int | None = None
        self._pid = os.getpid()
        self._unsent = 0
        self.forgive()

    def capture(self, folder: str) -> None:
        """Also take in what C code and other processes write. A file, unlike a pipe, needs no thread to empty it."""
        path = os.path.join(folder, self.name)
        self._captured = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND)
        os.unlink(path)
        self._original_stdstream_copy = os.open(os.devnull, os.O_WRONLY)  # In a kernel, fileno() is the terminal's.
        os.dup2(self._captured, self._descriptor)
        self._pid = self._master_pid = os.getpid()

    def forgive(self) -> None:
        """Start counting anew."""
        self._characters = self._writes = 0

    def write(self, string: str) -> int | None:  # type: ignore[override]
        if not isinstance(string, str):
            return super().write(string)
        self._characters += len(string)
        self._writes += 1
        if self._characters > MAX_CHARACTERS or self._writes > MAX_WRITES:
            raise Flood
        if self._unsent < _MAX_STREAM:
            if os.getpid() == self._pid:
                self._unsent += super().write(string[:_MAX_STREAM]) or 0
            else:
                os.write(self._descriptor, string.encode(errors="replace"))
        return len(string)

    def flush(self) -> None:
        if os.getpid() != self._pid:
            return
        if self._captured is not None and os.fstat(self._captured).st_size:
            written = os.pread(self._captured, _MAX_STREAM, 0)
            os.ftruncate(self._captured, 0)
            self._unsent += super().write(written.decode(errors="replace")) or 0
        if self._unsent:
            self._unsent = 0
            super().flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        pass
