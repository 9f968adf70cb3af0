"""A picture to draw on, shown through matplotlib for stills, or as SVG, which is quick enough to follow a slider.

Lengths are pixels, and y runs down.
"""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

PAPER = "#f7f6f2"  # A drawing brings its own, so it reads the same in a light and a dark theme.
_MARGIN = 14
Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
WHITE, SHADE, RULE = "#ffffff", "#e7e9ed", "#c3c9d2"
INK, MUTED, WALL = "#1c2530", "#56616f", "#3a4658"
# Blue, yellow and vermilion stay apart for colour-blind readers. Even so, each use comes with a shape or a word.
BLUE, PALE_BLUE, YELLOW, RED, PALE_RED = "#0b62ad", "#d5e8f8", "#ffdf80", "#bd3a0a", "#fde0d2"
_MANY = 10
_DPI = 72  # One point is then one pixel.


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    edge: str
    weight: float
    radius: float


class Polyline(NamedTuple):
    points: list[Point]
    colour: str
    weight: float
    dashed: bool
    fill: str


class Label(NamedTuple):
    x: float
    y: float
    text: str
    size: float
    colour: str
    bold: bool
    anchor: Anchor


def _printable(text: str) -> str:
    """Neither fonts nor XML take control characters."""
    return "".join(c if c.isprintable() else " " for c in text)


def text_width(text: str, size: float) -> float:
    """A generous guess, since the reader's fonts are unknown."""
    return size * sum(0.38 if c in " .,:;'/()[]fijlrt" else 1.0 if c in "mwMW" else 0.7 for c in text)


class Picture:
    """Grows to fit what is drawn on it, with text above shapes. Jupyter shows it as an image."""

    def __init__(self, alt: str) -> None:
        self.alt = alt
        self.shapes: list[Box | Polyline] = []
        self.texts: list[Label] = []
        self.left = self.top = self.right = self.bottom = 0.0

    def cover(self, left: float, top: float, right: float, bottom: float) -> None:
        """Make room for this rectangle."""
        self.left, self.top = min(self.left, left), min(self.top, top)
        self.right, self.bottom = max(self.right, right), max(self.bottom, bottom)

    def frame(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the paper."""
        width, height = self.right - self.left, self.bottom - self.top
        return int(self.left) - _MARGIN, int(self.top) - _MARGIN, int(width) + 2 * _MARGIN, int(height) + 2 * _MARGIN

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
        self.shapes.append(Polyline(points, colour, weight, dashed, fill))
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
        words = _printable(str(text))
        self.texts.append(Label(x, y, words, size, colour, bold, anchor))
        width = text_width(words, size) * (1.08 if bold else 1)
        left = x - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        self.cover(left, y - size * 0.6, left + width, y + size * 0.6)

    def titled(self, title: str) -> Picture:
        if title:
            self.text(self.left, self.top - 20, title, 14, bold=True, anchor="start")
            self.alt = f"{title.rstrip('.')}. {self.alt}"
        return self

    def figure(self) -> Figure:
        return _to_figure(self)

    def __repr__(self) -> str:
        return self.alt

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        width = self.frame()[2]
        try:
            png = _to_png(self)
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


def _to_figure(picture: Picture) -> Figure:
    """A figure that pyplot never hears of, so it is freed like any other object."""
    from matplotlib.collections import PatchCollection
    from matplotlib.figure import Figure

    left, top, width, height = picture.frame()
    figure = Figure(figsize=(width / _DPI, height / _DPI), dpi=_DPI, facecolor=PAPER)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(top + height, top))
    axes.set_axis_off()
    patches = [_patch(shape) for shape in picture.shapes]
    axes.add_collection(PatchCollection(patches, match_original=True, capstyle="round", joinstyle="round"), False)
    for text in picture.texts:
        axes.text(
            text.x,
            _baseline(text),
            text.text,
            size=text.size,
            color=text.colour,
            family="DejaVu Sans",
            weight="bold" if text.bold else "normal",
            ha={"start": "left", "middle": "center", "end": "right"}[text.anchor],
            parse_math=False,
        )
    return figure


def _to_png(picture: Picture) -> str:
    """Base64, at twice the size for sharp screens."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure, file = _to_figure(picture), io.BytesIO()
    figure.set_dpi(2 * _DPI)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # An answer may hold characters that the font lacks.
        FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return base64.b64encode(file.getvalue()).decode()


def to_svg(picture: Picture) -> str:
    left, top, width, height = picture.frame()
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(_printable(picture.alt))}"'
        f' viewBox="{left} {top} {width} {height}" width="{width}"'
        ' font-family="DejaVu Sans, Verdana, sans-serif" stroke-linecap="round" stroke-linejoin="round"'
        f' style="display:block;max-width:100%;background:{PAPER};border-radius:8px">'
        f"{''.join(map(_paths, _runs(picture.shapes)))}{''.join(map(_element, picture.texts))}</svg>"
    )


def _baseline(text: Label) -> float:
    return text.y + 0.36 * text.size


def _patch(shape: Box | Polyline) -> Patch:
    from matplotlib.patches import FancyBboxPatch, Polygon

    if isinstance(shape, Polyline):
        style = "--" if shape.dashed else "-"
        return Polygon(shape.points, closed=False, fc=shape.fill, ec=shape.colour, lw=shape.weight, ls=style)
    if shape.radius and shape.width == shape.height == 2 * shape.radius:
        from matplotlib.patches import Circle

        centre = (shape.x + shape.radius, shape.y + shape.radius)
        return Circle(centre, shape.radius, fc=shape.fill, ec=shape.edge, lw=shape.weight)
    corners = f"round,pad=0,rounding_size={shape.radius}" if shape.radius else "square,pad=0"
    return FancyBboxPatch(
        (shape.x, shape.y), shape.width, shape.height, corners, fc=shape.fill, ec=shape.edge, lw=shape.weight
    )


def _runs(shapes: list[Box | Polyline]) -> Iterator[list[Box | Polyline]]:
    """Neighbours that look alike and may be one element, since a browser is slow over hundreds."""

    def look(s: Box | Polyline) -> object:
        if isinstance(s, Polyline):
            return (s.colour, s.weight) if s.fill == "none" and not s.dashed else id(s)
        return (s.fill, s.edge, s.weight) if not s.radius or s.width == s.height == 2 * s.radius else id(s)

    return (list(run) for _, run in groupby(shapes, look))


def _paths(run: list[Box | Polyline]) -> str:
    s = run[0]
    if len(run) < _MANY:
        return "".join(map(_element, run))
    stroke = s.colour if isinstance(s, Polyline) else s.edge
    return f'<path d="{"".join(map(_outline, run))}" fill="{s.fill}" stroke="{stroke}" stroke-width="{s.weight:g}"/>'


def _outline(s: Box | Polyline) -> str:
    if isinstance(s, Polyline):
        return "M" + " ".join(f"{x:g},{y:g}" for x, y in s.points)
    if r := s.radius:
        return f"M{s.x:g},{s.y + r:g}a{r:g},{r:g} 0 1 1 {2 * r:g},0a{r:g},{r:g} 0 1 1 {-2 * r:g},0"
    return f"M{s.x:g},{s.y:g}h{s.width:g}v{s.height:g}h{-s.width:g}z"


def _element(s: Box | Polyline | Label) -> str:
    if isinstance(s, Box):
        return (
            f'<rect x="{s.x:g}" y="{s.y:g}" width="{s.width:g}" height="{s.height:g}" rx="{s.radius:g}"'
            f' fill="{s.fill}" stroke="{s.edge}" stroke-width="{s.weight:g}"/>'
        )
    if isinstance(s, Polyline):
        points = " ".join(f"{x:g},{y:g}" for x, y in s.points)
        dashes = f' stroke-dasharray="{2 * s.weight + 1:g}"' if s.dashed else ""
        return f'<polyline points="{points}" fill="{s.fill}" stroke="{s.colour}" stroke-width="{s.weight:g}"{dashes}/>'
    return (
        f'<text x="{s.x:g}" y="{_baseline(s):g}" font-size="{s.size:g}" fill="{s.colour}" text-anchor="{s.anchor}"'
        f' font-weight="{"bold" if s.bold else "normal"}">{escape(s.text)}</text>'
    )
