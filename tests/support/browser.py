"""The system's Chromium, which reaches nothing but loopback."""

import os
import shutil
import socket
from contextlib import contextmanager, nullcontext, suppress
from threading import Thread
from urllib.parse import urlsplit

import pytest
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.support.wait import WebDriverWait
from selenium_axe_python import Axe

from rejoinder.web.server import MAX_REQUEST_BYTES, address, listen

FLAGS = [
    "--headless=new",
    "--no-sandbox",  # it cannot start as root, or in most containers
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-sync",
    "--no-pings",
    "--window-size=1280,800",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    os.environ.update(SE_AVOID_STATS="true", SE_OFFLINE="true")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


@contextmanager
def serving(pages, again=None, max_bytes=MAX_REQUEST_BYTES):
    """`again` is the address of a server that has stopped, to come back at."""
    server = listen(pages, "127.0.0.1", urlsplit(again).port if again else 0, max_bytes)
    accept, accepted = server.get_request, []
    server.get_request = lambda: accepted.append(accept()) or accepted[-1]
    thread = Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield address(server)
    finally:
        server.shutdown()
        thread.join()
        for connection, _ in accepted:  # a browser opens some ahead, which a real exit would close
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def phone(browser):
    screen = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def select(browser, selector):
    return browser.find_elements("css selector", selector)


@contextmanager
def another_tab(browser, url):
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    browser.get(url)
    try:
        yield
    finally:
        browser.close()
        browser.switch_to.window(first)


def wait_until(browser, condition):
    try:
        return WebDriverWait(browser, 60, 0.1).until(lambda _: condition())
    except TimeoutException:
        pytest.fail(f"It never came. The page says:\n{select(browser, 'body')[0].text}")


def wait_for(browser, text):
    shown = "return document.readyState == 'complete' ? document.body.innerText : ''"
    wait_until(browser, lambda: text in browser.execute_script(shown))


def assert_accessible(browser):
    """By axe-core: wide and in the light, and then at a phone's width in the dark."""
    axe = Axe(browser)
    axe.inject()
    for screen, scheme in (nullcontext(), "light"), (phone(browser), "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        with screen:
            found = axe.run(options={"resultTypes": ["violations"]})["violations"]
            width = browser.execute_script("return document.documentElement.scrollWidth")
        assert not found, axe.report(found)
    assert width == 320


def press(browser, *keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()
