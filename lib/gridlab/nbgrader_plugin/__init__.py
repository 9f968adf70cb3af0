"""What nbgrader_config.py plugs into nbgrader, so that its commands and the formgrader agree with gridlab's."""

from typing import Any

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions
from traitlets.config.loader import LazyConfigValue

from gridlab.lab.stubs import MakeStubs
from gridlab.nbgrader_plugin.converters import Autograder, FeedbackWriter, Releaser
from gridlab.nbgrader_plugin.exchange import ReleaseAssignment
from gridlab.nbgrader_plugin.sources import read_sources_as_gridlab_does
from gridlab.nbgrader_plugin.totals import ExportTotals, show_totals_in_formgrader
from gridlab.store.database import find_alembic
from gridlab.store.results import SEAL


def configure(c: Any) -> None:
    """Call this from nbgrader_config.py, with the result of get_config()."""
    find_alembic()
    ignored = c.CourseDirectory.get("ignore", CourseDirectory.ignore.default())
    if isinstance(ignored, LazyConfigValue):  # As after c.CourseDirectory.ignore.append(…).
        ignored = ignored.get_value(CourseDirectory.ignore.default())
    c.CourseDirectory.ignore = [*ignored, "hidden", SEAL]
    steps = GenerateAssignment.preprocessors.default()
    c.GenerateAssignment.preprocessors = [MakeStubs if step is ClearSolutions else step for step in steps]
    c.GenerateAssignment.exporter_class = Releaser
    # A clone has release/ already, so nbgrader would skip it, and leave it without labkit and without a gradebook.
    c.GenerateAssignment.force = True
    c.Autograde.exporter_class = Autograder
    c.GenerateFeedback.setdefault("exporter_class", FeedbackWriter)
    c.ExchangeFactory.setdefault("release_assignment", ReleaseAssignment)
    c.ExportApp.setdefault("plugin_class", ExportTotals)
    read_sources_as_gridlab_does(c)
    show_totals_in_formgrader()
