"""The explorer for determinants."""

from labkit.explore.matrices import Choice, draw_matrix
from labkit.explore.notes import Note, a_number, a_table, ask
from labkit.explore.panel import Explorer, View
from labkit.pictures.canvas import BLUE, INK, MUTED, RED, RULE, WHITE, YELLOW, Picture, text_width
from labkit.pictures.grid import Cell, cells, draw_grid, outline, shape, short


def determinant(name: str = "det", minor: str | None = "minorMatrix") -> Explorer:
    """Expand a determinant one level, with your minorMatrix and your det. A 2×2 one is also an area."""
    explorer, choice = (
        Explorer("Click an entry of m to change it. At size 2, the determinant is an area.", name, minor),
        Choice((0, 0)),
    )
    entries = [[3, 1, 2, -1], [1, 2, -2, 0], [2, 0, 4, 1], [-3, 5, 1, 2]]

    def choose(cell: Cell) -> None:
        choice.set(cell)
        entry.value = entries[cell[0]][cell[1]]

    def edit() -> None:
        i, j = choice.within(size.value, size.value)
        entries[i][j] = entry.value

    size = explorer.slider("Size", 3, 2, 4, lambda: choose(choice.within(size.value, size.value)))
    entry = explorer.slider("Entry", 3, -5, 5, edit)

    def draw() -> View:
        m = [row[: size.value] for row in entries[: size.value]]
        picture, whole = Picture(""), ask(name, m, wants=a_number)
        grid = draw_matrix(picture, "m", m, lit=[(0, j) for j in range(size.value)])
        outline(picture, grid, choice.within(*shape(m)))
        notes = [Note(f"Your {name}(m) returns", code=short(whole.value, 40))] if whole.ok else []
        notes += whole.notes
        if whole.ok and minor:
            notes += _expand(picture, name, minor, m, whole.value, grid.right + 40)
        if size.value == 2:
            _draw_area(picture, m, max(picture.right, grid.right) + 50)
            notes.append(Note("The rows of m span the shaded shape. Its area is the determinant without its sign."))
        return View(picture, notes, grid)

    return explorer.show(draw, choose)


def _expand(picture: Picture, name: str, minor: str, m: list[list[int]], whole: float, x: float) -> list[Note]:
    """Draw a term for each entry of the top row. Every minor, and every determinant of one, is the student's."""
    terms, total = [], 0
    for j, (sign, entry) in enumerate(zip("+−+−", m[0])):
        part = ask(minor, m, 0, j, wants=a_table)
        value = ask(name, part.value, wants=a_number) if part.ok else part
        if not value.ok:
            return [Note(f"The expansion needs your {minor}, and your {name} of each minor."), *value.notes]
        factor = f"{sign} {_bracketed(entry)} ×"
        picture.text(x + text_width(factor, 14), 14 * len(part.value), factor, 14, INK, True, "end")
        grid = draw_grid(
            picture, part.value, x + text_width(factor, 14) + 8, size=28, indices=False, label=f"minor {j}"
        )
        picture.text((grid.x + grid.right) / 2, grid.bottom + 16, f"det {short(value.value)}", 13, BLUE, True)
        x = max(grid.right, grid.x + 40) + 12
        terms.append(f"{sign} {_bracketed(entry)}×{_bracketed(value.value)}")
        total += entry * value.value if sign == "+" else -entry * value.value
    written = f"{' '.join(terms)} = {short(total, 40)}"
    if total != whole:
        return [Note("That does not agree with your minors and their determinants:", "bad", written)]
    if mistake := _mistake_within(name, minor, m, whole):
        return [mistake, Note("So this sum is built on a mistake:", code=written)]
    return [Note("That is right, and so are your minors and their determinants:", "good", written)]


def _mistake_within(name: str, minor: str, m: list[list[int]], claimed: float) -> Note | None:
    """A wrong det can agree with itself. So every level is followed down to 2×2, where the answer is known."""
    if len(m) == 2:
        (a, b), (c, d) = m
        said = f"Your {name}({m}) returns {short(claimed)}, but it should be"
        written = f"{_bracketed(a)}×{_bracketed(d)} − {_bracketed(b)}×{_bracketed(c)} = {a * d - b * c}"
        return None if claimed == a * d - b * c else Note(said, "bad", written)
    total = 0
    for j, entry in enumerate(m[0]):
        part = ask(minor, m, 0, j, wants=a_table)
        if not part.ok:
            return part.notes[0]
        kept = [((i - 1, k - (k > j)), number) for (i, k), number in cells(m) if i and k != j]
        if list(cells(part.value)) != kept:
            said = f"Your {minor} should strike out row 0 and column {j} of {m}, but it returns"
            return Note(said, "bad", short(part.value, 80))
        value = ask(name, part.value, wants=a_number)
        if mistake := _mistake_within(name, minor, part.value, value.value) if value.ok else value.notes[0]:
            return mistake
        total += (-1) ** j * entry * value.value
    said = f"Your {name}({m}) returns {short(claimed)}, but its terms add up to"
    return None if claimed == total else Note(said, "bad", short(total))


def _draw_area(picture: Picture, m: list[list[int]], left: float) -> None:
    (a, b), (c, d) = m
    corners = [(0, 0), (a, b), (a + c, b + d), (c, d)]
    low = min(-1, *(min(corner) - 1 for corner in corners))
    high = max(5, *(max(corner) + 1 for corner in corners))
    side = 220

    def at(x: int, y: int) -> tuple[float, float]:
        return left + side * (x - low) / (high - low), side * (high - y) / (high - low) - 30

    picture.box(left, -30, side, side, WHITE)
    picture.line([at(*corner) for corner in corners], "none", fill=YELLOW)
    for k in range(low, high + 1):
        picture.line([at(k, low), at(k, high)], RULE if k else MUTED)
        picture.line([at(low, k), at(high, k)], RULE if k else MUTED)
    picture.line([at(*corner) for corner in corners[1:]], MUTED, 1.5, dashed=True)
    for i, ((x, y), colour) in enumerate(zip(m, (BLUE, RED))):
        picture.line([at(0, 0), at(x, y)], colour, 3)
        picture.dot(*at(x, y), 9, colour)
        picture.text(*at(x, y), i, 11, WHITE, True)
        picture.text(left + i * 120, side - 14, f"row {i}: ({x}, {y})", 12, colour, anchor="start")
    picture.alt += f" A parallelogram with sides ({a}, {b}) and ({c}, {d}), on squares of area 1."


def _bracketed(number: float) -> str:
    return f"({short(number)})" if number < 0 else short(number)
