"""release_assignment, which opens the exchange to every user, also closes the course to them."""

from nbgrader.exchange.default import ExchangeReleaseAssignment

from gridlab.course.privacy import close_to_students


class ReleaseAssignment(ExchangeReleaseAssignment):  # type: ignore[misc]
    def copy_files(self) -> None:
        for line in close_to_students(self.config, self.coursedir):
            self.log.warning("%s", line)
        super().copy_files()
