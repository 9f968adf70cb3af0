"""What a notebook showed stays as it looked, and can run nothing. tests/browser/test_desk.py sees it in a browser."""

import html

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from gridlab.render.outputs import terminal_html
from gridlab.sandbox.outputs import safe_outputs, shown


def displayed(*forms):
    outputs = [{"output_type": "display_data", "data": {"text/plain": "<object>", **form}} for form in forms]
    return shown(safe_outputs(outputs, "", ""))


@pytest.mark.parametrize(
    ("printed", "style"),
    [
        ("\x1b[42m  \x1b[0m", "background-color: #00a250"),
        ("\x1b[48;5;196m  ", "background-color: #ff0000"),
        ("\x1b[2J\x1b[H\x1b[48;2;1;2;3m  ", "background-color: #010203"),
        ("\x1b[7m  \x1b[m", "background-color: #000000"),
        ("\x1b[44m\n  ", "background-color: #208ffb"),
    ],
)
def test_terminal_colours_become_styles(printed, style):
    span = turbohtml.parse(terminal_html(printed)).select("span")[-1]
    assert span.text == "  " and style in span.attrs["style"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*'\x1b[;m0138<>"&\r\n]²', "\x1b[", "\x1b[38;5;", "\x1b[1m", "<b>", "999"])).map("".join)
)
def test_printed_text_stays_text_and_shows_no_escape(printed):
    page = turbohtml.parse(terminal_html(printed))
    assert len(page.select("body *")) == len(page.select("pre, span")) and "\x1b" not in page.select("pre")[0].text


def test_html_shown_in_pieces_is_one_frame_that_can_neither_run_nor_fetch():
    outward = '</iframe><script>1</script><link rel=preconnect href="//x"><a href="//x">way out</a>'
    printed, _, [drawing] = displayed({"text/html": "<style>b {color: red}</style>"}, {"text/html": outward})
    [frame] = turbohtml.parse(drawing).select("body *")
    inner = turbohtml.parse(frame.attrs["srcdoc"])
    assert not printed and "allow-scripts" not in str(frame.attrs["sandbox"])
    assert "default-src 'none'" in inner.select("meta")[0].attrs["content"]
    assert not inner.select("script, link, [href]") and "way out" in inner.select("body")[0].text


def test_each_output_is_shown_in_its_best_safe_form():
    assert displayed({"image/png": "AAAA", "text/html": "<b>"}) == ("", ("AAAA",), ())
    assert "<strong>wall</strong>" in html.unescape(displayed({"text/markdown": "**wall**"}).drawings[0])
    assert displayed({"text/markdown": "![[" * 5000}).printed.startswith("![[![[")
    assert displayed({"image/jpeg": "AA\nAA"}).drawings[0].startswith('<img src="data:image/jpeg;base64,AAAA"')


@pytest.mark.parametrize(
    "form", [{"application/javascript": "1"}, {"text/html": "x" * 600_000}, {"text/html": 1}, {"image/gif": '"><b>'}]
)
def test_anything_else_is_shown_as_its_text(form):
    assert displayed(form) == ("<object>\n", (), ())
