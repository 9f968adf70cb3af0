"""Markdown stays harmless, and text that would be slow to parse is never parsed."""

import json

import pytest
import turbohtml

from builders import solved
from gridlab.grading.workers import grade
from gridlab.render.markdown import safe_markdown, unsafe_markdown, with_pictures

PICTURE = "data:image/png;base64," + "AAAA" * 100_000
WIDE_TABLE = "|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 300


@pytest.mark.parametrize(
    "text",
    ["![[" * 100_000, "[a](" * 20_000, "*_" * 20_000, "> a\r" * 20_000, "word " * 100_000, WIDE_TABLE],
    ids=lambda text: repr(text[:5]),
)
def test_far_more_markup_than_anyone_writes_is_shown_as_typed(text):
    shown = safe_markdown(f"**<b>**\n\n{text}")
    assert shown.startswith("<pre") and "**&lt;b&gt;**" in shown
    assert len(shown) < 300_000


def test_a_long_answer_with_a_table_and_a_large_picture_is_rendered():
    shown = safe_markdown("Some *words* here.\n\n" * 500 + "a|b\n-|-\n" + "1|2\n" * 200 + f"\n![plot]({PICTURE})")
    assert (shown.count("<em>"), shown.count("<tr>")) == (500, 201)
    assert f'<img src="{PICTURE}" alt="plot">' in shown


def test_one_picture_or_address_cannot_be_repeated_into_a_huge_page():
    text = f"![]({PICTURE})\n\n[a]: /{'x' * 50_000}\n\n" + "![](data:image/png;0) [a] " * 500
    assert len(safe_markdown(text, links=True)) < 2 * len(text)


@pytest.mark.parametrize(
    ("text", "options", "tag", "shown"),
    [
        ("[a](notes.html)", {}, "<a", False),
        ("[a](notes.html)", {"links": True}, "<a", True),
        ("[a](javascript:x)", {"links": True}, "<a", False),
        ("![a](plot.png)", {}, "<img", False),
        ("![a](plot.png)", {"files": True}, "<img", True),
        ("![a](//example.org/plot.png) ![a](../plot.png)", {"files": True}, "<img", False),
    ],
)
def test_links_and_pictures_from_elsewhere_show_only_where_asked_for(text, options, tag, shown):
    assert (tag in safe_markdown(text, **options)) == shown


def parsed(text, render=safe_markdown):
    return turbohtml.parse(render(text))


@pytest.mark.parametrize("render", [safe_markdown, unsafe_markdown])
@pytest.mark.parametrize(
    ("text", "read", "tag"),
    [
        ("It is $2*3*x$.", "2*3*x", "mn"),
        ("So $a_1 + b_1 < c_1$", "a1+b1<c1", "msub"),
        ("$ x^2 $", "x2", "msup"),
        ("Thus\n$$\n\\frac{a}{b}\n$$\nholds", "ab", "[display=block] mfrac"),
        ("$$\\sqrt{2}$$", "2", "[display=block] msqrt"),
        ("\\begin{align}\na &= 1 \\\\\nb &= 2\n\\end{align}", "a=1(1)b=2(2)", "mtable"),
        ("|a|\n|-|\n|$x_1$|", "x1", "td msub"),
    ],
)
def test_a_formula_is_typeset_and_keeps_every_sign(text, read, tag, render):
    page = parsed(text, render)
    assert page.select_one("math").text == read and page.select(tag)


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $10.",
        r"$\frac{2*3*x}^^$",
        "$50% of 2*3*x$",
        r"$\def\a{xx}\def\b{\a\a}\b$",
        "$" + "{" * 1400 + "x" + "}" * 1400 + "$",
        "$" + "x+" * 2000 + "$",
    ],
    ids=lambda text: text[:12],
)
def test_what_cannot_be_typeset_is_shown_as_typed(text):
    page = parsed(text)
    assert not page.select("math") and page.select_one("p").text == text


@pytest.mark.parametrize(
    "tex",
    [
        r"\text{<img src=x onerror=f()>}",
        r"\text{&lt;script&gt;}",
        r"\href{https://example.org}{x}",
        r"\style{background:url(//example.org)}{x}",
        r'\hspace{1em" onclick="f()}x',
        r"\color{white}x",
    ],
)
def test_a_formula_holds_nothing_but_a_formula(tex):
    [math] = parsed(f"${tex}$").select("p > span > math")
    elements = math.select("*")
    assert all(element.tag.startswith("m") and set(element.attrs) <= {"width"} for element in elements)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ('<img src="attachment:a.png" width="300">', ["300"]),
        ("<center>\n<IMG width=50% onload='f()' src='attachment:a.png' />\n</center>", ["50%"]),
        ('<img src="attachment:a b.png" width="1 onload=f()">', [None]),
        ('![](attachment:a%20b.png) and again <img src="attachment:a.png"> ![](attachment:a.png)', [None] * 3),
        ('`<img src="a.png">` <img src="https://example.org/a.png">', []),
    ],
)
def test_an_attached_picture_shows_however_it_is_put_in(text, sizes):
    attachments = {name: {"image/png": "AAAA\n"} for name in ("a", "a.png", "a b.png")}
    pictures = parsed(with_pictures(text, attachments)).select("img")
    assert [picture.attr("width") for picture in pictures] == sizes
    assert all(p.attr("src") == "data:image/png;base64,AAAA" and not p.attr("onload") for p in pictures)


def test_a_written_answer_keeps_its_formula_in_the_marked_notebook(lab4):
    notebook = json.loads(grade(lab4, solved(lab4, testing="It is $2*3*x$.")).notebooks["lab4.ipynb"])
    [answer] = [cell["source"] for cell in notebook["cells"] if "It is <" in cell["source"]]
    assert turbohtml.parse(answer).select_one("math").text == "2*3*x" and "$" not in answer
