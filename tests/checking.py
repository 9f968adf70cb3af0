"""Put an answer through a check in this process."""

import linecache

from labkit import Check
from labkit.checks.trial import run_trial
from labkit.runner.perform import run_here


def verdict_on(source, check):
    namespace = {"__name__": "__main__", "In": ["", source]}
    linecache.cache["<checked answer>"] = (len(source), None, source.splitlines(keepends=True), "<checked answer>")
    exec(compile(source, "<checked answer>", "exec"), namespace)
    return run_trial(check._plan, lambda requests: run_here(requests, namespace, seconds=20), {})


def example(*arguments, gives, **options):
    """A check of f, worth 4 points, with this one example."""
    check = Check("f", points=4, **options)
    check.example(*arguments, gives=gives)
    return check
