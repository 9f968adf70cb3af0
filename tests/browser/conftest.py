"""Fixtures for tests in a real browser."""

import os
from contextlib import ExitStack

import pytest

from browser import driving

# To emulate a GPU costs more than it gains, and so does optimising Pyodide for a page that lives half a minute.
_THRIFTY = ["--disable-gpu", "--js-flags=--liftoff-only"]


@pytest.fixture(scope="module")
def browser():
    """Chromium. Playwright keeps an event loop running, so it is closed before the next module's tests."""
    if not driving.find_browser():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(driving.NO_BROWSER)
    with driving.chromium(*_THRIFTY) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1200, "height": 1000}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def jupyterlab(browser):
    """`jupyterlab(folder, *options, env={...})` serves a folder until the module ends. Open `.url("formgrader")`."""
    with ExitStack() as servers:
        yield lambda folder, *options, env=None: servers.enter_context(driving.serve(folder, *options, env=env))
