"""Terminal colours and a student's own HTML, as HTML that is safe in any page."""

import functools
import re
from html import escape
from typing import Any

# JupyterLab's colours, plain and bright.
_COLOURS = "3e424d e75c58 00a250 ddb62b 208ffb d160c4 60c6c8 c5c1b4"
_BRIGHT = "282c36 b22b31 007427 b27d12 0065ca a03196 258f8f a1a6b2"
_INK, _PAPER = (0, 0, 0), (255, 255, 255)
# Jupyter ignores every code but those for colour, such as the ones that clear the screen.
_NOT_COLOUR = re.compile(r"\x1b\[[0-?]{0,40}[@-ln-~]|\x1b(?!\[[\d;]{0,60}m)")

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_AS_IN_JUPYTER = (
    "body{margin:8px;font:14px/1.4 system-ui,sans-serif;color:#000;background:#fff}pre{line-height:1.2}"
    "table{border-collapse:collapse;border:0;font-size:13px}td,th{padding:.5em;border:0;line-height:normal}"
    ".dataframe{text-align:right}tbody tr:nth-child(even){background:#f5f5f5}"
)
_FRAME = "display:block;box-sizing:border-box;width:100%;resize:vertical;border:1px solid #8886"
_TALLEST = 30
# The frame stops these from running or loading, but a browser may still look up or connect to the host in one.
_OUTWARD = "script, link, meta, base, iframe, frame, object, embed, template, noscript, set, animate"


def terminal_html(text: str) -> str:
    """Printed text as a <pre>. If it has colours, it stands on white, for which they were most likely chosen."""
    text = text.replace("\r\n", "\n").rstrip("\n")
    if "\x1b" not in text:
        return f'<pre class="printed" tabindex="0">\n{escape(text)}</pre>'
    style = "background:#fff;color:#000;line-height:1.1;white-space:pre;overflow:auto"
    return f'<pre class="printed tex2jax_ignore" tabindex="0" style="{style}">\n{_coloured(text)}</pre>'


def framed(html: str) -> str:
    """A frame in which no script runs, from which nothing is fetched, and whose styles stay inside.

    It shares the page's origin only so that the desk can measure it. Without scripts, it can make no use of that.
    """
    import turbohtml

    document = turbohtml.parse(html)
    for element in reversed(document.select(_OUTWARD)):
        element.extract()
    for link in document.select("a, area"):
        for name in ("href", "xlink:href"):
            link.attrs.pop(name, None)
    page = (
        f'<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<style>{_AS_IN_JUPYTER}</style>{document.serialize()}"
    )
    title, style = "What the code displayed", f"{_FRAME};height:{_height(document)}em"
    return f'<iframe sandbox="allow-same-origin" title="{title}" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _height(document: Any) -> int:
    """A guess, since a frame cannot take the height of what it holds. Only that of plain text can be guessed."""
    if document.select("table, svg, img, pre, style, [style*=height], [style*=grid]"):
        return _TALLEST
    blocks = len(document.select("p, div, li, br, h1, h2, h3, h4, hr"))
    return min(_TALLEST, 4 + 2 * blocks + len(document.select("html")[0].text) // 50)


def _coloured(text: str) -> str:
    from rich.ansi import AnsiDecoder

    lines = []
    decoder = AnsiDecoder()
    for raw in _NOT_COLOUR.sub("", text).split("\n"):
        line = decoder.decode_line(raw.rstrip("\r"))
        html, done = [], 0
        for start, end, style in line.spans:
            html.append(escape(line.plain[done:start]))
            html.append(f'<span style="{_css(style)}">{escape(line.plain[start:end])}</span>')
            done = end
        lines.append("".join(html) + escape(line.plain[done:]))
    return "\n".join(lines)


@functools.lru_cache(1024)
def _css(style: Any) -> str:
    from rich.color import Color
    from rich.style import Style
    from rich.terminal_theme import TerminalTheme

    plain, bright = ([tuple(bytes.fromhex(colour)) for colour in row.split()] for row in (_COLOURS, _BRIGHT))
    if style.reverse:  # Swapping two colours that were never set would show nothing.
        style = Style(color=Color.from_rgb(*_INK), bgcolor=Color.from_rgb(*_PAPER)) + style
    return str(style.get_html_style(TerminalTheme(_PAPER, _INK, plain, bright)))  # type: ignore[arg-type]
