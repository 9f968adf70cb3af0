"""Where a session runs: in the sandbox if this system and the notebook allow it, or else in a plain kernel."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from gridlab.errors import Unprotected
from gridlab.lab.model import Lab, Notebook
from gridlab.sandbox.messages import CannotStart, Order, Response, SandboxError
from gridlab.sandbox.scratch import Files

if TYPE_CHECKING or hasattr(os, "fork"):
    import pwd

    from gridlab.sandbox.process import Sandbox


class Host(Protocol):
    """It runs one session at a time, somewhere below `root`."""

    root: Path

    def begin(self, name: str, files: Files, modules: Sequence[str], memory_mb: int) -> None: ...
    def ask(self, order: Order, step_seconds: float, total_seconds: float) -> Response: ...
    def left_behind(self) -> dict[str, bytes]: ...
    def end(self) -> None: ...
    def missing_protections(self) -> list[str]: ...


class Hosts:
    """A worker's hosts, started when first needed. If a `user` is named, student code runs as that user."""

    def __init__(self, lab: Lab, user: str = "") -> None:
        self._lab, self._user = lab, user
        self._owner = (pwd.getpwnam(user).pw_uid, pwd.getpwnam(user).pw_gid) if user else None
        self._sandboxes: dict[bool, Sandbox] = {}
        if not lab.use_kernel and hasattr(os, "fork"):
            with suppress(OSError):  # It comes up again with the first submission, which reports it.
                self.sandbox(heavy=False)  # It warms up while the plans are made.

    def host_for(self, notebook: Notebook, heavy: bool) -> Host:
        """A `heavy` sandbox keeps large modules loaded, and so is slower to fork."""
        why = self.why_no_sandbox(notebook)
        if not why:
            return self.sandbox(heavy)
        if self._user and not self._lab.use_kernel:
            raise SandboxError(f"student code cannot run as {self._user}: {why}")
        from gridlab.sandbox.plain_kernel import PlainKernel  # It imports nbgrader, which is slow.

        has_plain_tests = any(cell.is_test and not cell.checked_name for cell in notebook.cells)
        return PlainKernel(notebook.metadata, self._lab.hidden_folder if has_plain_tests else {}, self._owner, why)

    def require_protection(self) -> None:
        """Raises Unprotected if the code in any of the lab's notebooks could read or change the instructor's files."""
        for notebook in self._lab.notebooks:
            if cause := self.why_no_sandbox(notebook) or self.sandbox(heavy=False).why_files_are_exposed():
                raise Unprotected(cause)

    def sandbox(self, heavy: bool) -> "Sandbox":
        if heavy not in self._sandboxes:
            self._sandboxes[heavy] = Sandbox(self._lab.private, self._owner)
        return self._sandboxes[heavy]

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()

    def why_no_sandbox(self, notebook: Notebook) -> str:
        if self._lab.use_kernel:
            return 'gridlab.toml says runner = "kernel"'
        if not hasattr(os, "fork"):
            return "this system has no sandbox"
        if notebook.metadata.get("kernelspec", {}).get("language", "python").lower() != "python":
            return f"the sandbox runs only Python, and {notebook.name}.ipynb is in another language"
        return self._why_none_starts

    @cached_property
    def _why_none_starts(self) -> str:
        """A passing fault is raised, and is no reason to do without."""
        try:
            self.sandbox(heavy=False).begin("trial", {}, [], 100)
        except (CannotStart, PermissionError) as error:
            self.close()
            return str(error)
        return ""
