"""A picture to draw on, and the colours that all pictures share. Lengths are pixels, and y runs down."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any

from labkit.pictures.render import to_figure, to_png, to_svg
from labkit.pictures.shapes import Anchor, Box, Drawing, Line, Point, Text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WHITE, SHADE, RULE = "#ffffff", "#e7e9ed", "#c3c9d2"
INK, MUTED, WALL = "#1c2530", "#56616f", "#3a4658"
# Blue, yellow and vermilion stay apart for colour-blind readers. Even so, each use comes with a shape or a word.
BLUE, PALE_BLUE, YELLOW, RED, PALE_RED = "#0b62ad", "#d5e8f8", "#ffdf80", "#bd3a0a", "#fde0d2"


def text_width(text: str, size: float) -> float:
    """A generous guess, since the reader's fonts are unknown."""
    return size * sum(0.38 if c in " .,:;'/()[]fijlrt" else 1.0 if c in "mwMW" else 0.7 for c in text)


class Picture(Drawing):
    """Grows to fit what is drawn on it, with text above shapes. Jupyter shows it as an image."""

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
        words = printable(str(text))
        self.texts.append(Text(x, y, words, size, colour, bold, anchor))
        width = text_width(words, size) * (1.08 if bold else 1)
        left = x - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        self.cover(left, y - size * 0.6, left + width, y + size * 0.6)

    def titled(self, title: str) -> Picture:
        if title:
            self.text(self.left, self.top - 20, title, 14, bold=True, anchor="start")
            self.alt = f"{title.rstrip('.')}. {self.alt}"
        return self

    def figure(self) -> Figure:
        return to_figure(self)

    def __repr__(self) -> str:
        return self.alt

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        width = self.frame()[2]
        try:
            png = to_png(self)
        except ImportError:  # There is no matplotlib.
            svg = base64.b64encode(to_svg(self).encode()).decode()
            return {"text/plain": self.alt, "text/html": self._image("image/svg+xml", svg)}, {}
        # JupyterLab ignores the alt text of a bare PNG, so an HTML form goes with it.
        data = {"text/plain": self.alt, "image/png": png, "text/html": self._image("image/png", png)}
        return data, {"image/png": {"width": width, "alt": self.alt}}

    def _image(self, kind: str, encoded: str) -> str:
        return (
            f'<img src="data:{kind};base64,{encoded}" alt="{escape(self.alt)}" width="{self.frame()[2]}"'
            ' style="max-width:100%;height:auto;border-radius:8px">'
        )
