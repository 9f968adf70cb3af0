"""Make a cell's outputs safe to show, as the student saw them."""

import base64
import re
from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

from gridlab.render.markdown import is_too_much, unsafe_markdown
from gridlab.render.outputs import framed
from labkit.runner.messages import Raised

Output = dict[str, Any]

_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+", re.ASCII)
_MAX_TEXT = 20_000
_MAX_COLOURED = 200_000  # Colour codes take far more room than the characters that they colour.
_MAX_DRAWING = 500_000


class Shown(NamedTuple):
    """Text, PNG pictures in base64, and drawings as HTML that is safe to put into a page as it is."""

    printed: str
    pictures: tuple[str, ...]
    drawings: tuple[str, ...]


def is_base64(text: object) -> bool:
    return isinstance(text, str) and bool(_BASE64.fullmatch(text))


def safe_outputs(outputs: list[Output], source: str, visible: str) -> list[Output]:
    """Valid outputs that run nothing and fetch nothing. Errors quote a line of `source` only if it is `visible`."""
    safe: list[Output] = []
    for output in _with_html_joined(outputs):
        kind = output.get("output_type")
        if kind == "stream":
            name = "stderr" if output.get("name") == "stderr" else "stdout"
            # A warning quotes the line that caused it.
            hidden = {line.strip() for line in source.splitlines()} - {line.strip() for line in visible.splitlines()}
            lines = _text(output.get("text")).splitlines(keepends=True)
            safe.append(
                {"output_type": kind, "name": name, "text": "".join(x for x in lines if x.strip() not in hidden)}
            )
        elif kind == "error":
            name, value = _text(output.get("ename")), _text(output.get("evalue"))
            traceback = [str(Raised(name, value)), *filter(None, [place_in(source, output.get("line"), visible)])]
            safe.append({"output_type": kind, "ename": name, "evalue": value, "traceback": traceback})
        elif kind in ("execute_result", "display_data") and isinstance(data := output.get("data"), dict):
            kept = {"text/plain": _text(data.get("text/plain")), **_richest(data)}
            count = {"execution_count": None} if kind == "execute_result" else {}
            safe.append({"output_type": kind, "data": kept, "metadata": {}, **count})
    return safe


def shown(outputs: Iterable[Output]) -> Shown:
    """What safe outputs show, sorted by kind."""
    printed, pictures, drawings = [], [], []
    for output in outputs:
        if output["output_type"] == "stream":
            printed.append(output["text"])
        elif output["output_type"] == "error":
            printed.append("\n".join(output["traceback"]) + "\n")
        elif "image/png" in output["data"]:
            pictures.append(output["data"]["image/png"])
        elif "text/html" in output["data"]:
            drawings.append(output["data"]["text/html"])
        else:
            printed.append(output["data"]["text/plain"] + "\n")
    return Shown("".join(printed), tuple(pictures), tuple(drawings))


def _with_html_joined(outputs: list[Output]) -> list[Output]:
    """HTML that was displayed piece by piece becomes one drawing, in which one piece's styles reach the next."""
    joined: list[Output] = []
    for output in outputs:
        before, html = _displayed_html(joined[-1]) if joined else "", _displayed_html(output)
        if before and html and len(before) + len(html) < _MAX_DRAWING:
            joined[-1] = {**output, "data": {**output["data"], "text/html": f"{before}<div>{html}</div>"}}
        else:
            joined.append(output)
    return joined


def _displayed_html(output: Output) -> str:
    data = output.get("data")
    if output.get("output_type") != "display_data" or not isinstance(data, dict) or "image/png" in data:
        return ""
    return _drawing(data, "text/html")


def _richest(data: dict[str, Any]) -> dict[str, str]:
    """The best form of an output that is more than text, if it has one."""
    if is_base64(data.get("image/png")):
        return {"image/png": data["image/png"]}
    if html := _drawing(data, "text/html"):
        return {"text/html": framed(html)}
    if svg := _drawing(data, "image/svg+xml"):
        # As an image, SVG can neither run nor fetch. It does need its namespace, which a notebook does not.
        if not re.search(r"\sxmlns\s*=", svg):
            svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        return _image("image/svg+xml", base64.b64encode(svg.encode()).decode())
    for kind in ("image/jpeg", "image/gif"):
        if is_base64(data.get(kind)):
            return _image(kind, "".join(data[kind].split()))
    if markdown := _drawing(data, "text/markdown")[:_MAX_TEXT]:
        return {"text/plain": markdown} if is_too_much(markdown) else {"text/html": framed(unsafe_markdown(markdown))}
    return {}


def _drawing(data: dict[str, Any], kind: str) -> str:
    text = data.get(kind)
    return text.encode(errors="replace").decode() if isinstance(text, str) and len(text) <= _MAX_DRAWING else ""


def _image(kind: str, encoded: str) -> dict[str, str]:
    return {"text/html": f'<img src="data:{kind};base64,{escape(encoded)}" alt="A picture that the code drew">'}


def place_in(source: str, line: object, visible: str) -> str:
    """Where an error was raised, or ''."""
    lines = source.splitlines()
    if not isinstance(line, int) or not 0 < line <= len(lines):
        return ""
    text = lines[line - 1]
    return f"Line {line}:  {text.strip()[:200]}" if text in visible.splitlines() else "In a hidden test."


def _text(value: object) -> str:
    text = str(value or "")
    return text[: _MAX_COLOURED if "\x1b" in text else _MAX_TEXT].encode(errors="replace").decode()
