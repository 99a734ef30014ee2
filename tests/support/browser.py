"""Chromium for tests. Import the fixtures `browser` and `page` into a test module or a conftest."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

# No other machine has an address, so a request to one fails. Drawing through an emulated GPU is slow.
FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]
PATIENCE_MS = 180_000  # a guard against hanging, not a measure of speed


class Chromium:
    """A page with the methods of `firefox.Firefox`, for a test that runs in both."""

    def __init__(self, page):
        self._page = page
        self.value, self.resize, self.open = page.evaluate, page.set_viewport_size, page.goto

    def press(self, *keys):
        for key in keys:
            self._page.keyboard.press(key)

    def choose(self, path):
        self._page.locator("[type=file]").first.set_input_files(path)

    def loading(self):
        return self._page.expect_event("load")


@contextmanager
def chromium():
    # The whole browser spends several times as much processor time, on a window that nobody sees.
    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A page whose test fails on a failed request, a request to another machine, or a script error.

    A test that provokes refusals lists their statuses, in order, in `page.expected_statuses`.
    """
    context = browser.new_context(ignore_https_errors=True)  # the tests' own proxy signs for itself
    context.set_default_timeout(PATIENCE_MS)
    faults, statuses = [], []

    def failed(request):
        if request.failure != "net::ERR_ABORTED":  # a download, or a page that was left
            faults.append(f"{request.failure}: {request.url}")

    def logged(message):
        if message.type == "error" and "responded with a status" not in message.text:
            faults.append(message.text)

    context.on("requestfailed", failed)
    context.on("response", lambda response: response.status < 400 or statuses.append((response.status, response.url)))
    context.on("console", logged)
    context.on("weberror", lambda error: faults.append(str(error.error)))
    page = context.new_page()
    page.expected_statuses = []
    yield page
    context.close()
    assert faults == []
    assert [status for status, _ in statuses] == page.expected_statuses, statuses
