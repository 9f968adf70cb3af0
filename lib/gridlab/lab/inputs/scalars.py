"""The shapes of numbers and of text."""

import math
import re
import string
from collections.abc import Iterator
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.shapes import Assumption, Choice, Dice, Scalar, Trait, edited, mended

_USUAL = 100
_PLENTY = 25  # So many values show their own range.
_ROUND = (0, 1, 1, 2, 4, 8, 9, 10, 11, 16, 25, 27, 49, 64, 99, 100, 101, 121, 1000, 1001)
_CLASSES = {
    "small letters": string.ascii_lowercase,
    "capitals": string.ascii_uppercase,
    "digits": string.digits,
    "spaces": " ",
}
_PUNCTUATION = ".,!?-'"
_TEXT_TRAITS = [
    Trait("not empty", bool),
    Trait("no space at either end", lambda text: text == text.strip(" "), lambda text: text.strip(" ")),
    Trait("single spaces", lambda text: "  " not in text, lambda text: re.sub(" +", " ", text)),
]
_WORD_TRAITS = [
    Trait("no punctuation within a word", lambda text: not re.search(r"[^\w\s]\S", text)),
    Trait("no word that starts with punctuation", lambda text: not re.search(r"(^|\s)[^\w\s]", text)),
]


class Number(Scalar):
    """Of the examples' types and signs, and of about their size."""

    def __init__(self, samples: list[Any], clues: Clues) -> None:
        self._kinds = [kind for kind in (int, float) if any(type(x) is kind for x in samples)]
        self._samples, largest = samples, max(map(abs, samples))
        self._digits = max([1, *(len(repr(x).partition(".")[2]) for x in samples if "e" not in repr(x))])
        self._digits = min(self._digits, 3)
        self._is_far_out = self._kinds == [float] and largest > 0 and not 0.01 <= largest <= 1e9
        self._top = _ceiling(samples, clues)
        self._marks = [x for x in clues.numbers if abs(x) <= self._top]
        self._low, self._high = -math.inf, math.inf
        if clues.assumes:
            self._high = max(self._top, 0) if min(samples) >= 0 or max(samples) >= 0 or len(samples) < 4 else 0
            self._low = -self._top if min(samples) < 0 else 0
        self._is_positive = clues.assumes and min(samples) > 0

    def between(self, low: float, high: float) -> "Number":
        self._low, self._high, self._top, self._is_positive = low, high, max(abs(low), abs(high)), False
        return self

    def fits(self, value: Any) -> bool:
        return type(value) in self._kinds and self._low <= value <= self._high and (value > 0 or not self._is_positive)

    def draw(self, dice: Dice) -> Any:
        if self._is_far_out:
            return float(f"{dice.choice(self._samples) * dice.uniform(0.1, 2):.3g}") * self._sign(dice)
        kind = dice.choice(self._kinds)
        if again := dice.again(self, max(dice.repeats, 0.15)):
            return self._near(again[0], kind, dice) if dice.chance(0.3) else again[0]
        if dice.chance(0.3):
            return self._near(self._landmark(dice), kind, dice)
        # Among years or prices, a 3 would look odd.
        top = min(self._top, max(dice.spread, min(map(abs, self._samples))))
        size = dice.uniform(max(self._low, 0), max(top, self._low))
        return self._as(kind, round(size, dice.randint(0, self._digits)) * self._sign(dice))

    def vary(self, value: Any, dice: Dice) -> Any:
        if self._is_far_out or not self.fits(value) or dice.chance(0.5):
            return self.fitting(dice)
        step = 1 if type(value) is int else 10 ** -dice.randint(0, self._digits)
        changed = dice.choice((value + step, value - step, value + step, value - step, -value, value * 2, value / 2))
        return self._as(type(value), changed) if abs(changed) <= self._top else self.fitting(dice)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self._high < math.inf:
            low = "positive, up" if self._is_positive else f"from {self._low:.10g}"
            yield Assumption(subject, f"{low} to {self._high:.10g}")

    def _landmark(self, dice: Dice) -> float:
        mark = dice.choice(dice.choice([self._marks or _ROUND, self._marks or _ROUND, _ROUND, self._samples]))
        if abs(mark) > self._top:
            return self._top
        if mark >= 2 and dice.chance(0.4):
            return float(mark * dice.randint(1, int(self._top // mark)))
        return float(mark * (self._sign(dice) if dice.chance(0.3) else 1))

    def _near(self, value: float, kind: type, dice: Dice) -> Any:
        return self._as(kind, value + dice.choice((0, 0, 0, 1, -1)) * (1 if kind is int else 10**-self._digits))

    def _sign(self, dice: Dice) -> int:
        return -1 if self._low < 0 and (self._high <= 0 or dice.chance(dice.negatives)) else 1

    def _as(self, kind: type, value: float) -> Any:
        return round(value) if kind is int else round(float(value), self._digits) + 0.0


def _ceiling(samples: list[Any], clues: Clues) -> float:
    """A mark that is compared with 90 may well end at 100, so the model's thresholds are passed only a little."""
    largest = max(map(abs, samples))
    are_whole = all(type(x) is int for x in samples)
    marks = clues.thresholds if clues.assumes else clues.numbers
    near = [
        abs(x) for x in marks if x == int(x) or not are_whole if max(5, largest / 20) <= abs(x) <= 20 * max(largest, 5)
    ]
    beyond = max([0, *(mark + max(1, mark // 10) * (mark != _USUAL or largest > _USUAL) for mark in near)])
    if not clues.assumes:
        return float(max(2 * largest, beyond + 1, _USUAL + 21 if are_whole else 10))
    if len(samples) >= _PLENTY:
        return float(largest)
    if near:
        return float(max(largest, beyond))
    if are_whole:
        return float(1 if largest == 1 and len(samples) >= 4 else max(largest, _USUAL))
    return float(1 if 0.01 <= largest < 1 else 2 * largest or 10)


class Text(Scalar):
    """Of the kinds of character that the examples have."""

    def __init__(self, samples: list[str], clues: Clues) -> None:
        self._assumes, seen = clues.assumes, set("".join(samples))
        self._classes = _classes(seen, clues)
        self._allowed = set("".join(self._classes.values()))
        # The examples' characters and those that the model looks for are the likeliest to matter.
        self._likely = sorted(seen) + sorted(set("".join(clues.texts)) & self._allowed) or sorted(self._allowed)
        self._words = sorted(
            {word for text in [*samples, *clues.texts] for word in text.split() if set(word) <= self._allowed}
        )
        self._has_spaces = " " in seen
        lengths = set(map(len, samples))
        is_fixed = len(lengths) == 1 and (lengths == {1} or (len(samples) > 1 and clues.is_positional))
        self._length = min(lengths) if is_fixed and (clues.assumes or lengths == {1}) else None
        self._longest = min(max(8, *lengths) + 3, 30)
        traits = [*_TEXT_TRAITS[: 3 if self._has_spaces else 1]]
        if self._has_spaces and any(map(str.isalpha, seen)) and "punctuation" in self._classes:
            traits += _WORD_TRAITS
        if seen <= set(string.digits) and self._length is None:
            traits.append(Trait("no leading zero", lambda text: not re.match(r"0\d", text)))
        self._traits = [trait for trait in traits if clues.assumes and all(map(trait.is_met_by, samples))]

    def fits(self, value: Any) -> bool:
        if type(value) is not str or self._length not in (None, len(value)):
            return False
        return self._allowed.issuperset(value) and all(trait.is_met_by(value) for trait in self._traits)

    def draw(self, dice: Dice) -> Any:
        if again := dice.again(self, max(dice.repeats, 0.15)):
            return again[0] if dice.chance(0.7) else self._edited(again[0], dice)
        if self._length is not None:
            held = [x for text in dice.used if type(text) is str for x in text] if dice.chance(0.5) else []
            return "".join(dice.choice(held or self._letters(dice)) for _ in range(self._length))
        if not self._has_spaces:
            size = dice.size() if dice.chance(0.8) else dice.randint(1, self._longest)
            return self._word(size, dice)
        words = [self._word(dice.randint(1, 6), dice) for _ in range(dice.size(0, 6))]
        words = [dice.choice(words) if dice.chance(dice.repeats) else word for word in words]
        dice.used += words
        text = " ".join(words)
        return self._tidied(self._edited(text, dice) if dice.chance(0.3) else text)

    def vary(self, value: Any, dice: Dice) -> Any:
        if not self.fits(value) or dice.chance(0.15):
            return self.fitting(dice)
        if " " in value and dice.chance(0.4):
            words = Choice([*value.split(" "), self._word(dice.randint(1, 6), dice)])
            return self._tidied(" ".join(edited(value.split(" "), words, dice)))
        return self._tidied(self._edited(value, dice))

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        if self._length is not None:
            yield Assumption(subject, f"of length {self._length}")
        if self._assumes:
            kinds = [name if name in _CLASSES else repr(chars) for name, chars in self._classes.items()]
            yield Assumption(subject, f"only {' and '.join(kinds)}")
            yield from (Assumption(subject, t.holds) for t in self._traits if self._length is None)

    def _letters(self, dice: Dice) -> list[str]:
        """A few, so that they repeat."""
        pool = (
            self._likely
            if dice.chance(0.6)
            else [dice.choice(dice.choice([*self._classes.values()])) for _ in range(6)]
        )
        return dice.choices(pool, k=dice.choice((1, 2, 2, 3, 4, 6, 9)))

    def _word(self, size: int, dice: Dice) -> str:
        if self._words and dice.chance(0.3):
            word = dice.choice(self._words)
            return word if dice.chance(0.7) else self._edited(word, dice)
        letters = self._letters(dice)
        if self._has_spaces and (own := [letter for letter in letters if letter.isalnum()]):
            ending = self._classes.get("punctuation", "") if dice.chance(0.2) else ""
            return "".join(dice.choices(own, k=size)) + (ending and dice.choice(ending))
        return "".join(dice.choices(letters, k=size))

    def _edited(self, text: str, dice: Dice) -> str:
        if text and dice.chance(0.25):
            place = dice.choice((0, dice.randrange(len(text))))
            cased = text[:place] + text[place].swapcase() + text[place + 1 :]
            if self._allowed.issuperset(changed := dice.choice((cased, cased, text.upper(), text.lower()))):
                return changed
        if self._has_spaces and not self._assumes and dice.chance(0.3):
            return dice.choice((f" {text}", f"{text} ", text.replace(" ", "  ", 1)))
        return "".join(edited(list(text), Choice(self._letters(dice)), dice))

    def _tidied(self, text: str) -> str:
        return str(mended(text, self._traits))


def _classes(seen: set[str], clues: Clues) -> dict[str, str]:
    """The characters that may be used, by kind."""
    plain = set("".join(_CLASSES.values()))
    sought = {char for text in clues.texts for char in text if char not in plain and char.isprintable()}
    if not clues.assumes:
        return {**_CLASSES, "punctuation": "".join(sorted(seen - plain | sought | set(_PUNCTUATION)))}
    # Bases, Roman numerals or brackets: the model lists them all.
    listed = [*map(set, clues.texts), *(group for group in clues.choices if all(len(x) == 1 for x in group)), set("01")]
    if own := min((chars for chars in listed if seen and seen <= chars), key=len, default=None):
        return {"its own": "".join(sorted(own))}
    classes = {name: chars for name, chars in _CLASSES.items() if not seen.isdisjoint(chars)}
    if seen - plain:
        classes["punctuation"] = "".join(sorted(seen - plain | sought))
    return classes or {"small letters": string.ascii_lowercase}
