"""Code, Markdown and sentences as HTML that holds no markup of the writer's own."""

import builtins
import keyword
import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from gridlab.grading.markup import safe_markdown
from gridlab.lab.source_text import written_file

_MAX_CODE = 50_000

# Each group is named for its CSS class. A string need not end, as the code may not be valid.
_TOKEN = re.compile(
    r"(?P<comment>#.*|^%.*)"
    r"|(?P<string>(?:\b[rbfRBF]{1,2})?(?:"
    r"""(?P<three>'''|\"\"\")(?s:\\.|.)*?(?:(?P=three)|\Z)|'(?:\\.|[^'\n])*'?|"(?:\\.|[^"\n])*"?))"""
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)"
    r"|(?P<number>\b\d[\w.]*)"
    r"|(?P<name>(?<=\bdef )\w+|(?<=\bclass )\w+)"
    r"|(?P<word>\.?[^\W\d]\w*)",
    re.MULTILINE,
)


def listing(code: str) -> Markup:
    """Highlighted Python, one element to a line so that CSS can number them."""
    shown = code[:_MAX_CODE].replace("\r\n", "\n").rstrip()
    lines = [""]
    for kind, piece in _pieces(shown):
        for n, part in enumerate(piece.split("\n")):
            if n:
                lines.append("")
            lines[-1] += f'<span class="{kind}">{escape(part)}</span>' if kind else str(escape(part))
    body = "".join(f'<span class="line">{line}\n</span>' for line in lines)
    rest = f'<p class="quiet">… and {len(code) - _MAX_CODE:,} more characters.</p>' if len(code) > _MAX_CODE else ""
    # An error in a program gives its line in the file, which starts below the %%writefile line.
    kind = "listing program" if shown.startswith("%%") and written_file(shown) else "listing"
    return Markup(f'<pre class="{kind}" tabindex="0"><code>{body}</code></pre>{rest}')


def _pieces(code: str) -> Iterator[tuple[str, str]]:
    done = 0
    for token in _TOKEN.finditer(code):
        kind = token.lastgroup or ""
        if kind != "word" or token[0] in vars(builtins):
            yield "", code[done : token.start()]
            yield "builtin" if kind == "word" else kind, token[0]
            done = token.end()
    yield "", code[done:]


def prose(markdown: str) -> Markup:
    """A student's Markdown. Its HTML and links stay text, and only pictures that it holds itself are shown."""
    return Markup(safe_markdown(markdown))


def remark(markdown: str) -> Markup:
    """A marker's Markdown, which keeps its links and its line breaks."""
    return Markup(safe_markdown(markdown, links=True, breaks=True))
