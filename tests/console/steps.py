"""What a person does on the console's pages."""

import re
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 720}
IDLE_DIGITS = re.compile(r"\.\d{7}")
PREFIX = "/tools/gridseer"
ADMIN_KEY = 'an admin; "key"'
PROGRAMMERS_WORDS = re.compile(r"`|\bnull\b|\bNone\b|\bnan\b|/v1/|\de[-+]\d|\banchor|\balias|Meter meter")


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")
    settled(page)


def follow(page, name, exact=True):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=exact).click()


def go_back(page):
    with page.expect_event("load"):
        page.evaluate("history.back()")


def choose(page, path, what):
    page.get_by_label(f"File of {what}").set_input_files(path)
    settled(page)


def download(page, link, name=None):
    with page.expect_download() as started:
        page.get_by_role("link", name=link, exact=True).click()
    file = started.value
    assert name in (None, file.suggested_filename)
    if file.suggested_filename.endswith(".csv"):
        return pd.read_csv(file.path())
    return pd.read_excel(file.path(), engine="openpyxl")


def card(page, heading):
    return page.locator(".card", has=page.get_by_role("heading", name=heading))


def table_under(page, heading):
    rows = card(page, heading).locator("tbody tr").all()
    return [[cell.strip() for cell in row.locator("td").all_inner_texts()] for row in rows]


def as_number(text):
    return float(text.split()[0].replace(",", "").replace("−", "-"))


def headline(page):
    return as_number(page.locator(".headline").first.inner_text())


def assert_reads_well(page):
    """The page fits a phone, and has none of the words that only a programmer knows."""
    assert not PROGRAMMERS_WORDS.findall(page.locator("main").inner_text())
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.set_viewport_size(size)
