"""What a figure shows, and how it differs from what it should show."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import chain, repeat
from typing import Any

from labkit.checks.compare import Tolerance, same, same_in_any_order
from labkit.runner.values import plain

_LABELS = {"title": "title", "xlabel": "label on the x axis", "ylabel": "label on the y axis"}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,15})(\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_LISTED = 8


@dataclass(repr=False)
class Plot:
    """What one pair of axes shows. In an expected plot, only the parts that are given are checked.

    `points` are (x, y) pairs, and each of the `lines` is such pairs. `bars` are (label, height) pairs. A dict or a
    Series does for pairs. A label that is `True` may be any text.
    """

    lines: Any = None
    bars: Any = None
    points: Any = None
    title: Any = None
    xlabel: Any = None
    ylabel: Any = None
    legend: Any = None

    def __post_init__(self) -> None:
        try:
            self.lines = None if self.lines is None else [_pairs(line) for line in self.lines]
            self.bars = None if self.bars is None else _pairs(self.bars)
            self.points = None if self.points is None else _pairs(self.points)
        except (TypeError, ValueError):
            raise ValueError("Give a Plot pairs: points=zip(xs, ys), lines=[zip(xs, ys)] or bars={'a': 3}.") from None
        self.legend = None if self.legend is None else [str(text) for text in self.legend]

    def __repr__(self) -> str:
        parts = [(part.name, getattr(self, part.name)) for part in fields(self)]
        return f"Plot({', '.join(f'{name}={_written(value)}' for name, value in parts if value)})"


def as_plots(drawn: Any, expected: Any = None) -> Plot | list[Plot] | None:
    """From a reply's value: the one plot, a list if there are several, or None."""
    wanted = chain(listed(expected) if isinstance(expected, (Plot, list)) else (), repeat(Plot()))
    try:
        plots = [_read(parts, plot) for parts, plot in zip(drawn, wanted)]
    except (TypeError, ValueError, KeyError, AttributeError):
        return None
    return plots[0] if len(plots) == 1 else plots or None


def listed(plots: Plot | list[Plot] | None) -> list[Plot]:
    return [plots] if isinstance(plots, Plot) else plots or []


def difference(drawn: list[Plot], expected: list[Plot], tolerance: Tolerance) -> str:
    """The first way in which the plots differ, in a sentence, or ''."""
    if len(drawn) != len(expected):
        return f"It drew {_counted(len(drawn), 'plot')}, and should draw {len(expected)}."
    for number, (plot, wanted) in enumerate(zip(drawn, expected), start=1):
        if found := _in_data(plot, wanted, tolerance) or _in_words(plot, wanted):
            return f"Plot {number}: {found}" if len(expected) > 1 else found
    return ""


def draw(plots: list[Plot]) -> str:
    """A picture of expected plots, or '' if they hold no data."""
    if not any(plot.lines or plot.bars or plot.points for plot in plots):
        return ""
    from matplotlib.dates import AutoDateLocator
    from matplotlib.figure import Figure

    from labkit.runner.figures import picture

    figure = Figure(figsize=(6.4, 4.8), layout="constrained")
    for axes, plot in zip(figure.subplots(1, len(plots), squeeze=False)[0], plots):
        for line in filter(None, plot.lines or ()):
            axes.plot(*zip(*line))
        if plot.points:
            axes.scatter(*zip(*plot.points))
        if plot.bars:
            axes.bar(range(len(plot.bars)), [height for _, height in plot.bars])
            ticks = range(0, len(plot.bars), 1 + len(plot.bars) // 16)
            texts = [_text(plot.bars[n][0]).strip("'") for n in ticks]
            axes.set_xticks(ticks, texts, rotation=90 if len("".join(texts)) > 50 else 0)
        if isinstance(axes.xaxis.get_major_locator(), AutoDateLocator):
            axes.tick_params("x", labelrotation=90)  # Side by side, dates run into each other.
        axes.set(**{part: text for part in _LABELS if isinstance(text := getattr(plot, part), str)})
    return picture(figure)


def _read(parts: dict[str, Any], wanted: Plot) -> Plot:
    """A named tick counts by its name, unless numbers are wanted there: naming month 1 'Jan' is no mistake."""
    pairs = [*chain(*wanted.lines or ()), *(wanted.bars or ()), *(wanted.points or ())]
    wants_numbers = [bool(pairs) and all(type(pair[axis]) in (int, float) for pair in pairs) for axis in (0, 1)]

    def place(value: Any, wants_number: bool) -> Any:
        if not isinstance(value, dict):
            return value
        return value["at"] if wants_number and not _NUMBER.fullmatch(value["text"]) else value["text"]

    def placed(pairs: Any) -> list[tuple[Any, ...]]:
        return [tuple(map(place, pair, wants_numbers)) for pair in pairs]

    data: dict[str, Any] = {part: placed(parts[part]) for part in ("bars", "points") if part in parts}
    if "lines" in parts:
        data["lines"] = [placed(line) for line in parts["lines"]]
    return Plot(**(parts | data))


def _pairs(pairs: Any) -> list[tuple[Any, Any]]:
    return [(_place(x), _place(y)) for x, y in (pairs.items() if hasattr(pairs, "items") else pairs)]


def _place(value: Any) -> Any:
    """One form for a place on an axis, where 2020 and '2020' look the same, and so do a date and its midnight."""
    if type(value) not in (int, float, str):
        value = plain(value)
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    if isinstance(value, str) and _DATE.fullmatch(value):
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(value)
    if type(value) is datetime.date:
        return datetime.datetime(value.year, value.month, value.day)
    return value


def _in_data(plot: Plot, wanted: Plot, tolerance: Tolerance) -> str:
    for part in ("lines", "bars", "points"):
        has, wants = getattr(plot, part) or [], getattr(wanted, part)
        if wants is not None and len(has) != len(wants):
            return f"The plot has {_counted(len(has), part[:-1])}, and should have {len(wants)}."
    if wanted.bars and (bars := _in_bars(plot.bars, wanted.bars, tolerance)):
        return bars
    if wanted.lines and not same_in_any_order(plot.lines, wanted.lines, tolerance, _same_line):
        stray = next((a for a in plot.lines if not any(_same_line(a, b, tolerance) for b in wanted.lines)), None)
        missing = next((b for b in wanted.lines if not any(_same_line(a, b, tolerance) for a in plot.lines)), None)
        return _in_line(stray, missing, tolerance) if stray and missing else "The same line is drawn twice."
    if wanted.points and not same_in_any_order(plot.points, wanted.points, tolerance):
        if same_in_any_order([(y, x) for x, y in plot.points], wanted.points, tolerance):
            return "The points have their x and y the wrong way round."
        missing = next((b for b in wanted.points[:50] if not any(same(a, b, tolerance) for a in plot.points)), None)
        return f"There should be a point at {_text(missing)}." if missing else "Some points are in the wrong place."
    return ""


def _in_bars(bars: list[Any], wanted: list[Any], tolerance: Tolerance) -> str:
    if same(bars, wanted, tolerance):
        return ""
    if same_in_any_order(bars, wanted, tolerance):
        return f"The bars are right, but should stand in the order {_texts([label for label, _ in wanted])}."
    number, bar, want = next((n, a, b) for n, (a, b) in enumerate(zip(bars, wanted), 1) if not same(a, b, tolerance))
    if not same(bar[0], want[0], tolerance):
        return f"Bar {number} stands at {_text(bar[0])}, and should stand at {_text(want[0])}."
    return f"The bar at {_text(bar[0])} reaches {_text(bar[1])}, and should reach {_text(want[1])}."


def _same_line(line: list[Any], wanted: list[Any], tolerance: Tolerance) -> bool:
    return not _in_line(line, wanted, tolerance)


def _in_line(line: list[Any], wanted: list[Any], tolerance: Tolerance) -> str:
    if len(line) != len(wanted):
        return f"A line goes through {_counted(len(line), 'point')}, and should go through {len(wanted)}."
    # pandas names only some of the places on a crowded axis, and the rest are known by their turn.
    is_named = any(same(x, want, tolerance) for (x, _), (want, _) in zip(line, wanted))
    for turn, ((x, y), want) in enumerate(zip(line, wanted)):
        if is_named and isinstance(want[0], str) and x == turn:
            x = want[0]
        if not same((x, y), want, tolerance):
            return f"A line goes through {_text((x, y))} where it should go through {_text(want)}."
    return ""


def _in_words(plot: Plot, wanted: Plot) -> str:
    for part, called in _LABELS.items():
        text, want = str(getattr(plot, part) or "").strip(), getattr(wanted, part)
        if want and not text:
            return f"The plot has no {called}." + ("" if want is True else f" It should be {want!r}.")
        if isinstance(want, str) and text != want.strip():
            return f"The {called} is {text[:80]!r}, and should be {want!r}."
    if wanted.legend is not None and sorted(plot.legend or ()) != sorted(wanted.legend):
        has = f"The legend names {_texts(plot.legend)}" if plot.legend else "The plot has no legend"
        return f"{has}. It should name {_texts(wanted.legend) or 'nothing'}."
    return ""


def _written(value: Any) -> str:
    """As repr, with each date as the text that a Plot takes for it."""
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(_written, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(_text(value) if isinstance(value, datetime.datetime) else value)


def _counted(number: int, thing: str) -> str:
    return f"{number or 'no'} {thing}{'' if number == 1 else 's'}"


def _texts(values: list[Any]) -> str:
    return ", ".join(map(_text, values[:_LISTED])) + (" and so on" if len(values) > _LISTED else "")


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({_texts(list(value))})"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return f"{value:.10g}" if isinstance(value, float) else repr(value)[:80]
