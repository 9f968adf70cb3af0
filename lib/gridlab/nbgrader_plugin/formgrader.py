"""The formgrader with gridlab's totals. By itself it adds up the grades, and shows no penalty."""

import sys
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import NbGraderException

from gridlab.errors import GridlabError
from gridlab.nbgrader_plugin.converters import Autograder
from gridlab.nbgrader_plugin.totals import LabTotals, totals_of
from gridlab.render.text import figure

_Row = dict[str, Any]


def show_totals_in_formgrader() -> None:
    """The formgrader has no setting for this, but makes its API by name for each request."""
    if handlers := sys.modules.get("nbgrader.server_extensions.formgrader.base"):
        vars(handlers)["NbGraderAPI"] = _formgrader_api


def _formgrader_api(*arguments: Any, **options: Any) -> Any:
    api = NbGraderAPI(*arguments, **options)
    is_ours = api.config.Autograde.get("exporter_class") is Autograder  # One server may hold other courses too.
    return _WithTotals(api) if is_ours else api


class _WithTotals:
    """Stands in front of nbgrader's API. A subclass would also be called for each of its inner steps."""

    def __init__(self, api: Any) -> None:
        vars(self)["_api"] = api

    def __getattr__(self, name: str) -> Any:
        return getattr(self._api, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._api, name, value)

    def get_submissions(self, lab: str) -> list[_Row]:
        return self._corrected(self._api.get_submissions(lab), lab)

    def get_submission(self, lab: str, student: str) -> _Row | None:
        row = self._api.get_submission(lab, student)
        return (self._corrected([row], lab) or [row])[0] if row else None

    def get_student_submissions(self, student: str) -> list[_Row]:
        rows = self._api.get_student_submissions(student)
        return [corrected for row in rows for corrected in self._corrected([row], row["name"])]

    def get_notebook_submissions(self, lab: str, notebook: str) -> list[_Row]:
        return self._corrected(self._api.get_notebook_submissions(lab, notebook), lab, by_notebook=True)

    def get_student_notebook_submissions(self, student: str, lab: str) -> list[_Row]:
        return self._corrected(self._api.get_student_notebook_submissions(student, lab), lab, by_notebook=True)

    def get_students(self) -> list[_Row]:
        return self._over_the_term(self._api.get_students())

    def get_student(self, student: str) -> _Row | None:
        row = self._api.get_student(student)
        return (self._over_the_term([row]) or [row])[0] if row else None

    def autograde(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.autograde(*arguments))

    def generate_feedback(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.generate_feedback(*arguments))

    def generate_assignment(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.generate_assignment(*arguments))

    def _corrected(self, rows: list[_Row], lab: str, by_notebook: bool = False) -> list[_Row]:
        if totals := self._totals(lab, [row["student"] for row in rows]):
            rows = [row for row in rows if row["student"] not in totals.dropped]
            for row in rows:
                if total := totals.of(row["student"], row["name"] if by_notebook else ""):
                    row.update(score=float(figure(total.score)), max_score=total.maximum)
        return rows

    def _over_the_term(self, rows: list[_Row]) -> list[_Row]:
        for lab in self._api.get_source_assignments():
            if totals := self._totals(lab, [row["id"] for row in rows]):
                rows = [row for row in rows if row["id"] not in totals.dropped]
                for row in rows:
                    row["score"] += totals.beyond_grades(row["id"])
                    row["max_score"] -= totals.bonus
        return rows

    def _totals(self, lab: str, students: list[str]) -> LabTotals | None:
        """A slip in the course's files must not shut the formgrader, which is where a source is mended."""
        try:
            return totals_of(self._api, lab, students)
        except GridlabError as error:
            self._api.log.error("The totals of %s are shown without penalties. %s", lab, error)
            return None


def _without_traceback(outcome: _Row) -> _Row:
    """nbgrader's own exception has been explained in the log already."""
    if f"{NbGraderException.__name__}: " in outcome.get("error", ""):
        del outcome["error"]
    return outcome
