"""One JupyterLab in Chromium for all the widget tests. Screenshots go to the folder that AVLAB_SCREENSHOTS names."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks import browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    if not browser.chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with browser.lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture
def look(request):
    def check(widget, name=""):
        """The widget must fit a laptop's screen."""
        widget.scroll_into_view_if_needed()
        if folder := os.environ.get("AVLAB_SCREENSHOTS"):
            widget.page.screenshot(path=Path(folder, f"{request.node.name[5:40]}{name}.png"))
        assert widget.evaluate("box => box.scrollWidth <= box.clientWidth + 2 && box.offsetHeight < 580")

    return check
