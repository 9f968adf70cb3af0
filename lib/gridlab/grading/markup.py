"""People's Markdown as HTML that can run nothing, in a time that no text can stretch."""

import functools
import html
import re
from typing import Any

# The parser spends its time on these characters, and fills a table's short rows up to its widest.
_MARKS = "\n[]!*_~`<>|&\\#"
_MAX_MARKS = 10_000
_MAX_TABLE_CELLS = 10_000
_MAX_LENGTH = 200_000
_MAX_NESTING = 20
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_FILE = re.compile(r"[\w%-][\w%./-]*")


def safe_markdown(text: str, links: bool = False, files: bool = False, breaks: bool = False) -> str:
    """HTML in the text stays text, and far more markup than anyone writes is shown as typed.

    A picture is shown if the text holds it, or with `files` if it lies beside the page. `breaks` keeps line breaks.
    """
    pictures: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        pictures[name := f"data:image/png;{len(pictures)}"] = found[0]
        return name

    text = _PICTURE.sub(set_aside, text)
    if _is_too_much(text):
        rest = f"\n… and {len(text) - _MAX_LENGTH:,} more characters." if len(text) > _MAX_LENGTH else ""
        return f'<pre style="white-space:pre-wrap">{html.escape(text[:_MAX_LENGTH])}{rest}</pre>'
    return str(_parser(links, breaks).render(text, {"pictures": pictures, "files": files}))


def _is_too_much(text: str) -> bool:
    if len(text) > _MAX_LENGTH or sum(map(text.count, _MARKS + "\r")) > _MAX_MARKS:
        return True
    blocks = [block.split("\n") for block in re.sub("\r\n?", "\n", text).split("\n\n")]
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks) > _MAX_TABLE_CELLS


@functools.cache
def _parser(links: bool, breaks: bool) -> Any:
    from markdown_it import MarkdownIt

    # A reference could repeat one long address any number of times.
    parser = MarkdownIt("js-default", {"maxNesting": _MAX_NESTING, "breaks": breaks}).disable("reference")
    if not links:
        parser.disable(["link", "autolink"])
    parser.add_render_rule("image", _image)
    # The writer's headings stand below the page's own.
    parser.add_render_rule("heading_open", lambda *_: "<h4>")
    parser.add_render_rule("heading_close", lambda *_: "</h4>")
    return parser


def _image(_: Any, tokens: Any, index: int, __: Any, given: Any) -> str:
    source, words = str(tokens[index].attrs["src"]), tokens[index].content or "A picture"
    if source in given["pictures"]:
        source = given["pictures"].pop(source)
    elif not (given["files"] and _FILE.fullmatch(source) and ".." not in source):
        return f"<i>[A picture that is not in the notebook: {html.escape(source)}]</i>"
    return f'<img src="{html.escape(source)}" alt="{html.escape(words)}">'
