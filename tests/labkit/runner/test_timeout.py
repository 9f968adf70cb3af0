"""A limit counts the code's own time. The browser's alarm is tested in tests/browser/test_site.py."""

import time

import pytest

from labkit.runner.timeout import PATIENCE, TimeIsUp, paused, time_limit

SECONDS = 0.4
TOO_LONG = SECONDS * PATIENCE + 0.2


def spin():
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass


def test_a_pause_is_not_counted_and_the_clock_runs_on_after_it():
    waited = False
    with pytest.raises(TimeIsUp), time_limit(SECONDS):
        with paused():
            time.sleep(TOO_LONG)
        waited = True
        spin()
    assert waited


@pytest.mark.parametrize("gives_way", [True, False])
def test_an_outer_limit_counts_an_inner_one_unless_it_gives_way(gives_way):
    finished = False
    with pytest.raises(TimeIsUp), time_limit(SECONDS, gives_way):
        with time_limit(60):
            time.sleep(TOO_LONG if gives_way else 30)
        finished = True
        spin()
    assert finished == gives_way
