"""Numbers and sentences, as every page and sheet writes them."""

import re
from decimal import ROUND_HALF_UP, Decimal

from markupsafe import Markup, escape


def figure(value: float | None, places: int = 2) -> str:
    """Halves round up, as they would by hand."""
    if value is None:
        return ""
    if not abs(value) < 1e15:  # No mark, though a person or a test may give it for one.
        return f"{value:g}"
    return f"{Decimal(f'{value:.9f}').quantize(Decimal(10) ** -places, ROUND_HALF_UP).normalize():f}"


def in_full(value: float) -> str:
    """For a sentence that tells two marks apart."""
    return figure(value, 9)


def counted(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{figure(count)} {noun}s"


def sentence(text: str) -> Markup:
    """Plain text, in which `this` is code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
