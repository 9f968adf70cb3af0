"""Read the cells out of a submitted notebook, however it was saved."""

import json
import re
from dataclasses import dataclass
from typing import Any

from gridlab.disk import encoding_of, to_text
from gridlab.errors import Ungradable
from gridlab.notes import (
    AnyRepair,
    Content,
    EmptyFile,
    NotANotebook,
    NotebookTooLarge,
    NotebookTooLong,
    OlderFormat,
    OtherEncoding,
)
from labkit.source import STANDALONE_ID, STANDALONE_MARK, checksum

MAX_BYTES = 50_000_000
_MAX_CELLS = 2000
_MAX_CODE = 500_000
_SIGNS: dict[str, Content] = {"%PDF": "pdf", "<": "html", "PK": "zip"}
_PICTURE = re.compile(r"data:image/[\w.+-]{1,20};base64,[A-Za-z0-9+/=]*+")


@dataclass(frozen=True)
class SubmittedCell:
    """`pristine` means that the cell still matches the checksum it was released with, perhaps in an older release."""

    kind: str
    source: str
    id: str = ""
    grade_id: str = ""
    pristine: bool = False
    skipped: bool = False
    attachments: Any = None


@dataclass(frozen=True)
class SubmittedNotebook:
    name: str
    cells: list[SubmittedCell]
    kernel: str
    repairs: list[AnyRepair]


def read_notebook(name: str, content: bytes) -> SubmittedNotebook:
    """Outputs are never read, so forged ones count for nothing."""
    if len(content) > MAX_BYTES:
        raise Ungradable(NotebookTooLarge(name, MAX_BYTES // 10**6))
    if not content.strip():
        raise Ungradable(EmptyFile(name))
    text = to_text(content)
    repairs: list[AnyRepair] = []
    if text.encode(errors="replace") != content:
        encoding = encoding_of(content).upper().replace("-SIG", " with a BOM").replace("CP125", "Windows-125")
        repairs.append(OtherEncoding(name, encoding))
    try:
        data = json.loads(text.strip("\0\x1a\ufeff"), strict=False)
        if "cells" in data:
            raw = data["cells"]
        else:
            raw = [cell for sheet in data["worksheets"] for cell in sheet["cells"]]
            repairs.append(OlderFormat(name))
        cells = [_cell(cell) for cell in raw[: _MAX_CELLS + 1] if isinstance(cell, dict)]
    except (ValueError, RecursionError, KeyError, TypeError) as error:
        raise Ungradable(_not_a_notebook(name, text, error)) from None
    cells = [cell for cell in cells if not _unpacks(cell)]
    code = sum(len(cell.source) for cell in cells if cell.kind == "code")
    # Colab writes a pasted picture into the text of its cell.
    prose = sum(len(_PICTURE.sub("", cell.source)) for cell in cells if cell.kind != "code")
    if len(raw) > _MAX_CELLS or max(code, prose) > _MAX_CODE:
        raise Ungradable(NotebookTooLong(name, _MAX_CELLS, _MAX_CODE))
    return SubmittedNotebook(name, cells, _text(_field(_field(data, "metadata"), "kernelspec").get("name")), repairs)


def _unpacks(cell: SubmittedCell) -> bool:
    """The grader has its own labkit and data, and never runs a standalone notebook's copy."""
    return cell.id == STANDALONE_ID or f"\n{STANDALONE_MARK}" in f"\n{cell.source}"


def _not_a_notebook(name: str, text: str, error: Exception) -> NotANotebook:
    start = text.lstrip()[:5]
    for sign, content in _SIGNS.items():
        if start.startswith(sign):
            return NotANotebook(name, content)
    if start.startswith("{") and isinstance(error, json.JSONDecodeError):
        return NotANotebook(name, "damaged", error.lineno)
    return NotANotebook(name, "other")


def _cell(cell: dict[str, Any]) -> SubmittedCell:
    source = _text(cell.get("source", cell.get("input")))
    kind = cell["cell_type"] if cell.get("cell_type") in ("code", "raw") else "markdown"
    metadata = _field(cell, "metadata")
    marks, tags = _field(metadata, "nbgrader"), metadata.get("tags")
    return SubmittedCell(
        kind,
        source,
        id=_text(cell.get("id") or metadata.get("id")),
        grade_id=_text(marks.get("grade_id")),
        pristine="checksum" in marks and marks["checksum"] == checksum(source, kind, marks),
        skipped=isinstance(tags, list) and "skip-execution" in tags,
        attachments=cell.get("attachments"),
    )


def _text(value: Any) -> str:
    """A string, or a list of lines, as text that can be saved again."""
    lines = [line for line in (value if isinstance(value, list) else [value]) if isinstance(line, str)]
    # Format 3 and some converters leave out the line ends.
    glue = "" if any("\n" in line for line in lines) else "\n"
    return glue.join(lines).replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def _field(data: Any, key: str) -> dict[str, Any]:
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, dict) else {}
