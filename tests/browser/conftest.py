import os

import pytest

from tests.browser.driver import Server, chromium, watched_page


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        if not launched:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium: run `playwright install chromium`")
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def page(browser, server):
    with watched_page(browser, server) as visitor:
        yield visitor
