"""Chromium, with the test server as its proxy for every host."""

import os
import shutil
from contextlib import contextmanager
from unittest import mock

import pytest
from selenium import webdriver

NEEDED = bool(os.environ.get("CI"))
FLAGS = (
    *("headless=new", "disable-gpu", "disable-dev-shm-usage", "disable-quic", "no-first-run"),
    *("disable-background-networking", "disable-component-update", "disable-sync"),
)


@contextmanager
def chromium(server, env):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        (pytest.fail if NEEDED else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in (*FLAGS, f"proxy-server=127.0.0.1:{server.port}"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.accept_insecure_certs = True  # the server's is from an authority made for the tests
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with mock.patch.dict(os.environ, env, clear=True):
        started = webdriver.Chrome(options, webdriver.ChromeService(driver))
    with started:
        started.execute_cdp_cmd(
            "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
        )
        yield started


@contextmanager
def new_tab(browser):
    """Open a tab with an empty cache, history and log. That takes a fraction of the time of a new browser."""
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    browser.execute_cdp_cmd("Network.clearBrowserCache", {})
    browser.get_log("browser")
    try:
        yield browser
    finally:
        browser.close()
        browser.switch_to.window(first)


def search(page, query):
    """The names that the front page shows for a query."""
    script = """
        const box = document.getElementById("search");
        box.value = arguments[0];
        box.dispatchEvent(new Event("input"));
        return [...document.querySelectorAll("#skills h2")].map((name) => name.textContent);
    """
    return page.execute_script(script, query)
