"""Python as a highlighted listing."""

import functools
import re
from collections.abc import Collection
from typing import Any

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

from labkit.source import written_file

_MAX_SHOWN = 50_000
_SLOW = re.compile(r"\s{500}|[^\n]{2000}")  # Pygments takes quadratic time over these.
_STRINGS = [rf"{quotes}(?:\\.|.)*?(?:{quotes}|\Z)" for quotes in ('"""', "'''")]
_STRINGS += [rf"{quote}(?:\\.|[^\n{quote}])*{quote}?" for quote in "\"'"]
# A line, with those that a string or a backslash joins to it.
_STATEMENT_LINE = re.compile(rf"(?:#[^\n]*|{'|'.join(_STRINGS)}|\\\n|[^\n])*\n?", re.DOTALL)
_CSS_CLASSES = [
    (Comment, "comment"),
    (String, "string"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Number, "number"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Builtin, "builtin"),
    (Name.Exception, "builtin"),
]


def listing(code: str, marked: Collection[int] = ()) -> Markup:
    """One element to a line, so that CSS can number them. The `marked` lines, counted from 0, stand out."""
    shown = code[:_MAX_SHOWN].replace("\r\n", "\n").rstrip()
    if _SLOW.search(shown):
        lines = str(escape(shown)).split("\n")
    else:
        lines = "".join(map(_highlighted, _STATEMENT_LINE.findall(shown))).split("\n")
    body = "".join(f'<span class="line{" marked" * (n in marked)}">{line}\n</span>' for n, line in enumerate(lines))
    rest = f'<p class="quiet">… and {len(code) - _MAX_SHOWN:,} more characters.</p>' if len(code) > _MAX_SHOWN else ""
    # An error in a program gives its line in the file, which starts below the %%writefile line.
    kind = "listing program" if written_file(shown) else "listing"
    return Markup(f'<pre class="{kind}" tabindex="0"><code>{body}</code></pre>{rest}')


@functools.lru_cache(maxsize=10_000)  # A class writes the same lines again and again.
def _highlighted(code: str) -> str:
    """No element goes past the end of a line."""
    html = []
    for _, token, text in PythonLexer().get_tokens_unprocessed(code):
        css_class, parts = _css_class(token), str(escape(text)).split("\n")
        html.append("\n".join(f'<span class="{css_class}">{part}</span>' if css_class else part for part in parts))
    return "".join(html)


@functools.cache
def _css_class(token: Any) -> str:
    return next((css_class for kind, css_class in _CSS_CLASSES if is_token_subtype(token, kind)), "")
