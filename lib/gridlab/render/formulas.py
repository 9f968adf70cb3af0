"""TeX as MathML, which browsers typeset by themselves. It can run nothing and fetch nothing."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

_MAX_LENGTH = 3000
_DEFINITION = re.compile(r"\\(def|newcommand|newenvironment)")  # A few of these can unfold into any length.
_TAG = re.compile(r"m[a-z]+|none")
# Not the colours, links and styles that TeX can ask for.
_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant maxsize minsize "
    "movablelimits notation scriptlevel stretchy width"
)
_VALUE = re.compile(r"[a-z][a-z -]*|\d(\.\d+)?[a-z]*")


def formula(tex: str, is_block: bool = False) -> str:
    """One that cannot be typeset is shown as typed. Otherwise what was typed shows under the pointer."""
    from latex2mathml.converter import convert_to_element

    dollars = "&#36;" * (1 + is_block)  # As entities, so that no later Markdown pass takes them up again.
    typed = escape(tex.strip()).replace("$", "&#36;")
    as_typed = f"<code>{dollars}{typed}{dollars}</code>"
    if len(tex) > _MAX_LENGTH or _DEFINITION.search(tex) or re.search(r"(?<!\\)%", tex):  # A % would hide the rest.
        return as_typed
    try:
        return (
            f'<span title="{typed}">{_html(convert_to_element(tex, display="block" if is_block else "inline"))}</span>'
        )
    except Exception:  # The library's errors have no common base.
        return as_typed


def _html(element: Element) -> str:
    """The library's own writer leaves a formula's text unescaped."""
    tag = element.tag if _TAG.fullmatch(element.tag) else "mrow"
    kept = [(name, value) for name, value in element.items() if name in _ATTRIBUTES.split() and _VALUE.fullmatch(value)]
    attributes = "".join(f' {name}="{value}"' for name, value in kept)
    return f"<{tag}{attributes}>{escape(unescape(element.text or ''))}{''.join(map(_html, element))}</{tag}>"
