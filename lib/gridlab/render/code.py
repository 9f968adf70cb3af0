"""Python as a highlighted listing."""

import re
from collections.abc import Collection, Iterator

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

from labkit.source import written_file

_MAX_SHOWN = 50_000
_SLOW = re.compile(r"\s{500}|[^\n]{2000}")  # Pygments takes quadratic time over these.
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
    lines = [""]
    for css_class, piece in _pieces(shown):
        for n, part in enumerate(piece.split("\n")):
            if n:
                lines.append("")
            lines[-1] += f'<span class="{css_class}">{escape(part)}</span>' if css_class else str(escape(part))
    body = "".join(f'<span class="line{" marked" * (n in marked)}">{line}\n</span>' for n, line in enumerate(lines))
    rest = f'<p class="quiet">… and {len(code) - _MAX_SHOWN:,} more characters.</p>' if len(code) > _MAX_SHOWN else ""
    # An error in a program gives its line in the file, which starts below the %%writefile line.
    kind = "listing program" if shown.startswith("%%") and written_file(shown) else "listing"
    return Markup(f'<pre class="{kind}" tabindex="0"><code>{body}</code></pre>{rest}')


def _pieces(code: str) -> Iterator[tuple[str, str]]:
    if _SLOW.search(code):
        yield "", code
        return
    for _, token, text in PythonLexer().get_tokens_unprocessed(code):
        yield next((css_class for kind, css_class in _CSS_CLASSES if is_token_subtype(token, kind)), ""), text
