import shutil

import pytest

from support.browser import chromium
from support.pages import page_root


@pytest.fixture(scope="session")
def shared_browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def browser(shared_browser):
    """A page that was left open would go on calling its server's port."""
    yield shared_browser
    shared_browser.get("about:blank")


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    return page_root(tmp_path_factory.mktemp("page"))


@pytest.fixture
def root(indexed, tmp_path):
    return shutil.copytree(indexed, tmp_path / "root")
