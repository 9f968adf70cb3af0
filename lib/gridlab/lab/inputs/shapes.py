"""Shapes: each stands for a kind of value, knows which values are of it, and makes new ones."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from gridlab.lab.inputs.file import written

_SIZES = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8, 11)
_TRIES = 12


class Dice(random.Random):
    """Within one input it tends to repeat values and sizes, since that is where boundaries lie."""

    def begin(self, used: Sequence[Any] = ()) -> None:
        self.used = list(used)
        self.spread = self.choice((3, 3, 9, 9, 20, 100, float("inf"), float("inf")))
        self.negatives = self.choice((0, 0, 0, 0.3, 0.5, 1))
        self.repeats = self.choice((0, 0.2, 0.2, 0.5))
        self._sizes: list[int] = []

    def chance(self, share: float) -> bool:
        return self.random() < share

    def size(self, least: int = 0, most: int = 11) -> int:
        size = self.choice(self._sizes if self._sizes and self.chance(0.6) else _SIZES)
        size = size if least <= size <= most else self.randint(least, max(least, min(most, 5)))
        self._sizes.append(size)
        return size

    def again(self, shape: "Shape", share: float) -> list[Any]:
        """Now and then, one value of this shape that the input already has."""
        if self.used and self.chance(share):
            return [value for value in self.choices(self.used, k=4) if shape.fits(value)][:1]
        return []


class Assumption(NamedTuple):
    subject: str
    holds: str


class Shape:
    def fits(self, value: Any) -> bool:
        raise NotImplementedError

    def draw(self, dice: Dice) -> Any:
        """A new value, which is likely to fit."""
        raise NotImplementedError

    def vary(self, value: Any, dice: Dice) -> Any:
        """A value that is a little different. This one stays as it is."""
        return self.draw(dice)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        return iter(())

    def fitting(self, dice: Dice) -> Any:
        for _ in range(_TRIES):
            if self.fits(value := self.draw(dice)):
                break
        dice.used.append(value)
        return value


@dataclass
class Choice(Shape):
    values: list[Any]

    def __post_init__(self) -> None:
        self._texts = {written(value): value for value in self.values}
        self.values = list(self._texts.values())

    def fits(self, value: Any) -> bool:
        return written(value) in self._texts

    def draw(self, dice: Dice) -> Any:
        return dice.choice(dice.again(self, dice.repeats) or self.values)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if any(text not in ("True", "False", "None", "''") for text in self._texts):
            listed = ", ".join(text[:30] for text in list(self._texts)[:8]) + ", …" * (len(self.values) > 8)
            yield Assumption(subject, f"one of {listed}" if len(self.values) > 1 else listed)


@dataclass
class Either(Shape):
    shapes: list[Shape]

    def fits(self, value: Any) -> bool:
        return any(shape.fits(value) for shape in self.shapes)

    def draw(self, dice: Dice) -> Any:
        return dice.choice(self.shapes).fitting(dice)

    def vary(self, value: Any, dice: Dice) -> Any:
        own = next((shape for shape in self.shapes if shape.fits(value)), None)
        return own.vary(value, dice) if own and dice.chance(0.8) else self.draw(dice)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        for shape in self.shapes:
            if not (isinstance(shape, Choice) and len(self.shapes) > 1):
                yield from shape.assumptions(subject)


@dataclass
class Coded(Shape):
    """Values that are made from those of another shape, as a table is from its rows. `opened` may raise."""

    inner: Shape
    opened: Callable[[Any], Any]
    closed: Callable[[Any], Any]
    holds: str = ""

    def fits(self, value: Any) -> bool:
        try:
            return self.inner.fits(self.opened(value))
        except (ValueError, TypeError, LookupError, AttributeError):
            return False

    def draw(self, dice: Dice) -> Any:
        return self.closed(self.inner.fitting(dice))

    def vary(self, value: Any, dice: Dice) -> Any:
        return self.closed(self.inner.vary(self.opened(value), dice)) if self.fits(value) else self.draw(dice)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self.holds:
            yield Assumption(subject, self.holds)
        yield from self.inner.assumptions(subject)


class Trait(NamedTuple):
    """Something that a value must satisfy. `mend` makes one that does from one that does not."""

    holds: str
    test: Callable[[Any], Any]
    mend: Callable[[Any], Any] | None = None
    is_order: bool = False

    def is_met_by(self, value: Any) -> bool:
        try:
            return bool(self.test(value))
        except (TypeError, LookupError, ValueError):
            return False


def order_traits(key: Callable[[Any], Any], by: str = "") -> list[Trait]:
    """Of a list, by what `key` gives for each item."""
    return [
        Trait(
            f"no repeats{by and ' in '}{by}",
            lambda xs: len({written(key(x)) for x in xs}) == len(xs),
            lambda xs: list({written(key(x)): x for x in xs}.values()),
        ),
        Trait(
            f"sorted{by and ' by '}{by}",
            lambda xs: all(key(a) <= key(b) for a, b in pairwise(xs)),
            lambda xs: sorted(xs, key=key),
            is_order=True,
        ),
        Trait(
            f"sorted from the largest{by and ' by '}{by}",
            lambda xs: all(key(a) >= key(b) for a, b in pairwise(xs)),
            lambda xs: sorted(xs, key=key, reverse=True),
            is_order=True,
        ),
    ]


def mended(value: Any, traits: Sequence[Trait]) -> Any:
    for trait in traits:
        if trait.mend and not trait.is_met_by(value):
            value = trait.mend(value)
    return value


@dataclass
class Items(Shape):
    """A list of any length from `least` to `most`. `tidy` are traits that some should have, though none must."""

    item: Shape
    least: int = 0
    most: int | None = None
    traits: list[Trait] = field(default_factory=list)
    tidy: list[Trait] = field(default_factory=list)
    called: str = "items"
    usual: int = 11  # The longest that is made.

    def fits(self, value: Any) -> bool:
        if type(value) is not list or len(value) < self.least or (self.most is not None and len(value) > self.most):
            return False
        return all(map(self.item.fits, value)) and all(trait.is_met_by(value) for trait in self.traits)

    def draw(self, dice: Dice) -> Any:
        size = dice.size(self.least, self.most or self.usual)
        items: list[Any] = []
        for _ in range(2 * size):
            if len(items) < size:
                items = mended([*items, self.item.fitting(dice)], self.traits)
        dice.used += [len(items), len(items) - 1]
        return mended(items, [trait for trait in self.tidy if dice.chance(0.15)])

    def vary(self, value: Any, dice: Dice) -> Any:
        return mended(edited(list(value), self.item, dice), self.traits) if self.fits(value) else self.draw(dice)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self.least == self.most:
            yield Assumption(subject, f"of length {self.least}")
        elif self.least:
            yield Assumption(subject, "not empty")
        yield from (Assumption(subject, trait.holds) for trait in self.traits)
        yield from self.item.assumptions(f"the {self.called} of {subject}")


def edited(items: list[Any], item: Shape, dice: Dice) -> list[Any]:
    """The list after one edit."""
    if not items:
        return [item.fitting(dice)]
    here, there = dice.randrange(len(items)), dice.randrange(len(items) + 1)
    match dice.choice("vvvvvnnddrrccssmxhb"):
        case "v":
            items[here] = item.vary(items[here], dice)
        case "n":
            items.insert(there, item.fitting(dice))
        case "d":
            del items[here]
        case "r":
            items.insert(there, items[here])
        case "c":
            items[here] = items[there - 1]
        case "s":
            items[here], items[there - 1] = items[there - 1], items[here]
        case "m":  # A mirror image, with or without a middle.
            items = items[: here + 1] + items[: here + dice.randint(0, 1)][::-1]
        case "x":
            dice.shuffle(items)
        case "h":
            items = items[here:] if dice.chance(0.5) else items[: here + 1]
        case _:
            items.reverse()
    return items


@dataclass
class Record(Shape):
    """A tuple in which each place has its own meaning, such as a call's arguments."""

    fields: list[Shape]
    names: list[str]
    traits: list[Trait] = field(default_factory=list)

    def fits(self, value: Any) -> bool:
        if type(value) is not tuple or len(value) != len(self.fields):
            return False
        return all(s.fits(x) for s, x in zip(self.fields, value)) and all(t.is_met_by(value) for t in self.traits)

    def draw(self, dice: Dice) -> Any:
        # Containers come first, so that an index or a value to look for can be taken from them.
        order = sorted(range(len(self.fields)), key=lambda place: isinstance(self.fields[place], (Choice, Scalar)))
        drawn = {place: self.fields[place].fitting(dice) for place in order}
        return mended(tuple(drawn[place] for place in range(len(order))), self.traits)

    def vary(self, value: Any, dice: Dice) -> Any:
        if not self.fields or type(value) is not tuple or len(value) != len(self.fields):
            return self.draw(dice)
        parts, place = list(value), dice.randrange(len(value))
        shape, other = self.fields[place], dice.choice(value)
        if other is not value[place] and shape.fits(other) and dice.chance(0.5):
            parts[place] = other if dice.chance(0.3) else shape.vary(other, dice)
        else:
            parts[place] = shape.vary(parts[place], dice)
        return mended(tuple(parts), self.traits)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        for name, shape in zip(self.names, self.fields):
            yield from shape.assumptions(f"{name} of {subject}" if subject and name else name or subject)
        yield from (Assumption(subject, trait.holds) for trait in self.traits)


class Scalar(Shape):
    """A single number or text."""


@dataclass
class GridShape(Shape):
    """Rows of one length."""

    cell: Shape
    height: int = 0  # 0 if it is free.
    width: int = 0
    is_square: bool = False
    may_be_empty: bool = False
    traits: list[Trait] = field(default_factory=list)
    filler: Shape | None = None  # For most of the cells, where some symbols stand only once.
    once: list[Any] = field(default_factory=list)

    def fits(self, value: Any) -> bool:
        if type(value) is not list or any(type(row) is not list or len(row) != len(value[0]) for row in value):
            return False
        if not value or not value[0]:
            return self.may_be_empty and not value
        height, width, cells = len(value), len(value[0]), [x for row in value for x in row]
        is_sized = self.height in (0, height) and self.width in (0, width) and (height == width or not self.is_square)
        is_filled = all(map(self.cell.fits, cells)) and all(cells.count(symbol) == 1 for symbol in self.once)
        return is_sized and is_filled and all(trait.is_met_by(value) for trait in self.traits)

    def draw(self, dice: Dice) -> Any:
        height = self.height or dice.size(0 if self.may_be_empty and dice.chance(0.3) else 1, 5)
        width = self.width or (height if self.is_square else dice.size(1, 5))
        usual, share = (self.filler or self.cell).fitting(dice), dice.choice((0, 0, 0.5, 0.8))
        cells = [
            usual if dice.chance(share) else (self.filler or self.cell).fitting(dice) for _ in range(height * width)
        ]
        for symbol, place in zip(self.once, dice.sample(range(len(cells)), len(cells))):
            cells[place] = symbol
        dice.used += [0, height - 1, width - 1, height, width] * (1 + len(cells) // 4)
        return mended([cells[row * width : (row + 1) * width] for row in range(height)], self.traits)

    def vary(self, value: Any, dice: Dice) -> Any:
        if not value or not self.fits(value):
            return self.draw(dice)
        rows, filler = [list(row) for row in value], self.filler or self.cell
        (r, c), (r2, c2) = ((dice.randrange(len(rows)), dice.randrange(len(rows[0]))) for _ in range(2))
        match dice.choice("vvvvsstfmrdkl"):
            case "v":
                rows[r][c] = filler.vary(rows[r][c], dice)
            case "s":
                rows[r][c], rows[r2][c2] = rows[r2][c2], rows[r][c]
            case "t":
                rows = [list(column) for column in zip(*rows)]
            case "f":
                rows.reverse()
            case "m":
                rows = [row[::-1] for row in rows]
            case "r":
                rows[r], rows[r2] = rows[r2], rows[r]
            case "d":
                rows = [row[:c] + row[c + 1 :] for row in rows[:r] + rows[r + 1 :]]
            case "k":
                rows = [[rows[r][c] if n == m else x for m, x in enumerate(row)] for n, row in enumerate(rows)]
            case _:
                rows[r] = [rows[r][c]] * len(rows[r])
        return mended(rows, self.traits)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self.height:
            yield Assumption(subject, f"{self.height} by {self.width}")
        else:
            yield Assumption(subject, "square" if self.is_square else "rectangular")
            if not self.may_be_empty:
                yield Assumption(subject, "not empty")
        yield from (Assumption(subject, f"just one {symbol!r}") for symbol in self.once)
        yield from (Assumption(subject, trait.holds) for trait in self.traits)
        yield from self.cell.assumptions(f"the cells of {subject}")


@dataclass
class Nested(Shape):
    """Lists within lists, to any depth."""

    leaf: Shape
    least: int

    def fits(self, value: Any) -> bool:
        is_list = type(value) is list and len(value) >= self.least
        return is_list and all(self.fits(x) if type(x) is list else self.leaf.fits(x) for x in value)

    def draw(self, dice: Dice, depth: int = 0) -> Any:
        size = dice.randint(self.least, 3 if depth else 4)
        return [
            self.draw(dice, depth + 1) if dice.chance(0.45 - depth / 9) else self.leaf.fitting(dice)
            for _ in range(size)
        ]

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self.least:
            yield Assumption(subject, "no empty list")
        yield from self.leaf.assumptions(f"the items of {subject}")
