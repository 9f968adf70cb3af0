"""Fill in the templates beside this file. Every value is escaped unless it is already Markup."""

import functools
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from gridlab.returning.pages import text
from gridlab.returning.pages.counterexample import illustrated_card
from gridlab.run.drawings import terminal_html


def render(template: str, **values: object) -> bytes:
    """The page in UTF-8. A lone surrogate in a student's text becomes a question mark."""
    return _environment().get_template(template).render(values).encode(errors="replace")


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(
            lambda name: (files("gridlab.returning.pages") / "templates" / name).read_text(encoding="utf-8")
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        card=illustrated_card,
        listing=text.listing,
        prose=text.prose,
        remark=text.remark,
        terminal=terminal_html,
        sentence=text.sentence,
        number=text.number,
        counted=text.counted,
    )
    return environment
