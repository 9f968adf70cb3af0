"""A feedback page as a notebook, for an LMS that gives the page the name of the student's own file."""

from collections.abc import Iterator
from typing import Any

from gridlab.render.notebooks import CellData, new_cell, notebook_bytes

_KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
# These need the page's styles, which Jupyter would not keep.
_STYLED = ".meter, .labkit-replay, iframe"


def as_notebook(page: bytes) -> bytes:
    """It is made from the page itself, so it says nothing that the page holds back."""
    import turbohtml

    document = turbohtml.parse(page.decode())
    for element in document.select(_STYLED):
        element.extract()
    for formula in document.select("span[title]:has(math)"):  # Jupyter would keep only the letters of MathML.
        formula.set_text(f"${formula.attr('title')}$")
    for element in document.select(".row > *"):
        element.insert_adjacent_html("afterend", "&ensp;")
    for link in document.select('a[href^="#"]'):
        if link.has_class("row"):
            link.insert_adjacent_html("afterend", "<br>")
        link.unwrap()
    return notebook_bytes([cell for part in document.select("main > *") for cell in _cells(part)], _KERNEL)


def _cells(part: Any) -> Iterator[CellData]:
    code = [listing.text.rstrip() for listing in part.select(".listing")]
    for folded in part.select("details:has(.listing)"):
        folded.extract()
    # On one line, Markdown takes it all as finished HTML. The classes keep MathJax away from dollar signs.
    html = part.inner_html.strip().replace("\n", "&#10;").replace("\r", "").replace("$", "&#36;")
    yield new_cell("markdown", f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>')
    yield from (new_cell("code", source) for source in code)
