"""The files behind a doubt, and texts set side by side."""

import difflib
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from gridlab.desk.desk import digest
from gridlab.disk import list_files, to_text
from gridlab.errors import Ungradable
from gridlab.lab.model import Lab
from gridlab.render.code import listing
from gridlab.render.outputs import framed
from gridlab.repair.notebook_file import MAX_BYTES, read_notebook
from gridlab.store.submissions import EXCHANGE_FILES

# What a browser may show by itself, known by its first bytes and never by its name. Anything else is a download.
_SHOWN = {b"%PDF-": "application/pdf", b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_MOST_FILES = 50
_MOST_TEXT = 20_000
_MOST_HTML = 3_000_000
_MOST_COMPARED = 1500


@dataclass(frozen=True)
class ShownFile:
    name: str
    path: Path

    @property
    def id(self) -> str:
        return digest(str(self.path))

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @property
    def media_type(self) -> str:
        start = self.start(8)
        return next((kind for sign, kind in _SHOWN.items() if start.startswith(sign)), "")

    def start(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    def as_page(self) -> Markup:
        """A web page, such as a notebook that was exported, in a safe frame. Empty for any other file."""
        if not self.start(200).lstrip(b"\xef\xbb\xbf \r\n\t").lower().startswith((b"<!doctype html", b"<html")):
            return Markup()
        return Markup(framed(to_text(self.start(_MOST_HTML))))

    def as_text(self, lab: Lab) -> str:
        """Of a notebook, the cells that are not as the lab supplied them. Empty for a file that is not text."""
        if self.name.lower().endswith(".ipynb"):
            try:
                cells = read_notebook(self.name, self.start(MAX_BYTES + 1)).cells
            except Ungradable:
                pass
            else:
                supplied = {cell.source for notebook in lab.notebooks for cell in notebook.cells}
                own = [cell.source for cell in cells if cell.source.strip() and cell.source not in supplied]
                return "\n\n".join(own) or "# Every cell is as the lab supplied it."
        text = to_text(self.start(_MOST_TEXT))
        return "" if "\0" in text else text


def files_under(folder: Path, ignore: list[str]) -> list[ShownFile]:
    """Notebooks and documents first. Links are left out: one could point at anything."""
    found = list_files(folder, [*ignore, *EXCHANGE_FILES, "labkit", "__MACOSX", ".*"])
    files = [ShownFile(name, path) for name, path in found if path.is_file() and not path.is_symlink()]
    return sorted(files, key=lambda file: not file.name.lower().endswith((".ipynb", ".pdf")))[:_MOST_FILES]


def compared(texts: Sequence[str], alike: bool = False) -> list[Markup]:
    """Each text as a listing. The lines in which it differs from another are marked, or else those that are `alike`."""
    lines = [[_shape(line) if alike else line.rstrip() for line in text.split("\n")[:_MOST_COMPARED]] for text in texts]
    listings = []
    for place, text in enumerate(texts):
        other = lines[1 if place == 0 and len(lines) > 1 else 0]
        blocks = difflib.SequenceMatcher(None, lines[place], other).get_matching_blocks()
        same = {number for block in blocks for number in range(block.a, block.a + block.size)}
        marked = {n for n, line in enumerate(lines[place]) if line and (n in same) == alike}
        listings.append(listing(text, marked))
    return listings


def _shape(line: str) -> str:
    """A line of code without its names, comment and spacing."""
    code = re.sub(r"[^\W\d]\w*", lambda word: word[0] if keyword.iskeyword(word[0]) else "_", line.partition("#")[0])
    return "".join(code.split())
