"""Run a notebook's `!command`. A kernel gives it a terminal, but the sandbox may open none: one could be yours."""

import codecs
import os
import re
import subprocess
from collections.abc import Callable

from gridlab.sandbox.messages import Refused, Report

_INSTALL = re.compile(
    r"\s*(?:sudo )?(?:\S+ -m )?(?:pip3?|conda|mamba|uv|uv pip|apt|apt-get)(?: -\S+)* (?:install|add|update)\b([^;&|]*)"
)


def run_shell_line(command: str, report: Callable[[Report], None]) -> int:
    """Print what the command writes, and give its exit status."""
    if install := _INSTALL.fullmatch(command):  # Nothing can be installed, and finding that out takes seconds.
        for package in _missing(install[1]):
            report(Refused(f"installing {package}"))
        return 0
    shell = os.environ.get("SHELL", "sh")
    with subprocess.Popen([shell, "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        chunks = iter(lambda: os.read(process.stdout.fileno(), 2**16), b"")  # type: ignore[union-attr]
        for text in codecs.iterdecode(chunks, "utf-8", "replace"):
            print(text, end="")
    return 128 - process.returncode if process.returncode > 128 else process.returncode


def _missing(arguments: str) -> list[str]:
    """The packages named in an installer's arguments that are not there already."""
    from importlib.metadata import distributions

    names = re.findall(r"""(?<!\S)["']?(\w[\w.-]*)""", re.split("[#>]", arguments)[0])
    return [name for name in names if not any(distributions(name=name))]
