"""Markdown stays harmless, and text that would be slow to parse is never parsed."""

import pytest

from gridlab.grading.markup import safe_markdown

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
