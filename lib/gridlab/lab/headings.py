"""The headings of a lab's text, and the points that they state."""

import re
from dataclasses import dataclass

from gridlab.lab.model import Cell

_FENCED = re.compile(r"^(```|~~~).*?^\1", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^(#{1,6}) +(.*?)[ #]*$", re.MULTILINE)
_POINTS = re.compile(r"(\d+(?:\.\d+)?)\s*(?:points?|pts?|marks?)\b", re.IGNORECASE)
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")


@dataclass(frozen=True)
class Heading:
    level: int
    text: str

    @property
    def points(self) -> float | None:
        found = _POINTS.search(self.text)
        return float(found[1]) if found else None

    @property
    def title(self) -> str:
        """The text without its points in brackets. That a task is optional stays."""

        def kept(aside: re.Match[str]) -> str:
            if not _POINTS.search(aside[0]):
                return aside[0]
            return " (optional)" if "optional" in aside[0].lower() else ""

        return _ASIDE.sub(kept, self.text)


def headings_in(cell: Cell) -> list[Heading]:
    if cell.kind != "markdown" or cell.is_answer:
        return []
    found = _HEADING.findall(_FENCED.sub("", cell.source))
    return [Heading(len(hashes), text.replace("**", "")) for hashes, text in found]
