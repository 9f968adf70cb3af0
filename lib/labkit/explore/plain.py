"""Show an answer's own text or figure as plain output, which a marker can see without a kernel."""

import copy
import io
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from labkit.notebook.current import CurrentAnswer
from labkit.runner import faults
from labkit.runner.console import Screen
from labkit.runner.perform import answers
from labkit.runner.timeout import time_limit

_SECONDS = 8.0  # The answer may have to import matplotlib first.
_SHOWN = 20_000


def still(name: str, *arguments: Any) -> None:
    """Call your function safely, and show what it prints, draws or returns."""
    screen, problem, answer = Screen(), "", CurrentAnswer(name)
    if unreadable := answer.syntax_error():
        print(f"{name}: {unreadable.reason}.")
        return
    try:
        with redirect_stdout(screen), redirect_stderr(Screen()), time_limit(_SECONDS), answer.as_marked():
            function = answers().get(name)
            if not callable(function):
                raise faults.missing(name, answers())
            if fault := faults.wrong_signature(name, function, arguments):
                raise fault
            _show(function(*copy.deepcopy(arguments)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        problem = faults.describe(error, name, answers()).text
    for text in (screen.take()[:_SHOWN].rstrip("\n"), problem):
        if text:
            print(text)


def _show(value: Any) -> None:
    if isinstance(value, str):
        print(value)
    elif isinstance(value, list) and all(isinstance(row, str | list) for row in value):
        print(*value, sep="\n")
    elif hasattr(value, "savefig"):
        if value.canvas.manager is None:  # Jupyter shows pyplot's figures by itself.
            from IPython.display import Image, display

            value.savefig(file := io.BytesIO(), format="png")
            display(Image(file.getvalue(), alt="The figure that your function returned"))
    elif any(hasattr(value, f"_repr_{kind}_") for kind in ("html", "markdown", "svg", "png", "mimebundle")):
        from IPython.display import display

        display(value)
