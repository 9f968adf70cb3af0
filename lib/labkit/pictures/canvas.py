"""A picture as a list of shapes, and the colours that all pictures share.

Pictures bring their own paper, so they read the same in a light and a dark theme. Lengths are pixels, and y runs down.
"""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER, WHITE, SHADE, RULE = "#f7f6f2", "#ffffff", "#e7e9ed", "#c3c9d2"
INK, MUTED, WALL = "#1c2530", "#56616f", "#3a4658"
# Blue, yellow and vermilion stay apart for colour-blind readers. Even so, each use comes with a shape or a word.
BLUE, PALE_BLUE, YELLOW, RED, PALE_RED = "#0b62ad", "#d5e8f8", "#ffdf80", "#bd3a0a", "#fde0d2"

_MARGIN = 14
Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    edge: str
    weight: float
    radius: float


class Line(NamedTuple):
    points: list[Point]
    colour: str
    weight: float
    dashed: bool
    fill: str


class Text(NamedTuple):
    x: float
    y: float
    text: str
    size: float
    colour: str
    bold: bool
    anchor: Anchor


def text_width(text: str, size: float) -> float:
    """A generous guess, since the reader's fonts are unknown."""
    return size * sum(0.38 if c in " .,:;'/()[]fijlrt" else 1.0 if c in "mwMW" else 0.7 for c in text)


class Picture:
    """Grows to fit what is drawn on it, with text above shapes. Jupyter shows it as a matplotlib figure."""

    def __init__(self, alt: str) -> None:
        self.alt = alt
        self.shapes: list[Box | Line] = []
        self.texts: list[Text] = []
        self.left = self.top = self.right = self.bottom = 0.0

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str = "none",
        edge: str = "none",
        weight: float = 1,
        radius: float = 0,
    ) -> None:
        self.shapes.append(Box(x, y, width, height, fill, edge, weight, radius))
        self.cover(x, y, x + width, y + height)

    def dot(self, x: float, y: float, radius: float, fill: str = BLUE, edge: str = "none", weight: float = 2) -> None:
        self.box(x - radius, y - radius, 2 * radius, 2 * radius, fill, edge, weight, radius)

    def line(
        self, points: Iterable[Point], colour: str = INK, weight: float = 1, dashed: bool = False, fill: str = "none"
    ) -> None:
        points = list(points)
        self.shapes.append(Line(points, colour, weight, dashed, fill))
        for x, y in points:
            self.cover(x, y, x, y)

    def cross(self, x: float, y: float, reach: float, colour: str, weight: float) -> None:
        for slope in (reach, -reach):
            self.line([(x - reach, y - slope), (x + reach, y + slope)], colour, weight)

    def text(
        self,
        x: float,
        y: float,
        text: object,
        size: float = 14,
        colour: str = INK,
        bold: bool = False,
        anchor: Anchor = "middle",
    ) -> None:
        words = "".join(c if c.isprintable() else " " for c in str(text))
        self.texts.append(Text(x, y, words, size, colour, bold, anchor))
        width = text_width(words, size) * (1.08 if bold else 1)
        left = x - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        self.cover(left, y - size * 0.6, left + width, y + size * 0.6)

    def cover(self, left: float, top: float, right: float, bottom: float) -> None:
        """Make room for this rectangle."""
        self.left, self.top = min(self.left, left), min(self.top, top)
        self.right, self.bottom = max(self.right, right), max(self.bottom, bottom)

    def titled(self, title: str) -> Picture:
        if title:
            self.text(self.left, self.top - 20, title, 14, bold=True, anchor="start")
            self.alt = f"{title.rstrip('.')}. {self.alt}"
        return self

    def frame(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the paper."""
        width, height = self.right - self.left, self.bottom - self.top
        return int(self.left) - _MARGIN, int(self.top) - _MARGIN, int(width) + 2 * _MARGIN, int(height) + 2 * _MARGIN

    def figure(self) -> Figure:
        from labkit.pictures.render import to_figure

        return to_figure(self)

    def __repr__(self) -> str:
        return self.alt

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        from labkit.pictures.render import to_png

        png, width = to_png(self), self.frame()[2]
        # JupyterLab ignores the alt text of a bare PNG, so an HTML form goes with it.
        html = (
            f'<img src="data:image/png;base64,{png}" alt="{escape(self.alt)}" width="{width}"'
            ' style="max-width:100%;height:auto;border-radius:8px">'
        )
        data = {"text/plain": self.alt, "image/png": png, "text/html": html}
        return data, {"image/png": {"width": width, "alt": self.alt}}
