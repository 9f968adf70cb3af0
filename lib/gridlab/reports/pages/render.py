"""Fill in the templates beside this file. Every value is escaped unless it is already Markup."""

import functools

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gridlab.render.text import counted, figure, sentence
from gridlab.reports.pages import text
from gridlab.reports.pages.counterexample import illustrated_card
from gridlab.sandbox.drawings import terminal_html


def render(template: str, **values: object) -> bytes:
    """The page in UTF-8. A lone surrogate in a student's text becomes a question mark."""
    return templates_of("gridlab.reports.pages").get_template(template).render(values).encode(errors="replace")


@functools.cache
def templates_of(package: str) -> Environment:
    """The package's own templates, which may include those beside this file."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("gridlab.reports.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        card=illustrated_card,
        counted=counted,
        listing=text.listing,
        number=figure,
        prose=text.prose,
        remark=text.remark,
        sentence=sentence,
        terminal=lambda printed: Markup(terminal_html(printed)),
    )
    return environment
