"""Fetch the picture that an answer draws, for its card."""

import pickle
import re

from labkit.checks.cases import Case, Outcome
from labkit.checks.explain import plot_panel
from labkit.checks.verdict import Panel
from labkit.runner.messages import Runner, read_reply

_PNG = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/=]{1,400000}")


def photo(case: Case, outcome: Outcome, runner: Runner) -> tuple[Panel, ...]:
    """The panel of what was drawn, if anything was. Only this one case pays for a picture."""
    if not case.terms.plot or outcome.reply.fault or not (drawn := case.result(outcome.reply)):
        return ()
    inner, _ = pickle.loads(case.request.arguments)
    picture = read_reply(runner([case.request._replace(arguments=pickle.dumps((inner, True)))])[0]).value
    is_picture = isinstance(picture, str) and _PNG.fullmatch(picture)
    return (plot_panel("yours", drawn, picture if is_picture else ""),)
