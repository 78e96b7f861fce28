import pytest

from support.browser import chromium


@pytest.fixture(scope="session")
def shared_browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def browser(shared_browser):
    """A page that was left open would go on calling its server's port."""
    yield shared_browser
    shared_browser.get("about:blank")
