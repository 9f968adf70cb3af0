"""Two ways to show a picture: a matplotlib figure for stills, and SVG, which is quick enough to follow a slider."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

from labkit.pictures.shapes import PAPER, Box, Drawing, Line, Text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

_MANY = 10
_DPI = 72  # One point is then one pixel.


def to_figure(picture: Drawing) -> Figure:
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


def to_png(picture: Drawing) -> str:
    """Base64, at twice the size for sharp screens."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure, file = to_figure(picture), io.BytesIO()
    figure.set_dpi(2 * _DPI)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # An answer may hold characters that the font lacks.
        FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return base64.b64encode(file.getvalue()).decode()


def to_svg(picture: Drawing) -> str:
    left, top, width, height = picture.frame()
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(printable(picture.alt))}"'
        f' viewBox="{left} {top} {width} {height}" width="{width}"'
        ' font-family="DejaVu Sans, Verdana, sans-serif" stroke-linecap="round" stroke-linejoin="round"'
        f' style="display:block;max-width:100%;background:{PAPER};border-radius:8px">'
        f"{''.join(map(_paths, _runs(picture.shapes)))}{''.join(map(_element, picture.texts))}</svg>"
    )


def _baseline(text: Text) -> float:
    return text.y + 0.36 * text.size


def _patch(shape: Box | Line) -> Patch:
    from matplotlib.patches import FancyBboxPatch, Polygon

    if isinstance(shape, Line):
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


def _runs(shapes: list[Box | Line]) -> Iterator[list[Box | Line]]:
    """Neighbours that look alike and may be one element, since a browser is slow over hundreds."""

    def look(s: Box | Line) -> object:
        if isinstance(s, Line):
            return (s.colour, s.weight) if s.fill == "none" and not s.dashed else id(s)
        return (s.fill, s.edge, s.weight) if not s.radius or s.width == s.height == 2 * s.radius else id(s)

    return (list(run) for _, run in groupby(shapes, look))


def _paths(run: list[Box | Line]) -> str:
    s = run[0]
    if len(run) < _MANY:
        return "".join(map(_element, run))
    stroke = s.colour if isinstance(s, Line) else s.edge
    return f'<path d="{"".join(map(_outline, run))}" fill="{s.fill}" stroke="{stroke}" stroke-width="{s.weight:g}"/>'


def _outline(s: Box | Line) -> str:
    if isinstance(s, Line):
        return "M" + " ".join(f"{x:g},{y:g}" for x, y in s.points)
    if r := s.radius:
        return f"M{s.x:g},{s.y + r:g}a{r:g},{r:g} 0 1 1 {2 * r:g},0a{r:g},{r:g} 0 1 1 {-2 * r:g},0"
    return f"M{s.x:g},{s.y:g}h{s.width:g}v{s.height:g}h{-s.width:g}z"


def _element(s: Box | Line | Text) -> str:
    if isinstance(s, Box):
        return (
            f'<rect x="{s.x:g}" y="{s.y:g}" width="{s.width:g}" height="{s.height:g}" rx="{s.radius:g}"'
            f' fill="{s.fill}" stroke="{s.edge}" stroke-width="{s.weight:g}"/>'
        )
    if isinstance(s, Line):
        points = " ".join(f"{x:g},{y:g}" for x, y in s.points)
        dashes = f' stroke-dasharray="{2 * s.weight + 1:g}"' if s.dashed else ""
        return f'<polyline points="{points}" fill="{s.fill}" stroke="{s.colour}" stroke-width="{s.weight:g}"{dashes}/>'
    return (
        f'<text x="{s.x:g}" y="{_baseline(s):g}" font-size="{s.size:g}" fill="{s.colour}" text-anchor="{s.anchor}"'
        f' font-weight="{"bold" if s.bold else "normal"}">{escape(s.text)}</text>'
    )
