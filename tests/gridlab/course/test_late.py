from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from gridlab.course.late import Deadline, penalty

LONDON = ZoneInfo("Europe/London")


def at(text, fold=0):
    return datetime.fromisoformat(text).replace(tzinfo=LONDON, fold=fold)


@pytest.mark.parametrize("zone", [LONDON, UTC])
@pytest.mark.parametrize(
    ("due", "grace", "submitted", "lost"),
    [
        ("2030-01-15 17:00", 0, at("2030-01-10 09:00"), 0),
        ("2030-01-15 17:00", 0, at("2030-01-15 17:00"), 0),
        ("2030-01-15 17:00", 0, at("2030-01-15 17:00:01"), 0.1),
        ("2030-01-15 17:00", 0, at("2030-01-16 17:00"), 0.1),
        ("2030-01-15 17:00", 0, at("2030-01-16 17:01"), 0.2),
        ("2030-01-15 17:00", 15, at("2030-01-15 17:15"), 0),
        ("2030-01-15 17:00", 15, at("2030-01-15 17:16"), 0.1),
        ("2030-01-15 17:00", 0, at("2031-01-15 17:00"), 1),
        # The clocks go forward on 31 March and back on 27 October.
        ("2030-03-30 17:00", 0, at("2030-03-31 17:00"), 0.1),
        ("2030-03-30 17:00", 0, at("2030-03-31 17:30"), 0.2),
        ("2030-03-31 00:50", 30, at("2030-03-31 02:10"), 0),
        ("2030-10-26 17:00", 0, at("2030-10-27 16:30"), 0.1),
        ("2030-10-26 17:00", 0, at("2030-10-27 17:01"), 0.2),
        ("2030-10-27 01:30", 0, at("2030-10-27 01:10", fold=1), 0.1),
    ],
)
def test_a_day_that_has_begun_counts_in_full(due, grace, submitted, lost, zone):
    deadline = Deadline(at(due), timedelta(minutes=grace), 10)
    assert penalty(submitted.astimezone(zone), at(due).astimezone(zone), deadline) == pytest.approx(lost)


def test_nothing_is_lost_unless_a_penalty_is_set():
    due = at("2030-01-15 17:00")
    assert penalty(at("2030-02-15 17:00"), due, Deadline(due)) == 0


def test_an_extension_moves_one_students_date_and_only_later():
    due, later = at("2030-01-15 17:00"), at("2030-01-20 17:00")
    deadline = Deadline(due, extensions={"s001": later, "s002": at("2030-01-14 17:00")})
    assert [deadline.due_for(student) for student in ("s001", "s002", "s003")] == [later, due, due]
