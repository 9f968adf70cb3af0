"""The site's front page."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import jinja2
from markdown_it.token import Token

from gridlab.authoring.site.runtime import asset
from gridlab.render.markdown import markdown_tokens

MARK = b'<meta name="generator" content="gridlab site">'
_LONGEST = 400


@dataclass(frozen=True)
class _Link:
    path: str
    title: str
    about: str


def front_page(notebooks: Mapping[str, bytes]) -> bytes:
    """A link to each notebook, under its first heading and with the paragraph after that."""
    links = [_link(path, content) for path, content in notebooks.items()]
    template = jinja2.Environment(autoescape=True).from_string(asset("front.html").decode())
    return template.render(labs=links).encode()


def _link(path: str, notebook: bytes) -> _Link:
    prose = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "markdown"]
    tokens = markdown_tokens("\n\n".join(prose))
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and (title := _plain(tokens[index + 1])):
            after = tokens[index + 3 : index + 5]
            about = _plain(after[1]) if after and after[0].type == "paragraph_open" else ""
            sentences = re.match(r".*[.?!](?= |$)", about[:_LONGEST])  # The rest may lead into a list.
            return _Link(path, title, sentences[0] if sentences else "")
    return _Link(path, str(PurePosixPath(path).with_suffix("")), "")


def _plain(inline: Token) -> str:
    parts = [part for part in inline.children or [] if part.type in ("text", "code_inline", "math_inline", "softbreak")]
    return "".join(" " if part.type == "softbreak" else part.content for part in parts).strip()
