"""Make a cell's outputs safe to show."""

import re
from typing import Any

Output = dict[str, Any]

_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+", re.ASCII)
_MAX_TEXT = 20_000


def is_base64(text: object) -> bool:
    return isinstance(text, str) and bool(_BASE64.fullmatch(text))


def safe_outputs(outputs: list[Output], source: str, visible: str) -> list[Output]:
    """Valid outputs that hold only text and PNG pictures. Errors quote a line of `source` only if it is `visible`."""
    safe: list[Output] = []
    for output in outputs:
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
            traceback = [f"{name}: {value}" if value else name, *_place(output.get("line"), source, visible)]
            safe.append({"output_type": kind, "ename": name, "evalue": value, "traceback": traceback})
        elif kind in ("execute_result", "display_data") and isinstance(data := output.get("data"), dict):
            kept = {"text/plain": _text(data.get("text/plain"))}
            if is_base64(data.get("image/png")):
                kept["image/png"] = data["image/png"]
            count = {"execution_count": None} if kind == "execute_result" else {}
            safe.append({"output_type": kind, "data": kept, "metadata": {}, **count})
    return safe


def _place(line: object, source: str, visible: str) -> list[str]:
    lines = source.splitlines()
    if not isinstance(line, int) or not 0 < line <= len(lines):
        return []
    text = lines[line - 1]
    return [f"Line {line}:  {text.strip()[:200]}" if text in visible.splitlines() else "In a hidden test."]


def _text(value: object) -> str:
    return str(value or "")[:_MAX_TEXT].encode(errors="replace").decode()
