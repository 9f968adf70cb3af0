"""Fill in the templates beside this file. Every value is escaped unless it is already Markup."""

import functools

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gridlab.render.code import listing
from gridlab.render.markdown import safe_markdown
from gridlab.render.outputs import terminal_html
from gridlab.render.text import counted, figure, sentence
from gridlab.reports.pages.counterexample import illustrated_card
from gridlab.reports.pages.points import terms_of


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
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        card=illustrated_card,
        counted=counted,
        listing=listing,
        number=figure,
        prose=lambda answer: Markup(safe_markdown(answer)),
        remark=lambda comment: Markup(safe_markdown(comment, links=True, breaks=True)),
        sentence=sentence,
        terms=terms_of,
        terminal=lambda printed: Markup(terminal_html(printed)),
    )
    return environment
