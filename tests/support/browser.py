"""Chromium for tests. Import the fixtures `browser` and `page` into a test module or a conftest."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
PATIENCE_MS = 180_000  # a guard against hanging, not a measure of speed


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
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

    def stop_outside(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    def failed(request):
        if request.failure != "net::ERR_ABORTED":  # a download, or a page that was left
            faults.append(f"{request.failure}: {request.url}")

    def logged(message):
        if message.type == "error" and "responded with a status" not in message.text:
            faults.append(message.text)

    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", stop_outside)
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
