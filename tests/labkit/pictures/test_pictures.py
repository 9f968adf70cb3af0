"""Pictures show their data, describe it in words, and leave nothing behind."""

import base64
import gc
import io
import itertools
import random
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from PIL import Image

from labkit import pictures
from labkit.pictures.canvas import RED, YELLOW, Box, to_svg
from labkit.pictures.mazes import in_order

# The arguments of each picture, and something that its alt text must say.
EXAMPLES = {
    "building": (([[1, 2], [3, 4, 5]], [4]), "1 2; 3 4 5. Lit: 4"),
    "bingo": (([[1, 16, 31, 46, 61]] * 5,), "1 16 31 46 61"),
    "board": (([["X", " ", "O"]] * 3,), "X blank O"),
    "sudoku": (([list(range(1, 10))] * 9,), "1 2 3 4 5 6 7 8 9"),
    "matrices": (({"m": [[1, 2]], "n": [[3], [4]]},), "n, row by row: 3; 4"),
    "maze": (([[".", 1], [".", "."]],), "route of 3 cells"),
    "minefield": (([[0, 1]], [[1, 9]]), "The counts: 1 9"),
    "nesting": (([1, ["a", []]], "a"), "Each 'a' is ringed"),
    "number_line": ((["0/1", "1/2", "1/1"],), "0/1, 1/2, 1/1"),
    "cards": ((["10h", "Qs", "Ac"],), "10h, Qs, Ac"),
}


@pytest.mark.parametrize("name", pictures.__all__)
def test_a_picture_is_an_image_with_alt_text(name):
    arguments, said = EXAMPLES[name]
    data, metadata = getattr(pictures, name)(*arguments, title="A title")._repr_mimebundle_()
    image = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("RGBA")
    assert len(image.getcolors(1 << 24)) > 20
    assert image.getextrema()[3] == (255, 255), "a see-through picture is unreadable in one of the themes"
    assert metadata["image/png"]["alt"].startswith("A title. ")
    assert said in data["text/plain"]
    assert 'alt="A title. ' in data["text/html"]


@pytest.mark.parametrize("name", pictures.__all__)
def test_without_matplotlib_a_picture_is_an_svg_image(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.backends.backend_agg", None)
    arguments, said = EXAMPLES[name]
    data, _ = getattr(pictures, name)(*arguments, title="A \x00 title")._repr_mimebundle_()
    svg = ElementTree.fromstring(base64.b64decode(re.search(r'svg\+xml;base64,(.*?)"', data["text/html"])[1]))
    assert svg.tag == "{http://www.w3.org/2000/svg}svg" and len(svg) > 3
    assert said in data["text/plain"]


def test_text_stays_text():
    picture = pictures.matrices({"<b>": [["$\\oops$", '"<script>', "漢"]]})
    assert "<script>" not in picture._repr_mimebundle_()[0]["text/html"]
    assert {"<b>", '"<script>', "$\\oops$"} <= set(ElementTree.fromstring(to_svg(picture)).itertext())


def test_a_lit_apartment_differs_by_more_than_colour():
    picture = pictures.building([[1, 2], [3, 4]], lit=[4])
    assert [text.text for text in picture.texts if text.bold] == ["4"]
    assert sum(shape.fill == YELLOW for shape in picture.shapes) == 1


def test_floor_one_is_at_the_bottom():
    heights = {text.text: text.y for text in pictures.building([[7], [8]]).texts}
    assert heights["7"] == heights["floor 1"] > heights["8"] == heights["floor 2"]


def test_an_empty_list_is_drawn_as_a_level():
    labels = [text.text for text in pictures.nesting([1, [[]]]).texts if text.text.startswith("level")]
    assert labels == ["level 0", "level 1", "level 2"]


@pytest.mark.parametrize("rank", range(2, 11))
def test_a_number_card_has_that_many_pips_and_two_in_its_corners(rank):
    assert [text.text for text in pictures.cards([f"{rank}d"]).texts].count("♦") == rank + 2


@pytest.mark.parametrize(("rows", "rings"), [(".1 ..", 0), (".1 0.", 2), (".0.", 2)])
def test_both_ends_of_a_break_in_a_route_are_ringed(rows, rings):
    shapes = pictures.maze([list(row) for row in rows.split()]).shapes
    assert sum(isinstance(shape, Box) and shape.edge == RED for shape in shapes) == rings


def every_route(rows, columns, route=((0, 0),)):
    i, j = route[-1]
    if (i, j) == (rows - 1, columns - 1):
        yield frozenset(route)
        return
    for cell in (i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1):
        if 0 <= cell[0] < rows and 0 <= cell[1] < columns and cell not in route:
            yield from every_route(rows, columns, (*route, cell))


def test_dots_have_a_break_exactly_when_they_are_no_route():
    routes = set(every_route(3, 5))
    inner = list(itertools.product(range(3), range(5)))[1:-1]
    for chosen in itertools.product([0, 1], repeat=len(inner)):
        dots = frozenset([(0, 0), *itertools.compress(inner, chosen), (2, 4)])
        walk = in_order(dots)
        assert walk.sure
        assert sorted(walk.cells) == sorted(dots)
        assert (not walk.breaks()) == (dots in routes), sorted(dots)


def test_a_long_route_that_touches_itself_is_never_called_broken():
    rng = random.Random(1)
    for _ in range(20):
        route, seen = [(0, 0)], {(0, 0)}
        while route[-1] != (14, 29):
            i, j = route[-1]
            steps = {(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)} - seen
            if steps := sorted((i, j) for i, j in steps if 0 <= i < 15 and 0 <= j < 30):
                route.append(rng.choice(steps))
                seen.add(route[-1])
            else:
                route.pop()
        assert not in_order(set(route)).breaks()


@pytest.mark.parametrize(
    ("name", "argument", "advice"),
    [
        ("maze", None, "give a list of rows"),
        ("maze", [[]], "give a list of rows"),
        ("building", [1, 2], "give a list of rows"),
        ("bingo", [[1] * 5] * 4, "5 rows of 5"),
        ("matrices", [[1]], "give each a label"),
        ("nesting", 3, "give a list"),
        ("number_line", ["1/0"], "like '2/3'"),
        ("cards", ["1h"], "is not a card"),
    ],
)
def test_bad_input_is_explained(name, argument, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        getattr(pictures, name)(argument)


def test_figures_do_not_pile_up():
    def figures():
        gc.collect()
        return sum(type(thing) is Figure for thing in gc.get_objects())

    before, kept = figures(), pictures.maze([[0]])
    kept._repr_mimebundle_()
    assert figures() == before


def test_heavy_libraries_load_only_when_something_is_drawn():
    code = """
import sys
from labkit import explore
from labkit import pictures
explore.still("nothing")
assert not {"matplotlib", "ipywidgets", "IPython", "numpy", "gridlab"} & set(sys.modules)
explore.transpose()._repr_mimebundle_()
assert "matplotlib" in sys.modules and not {"matplotlib.pyplot", "gridlab"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
