"""Answer a request for what an answer draws with matplotlib, as plain data and if asked as a picture."""

import base64
import importlib
import io
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot
import numpy
from matplotlib import category, collections, container, dates, ticker
from matplotlib.figure import Figure

from labkit.runner import faults
from labkit.runner.calls import call, value_of
from labkit.runner.console import Console
from labkit.runner.messages import Request, RequestKind
from labkit.runner.perform import fresh_figures
from labkit.runner.programs import Program
from labkit.runner.values import encode

_PICTURE_WIDTH = 640
_ON_TICK, _BESIDE_TICK = 1e-9, 0.5  # Bars that stand side by side share the tick between them.
_NO_LINE = ("None", "none", "", " ")

Reader = Callable[[float], Any]


def answer(name: str, arguments: tuple[Request, bool], namespace: dict[str, Any], console: Console) -> dict[str, Any]:
    """The value has the parts of each plot that the inner request drew, or else their picture."""
    inner, as_picture = arguments
    reply: dict[str, Any] = {}
    with drawing() as figures:
        if inner.kind == RequestKind.CALL:
            value, reply = call(name, inner.arguments, namespace, console, {})
        elif inner.kind == RequestKind.RUN:
            value = None
            _run(Program(name), inner, console)
        else:
            value = value_of(name, namespace)
        drawn = drawn_figures(value, figures)
        reply["value"] = picture(drawn[0]) if as_picture and drawn else encode(read(drawn))
    reply.pop("shares", None)
    return reply


@contextmanager
def drawing() -> Iterator[list[Figure]]:
    """Gives the figures that are made in the block, even those that are closed again. None of them is shown."""
    pyplot: Any = matplotlib.pyplot
    figures: list[Figure] = []
    make, show = Figure.__init__, pyplot.show

    def noted(figure: Figure, *arguments: Any, **named: Any) -> None:
        make(figure, *arguments, **named)
        figures.append(figure)

    def close(*_: object, **__: object) -> None:
        pyplot.close("all")

    Figure.__init__, pyplot.show = noted, close  # type: ignore[method-assign,assignment]
    try:
        with fresh_figures(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield figures
    finally:
        Figure.__init__, pyplot.show = make, show  # type: ignore[method-assign]


def drawn_figures(value: Any, made: list[Figure]) -> list[Figure]:
    """Those of the new figures that show something, or else the figure that the value belongs to."""
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    if isinstance(value, numpy.ndarray) and value.size:
        value = value.flat[0]
    own: Any = getattr(value, "figure", None)
    return [f for f in made or [own] if isinstance(f, Figure) and _used_axes(f)]


def read(figures: list[Figure]) -> list[dict[str, Any]]:
    """The parts of each pair of axes."""
    return [_parts(axes, alone=len(_used_axes(figure)) == 1) for figure in figures for axes in _used_axes(figure)]


def picture(figure: Figure) -> str:
    """A PNG in base64."""
    file = io.BytesIO()
    dpi = _PICTURE_WIDTH / max(figure.get_size_inches())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight", facecolor="white", metadata={"Software": None})
    return base64.b64encode(file.getvalue()).decode()


def _run(program: Program, request: Request, console: Console) -> None:
    (given,) = pickle.loads(request.arguments)
    console.reset(given.typed)
    with program.in_own_folder():
        try:
            program.run(given)
        except Exception as error:  # Only here is it known whose lines to name.
            raise faults.Unusable(faults.describe(error, program.name, program.globals)) from None


def _used_axes(figure: Figure) -> list[Any]:
    return [axes for axes in figure.axes if axes.has_data() and axes.get_label() != "<colorbar>"]


def _parts(axes: Any, alone: bool) -> dict[str, Any]:
    x, y = _reader(axes.xaxis, _ON_TICK), _reader(axes.yaxis, _ON_TICK)
    lines, points = [], []
    for line in axes.lines:
        through = [(x(a), y(b)) for a, b in line.get_xydata().tolist()]
        if line.get_linestyle() in _NO_LINE:
            points += through
        elif through:
            lines.append(through)
    for dots in axes.collections:
        if isinstance(dots, collections.PathCollection):
            places: Any = dots.get_offsets()  # A point with a missing value is masked, and not drawn.
            points += [(x(a), y(b)) for a, b in places.tolist() if a is not None and b is not None]
    titles = [axes.get_title(side) for side in ("center", "left", "right")]
    legend = axes.get_legend() or next(iter(axes.figure.legends), None)
    return {
        "lines": lines,
        "bars": _bars(axes),
        "points": points,
        "title": next(filter(None, titles), axes.figure.get_suptitle() if alone else ""),
        "xlabel": axes.get_xlabel(),
        "ylabel": axes.get_ylabel(),
        "legend": [text.get_text() for text in legend.get_texts()] if legend else [],
    }


def _bars(axes: Any) -> list[tuple[Any, float]]:
    """Each bar's label and length, in their order along the axis."""
    x, y = _reader(axes.xaxis, _BESIDE_TICK), _reader(axes.yaxis, _BESIDE_TICK)
    found = []
    for bars in axes.containers:
        if isinstance(bars, container.BarContainer):
            for bar in bars:
                across, up = bar.get_center()
                lying = bars.orientation == "horizontal"
                found.append((up, y, bar.get_width()) if lying else (across, x, bar.get_height()))
    return [(label(float(place)), float(length)) for place, label, length in sorted(found, key=lambda bar: bar[0])]


def _reader(axis: Any, reach: float) -> Reader:
    """What a place on the axis stands for: a date, a named tick within reach, or just the number."""
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if frequency := getattr(formatter, "freq", None):  # pandas counts periods.
        period = importlib.import_module("pandas").Period
        return lambda place: period(ordinal=round(place), freq=frequency).to_timestamp() if place == place else place
    if isinstance(locator, dates.DateLocator):
        return lambda place: dates.num2date(place).replace(tzinfo=None) if place == place else place  # type: ignore[no-untyped-call]
    if not isinstance(locator, (ticker.FixedLocator, category.StrCategoryLocator)):
        return float
    ticks = [float(tick) for tick in axis.get_majorticklocs()]
    texts = dict(zip(ticks, formatter.format_ticks(ticks)))
    if isinstance(formatter, (ticker.ScalarFormatter, ticker.LogFormatter)) or not any(texts.values()):
        return float
    if all(text == f"{tick:g}" for tick, text in texts.items()):
        return float

    def label(place: float) -> Any:
        nearest = min(ticks, key=lambda tick: abs(tick - place))
        return {"text": texts[nearest], "at": nearest} if abs(nearest - place) < reach and texts[nearest] else place

    return label
