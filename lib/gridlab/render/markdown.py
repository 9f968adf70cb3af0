"""Markdown as HTML, with its formulas typeset, in a time that no text can stretch."""

import functools
import html
import re
from html import escape, unescape
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element

# The parser spends its time on these characters, and fills a table's short rows up to its widest.
_MARKS = "\n\r[]!*_~`<>|&\\#$"
_MAX_MARKS = 10_000
_MAX_TABLE_CELLS = 10_000
_MAX_LENGTH = 200_000
_MAX_NESTING = 20
_MAX_USES = 3  # Of one attachment, which could otherwise fill any amount of memory.
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
_IMG_TAG = re.compile(r"<img\s[^<>]{1,2000}>", re.IGNORECASE)
_FILE = re.compile(r"[\w%-][\w%./-]*")
_SIZE = re.compile(r"\d{1,4}(\.\d+)?(px|%)?")

_MAX_FORMULA = 3000
_DEFINITION = re.compile(r"\\(def|newcommand|newenvironment)")  # A few of these can unfold into any length.
_MATHML_TAG = re.compile(r"m[a-z]+|none")
# Not the colours, links and styles that TeX can ask for.
_MATHML_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant maxsize minsize "
    "movablelimits notation scriptlevel stretchy width"
)
_MATHML_VALUE = re.compile(r"[a-z][a-z -]*|\d(\.\d+)?[a-z]*")


def safe_markdown(text: str, links: bool = False, files: bool = False, breaks: bool = False) -> str:
    """HTML that can run nothing. Tags other than <img> stay text, and far more markup than anyone writes is as typed.

    A picture is shown if the text holds it, or with `files` if it lies beside the page. `breaks` keeps line breaks.
    """
    pictures: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        pictures[name := f"data:image/png;{len(pictures)}"] = found[0]
        return name

    text = _PICTURE.sub(set_aside, text)
    if is_too_much(text):
        rest = f"\n… and {len(text) - _MAX_LENGTH:,} more characters." if len(text) > _MAX_LENGTH else ""
        return f'<pre style="white-space:pre-wrap">{html.escape(text[:_MAX_LENGTH])}{rest}</pre>'
    return str(_parser(False, links, breaks).render(text, {"pictures": pictures, "files": files}))


def unsafe_markdown(text: str) -> str:
    """HTML with the text's own tags in it, as Jupyter shows it. It belongs in a frame."""
    return str(_parser(True, True, False).render(text))


def markdown_tokens(text: str) -> list[Any]:
    """For a caller that wants the text's parts, and not its HTML."""
    return list(_parser(True, True, False).parse(text))


def is_too_much(text: str) -> bool:
    if len(text) > _MAX_LENGTH or sum(map(text.count, _MARKS)) > _MAX_MARKS:
        return True
    blocks = [block.split("\n") for block in re.sub("\r\n?", "\n", text).split("\n\n")]
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks) > _MAX_TABLE_CELLS


def with_pictures(markdown: str, attachments: Any) -> str:
    """A cell's text with its attached pictures written into it."""
    names = sorted(attachments, key=len, reverse=True) if isinstance(attachments, dict) else []
    for name in names:  # The longest first, since one may start with another.
        forms = attachments[name].items() if isinstance(attachments[name], dict) else ()
        addresses = (f"data:{kind};base64,{''.join(data.split())}" for kind, data in forms if isinstance(data, str))
        if address := next(filter(_PICTURE.fullmatch, addresses), ""):
            for spelling in dict.fromkeys([name, name.replace(" ", "%20"), quote(name, errors="replace")]):
                markdown = markdown.replace(f"attachment:{spelling}", address, _MAX_USES)
    return markdown


def formula(tex: str, is_block: bool) -> str:
    """One that cannot be typeset is shown as typed. Otherwise what was typed shows under the pointer."""
    from latex2mathml.converter import convert_to_element

    dollars = "&#36;" * (1 + is_block)  # As entities, so that no later Markdown pass takes them up again.
    typed = escape(tex.strip()).replace("$", "&#36;")
    as_typed = f"<code>{dollars}{typed}{dollars}</code>"
    if len(tex) > _MAX_FORMULA or _DEFINITION.search(tex) or re.search(r"(?<!\\)%", tex):  # A % hides the rest.
        return as_typed
    try:
        element = convert_to_element(tex, display="block" if is_block else "inline")
        return f'<span title="{typed}">{_mathml(element)}</span>'
    except Exception:  # The library's errors have no common base.
        return as_typed


@functools.cache
def _parser(tags: bool, links: bool, breaks: bool) -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    # A reference could repeat one long address any number of times.
    parser = MarkdownIt("js-default", {"html": tags, "maxNesting": _MAX_NESTING, "breaks": breaks}).disable("reference")
    # Without digits beside the signs, "$5 or $10" is money.
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True).use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _math_token)
    if not links:
        parser.disable(["link", "autolink"])
    if not tags:
        parser.inline.ruler.push("img_tag", _img_tag)
        parser.add_render_rule("image", _image)
        # The writer's headings stand below the page's own.
        parser.add_render_rule("heading_open", lambda *_: "<h4>")
        parser.add_render_rule("heading_close", lambda *_: "</h4>")
    return parser


def _math_token(_: Any, tokens: Any, index: int, *__: Any) -> str:
    return formula(tokens[index].content, is_block=tokens[index].type != "math_inline")


def _img_tag(state: Any, silent: bool) -> bool:
    """Markdown has no way to size a picture, so people write the tag. One that would show nothing stays text."""
    import turbohtml

    found = _IMG_TAG.match(state.src, state.pos, state.posMax)
    tag = turbohtml.parse(found[0]).select_one("img[src]") if found else None
    if not found or tag is None or not _can_show((tag.attr("src") or "").strip(), state.env):
        return False
    if not silent:
        token = state.push("image", "img", 0)
        token.attrs = {name: (tag.attr(name) or "").strip() for name in ("src", "width", "height")}
        token.content = tag.attr("alt") or ""
    state.pos = found.end()
    return True


def _image(_: Any, tokens: Any, index: int, __: Any, given: Any) -> str:
    attributes, words = tokens[index].attrs, tokens[index].content or "A picture"
    source = str(attributes["src"])
    if not _can_show(source, given):
        return f"<i>[A picture that is not in the notebook: {html.escape(source)}]</i>"
    source = given["pictures"].pop(source, source)
    # One measure only, so that a narrow page cannot squeeze it out of shape.
    sizes = [
        f' {name}="{attributes[name]}"' for name in ("width", "height") if _SIZE.fullmatch(attributes.get(name, ""))
    ]
    return f'<img src="{html.escape(source)}" alt="{html.escape(words)}"{"".join(sizes[:1])}>'


def _can_show(source: str, given: Any) -> bool:
    return source in given["pictures"] or bool(given["files"] and _FILE.fullmatch(source) and ".." not in source)


def _mathml(element: Element) -> str:
    """The library's own writer leaves a formula's text unescaped."""
    tag = element.tag if _MATHML_TAG.fullmatch(element.tag) else "mrow"
    kept = [
        (name, value)
        for name, value in element.items()
        if name in _MATHML_ATTRIBUTES.split() and _MATHML_VALUE.fullmatch(value)
    ]
    attributes = "".join(f' {name}="{value}"' for name, value in kept)
    return f"<{tag}{attributes}>{escape(unescape(element.text or ''))}{''.join(map(_mathml, element))}</{tag}>"
