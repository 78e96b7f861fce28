"""The system's Chromium, which reaches nothing but loopback."""

import os
import shutil
from contextlib import contextmanager
from threading import Thread

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from rejoinder.web.server import address, listen

FLAGS = [
    "--headless=new",
    "--no-sandbox",  # it cannot start as root, or in most containers
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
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
def serving(pages):
    server = listen(pages, "127.0.0.1", 0)
    thread = Thread(target=server.serve_forever)
    thread.start()
    try:
        yield address(server)
    finally:
        server.shutdown()
        thread.join()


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


def wait_for(browser, text):
    shown = "return document.readyState == 'complete' ? document.body.innerText : ''"
    WebDriverWait(browser, 60, 0.05).until(lambda _: text in browser.execute_script(shown))


def press(browser, *keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()
