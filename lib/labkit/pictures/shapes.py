"""A drawing as plain data. Lengths are pixels, and y runs down."""

from typing import Literal, NamedTuple

PAPER = "#f7f6f2"  # A drawing brings its own, so it reads the same in a light and a dark theme.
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


class Drawing:
    """Shapes, the text above them, and the room that they take."""

    def __init__(self, alt: str) -> None:
        self.alt = alt
        self.shapes: list[Box | Line] = []
        self.texts: list[Text] = []
        self.left = self.top = self.right = self.bottom = 0.0

    def cover(self, left: float, top: float, right: float, bottom: float) -> None:
        """Make room for this rectangle."""
        self.left, self.top = min(self.left, left), min(self.top, top)
        self.right, self.bottom = max(self.right, right), max(self.bottom, bottom)

    def frame(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the paper."""
        width, height = self.right - self.left, self.bottom - self.top
        return int(self.left) - _MARGIN, int(self.top) - _MARGIN, int(width) + 2 * _MARGIN, int(height) + 2 * _MARGIN


def printable(text: str) -> str:
    """Neither fonts nor XML take control characters."""
    return "".join(c if c.isprintable() else " " for c in text)
