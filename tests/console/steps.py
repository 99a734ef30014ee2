"""What a person does on the console's pages."""

from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
PHONE = {"width": 390, "height": 800}


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def choose(page, path, holds):
    page.locator(f"[data-holds={holds}]").set_input_files(path)
    settled(page)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    file = started.value
    return (
        pd.read_csv(file.path())
        if file.suggested_filename.endswith(".csv")
        else pd.read_excel(file.path(), engine="openpyxl")
    )


def table_under(page, heading):
    card = page.locator(".card", has=page.get_by_role("heading", name=heading))
    return [[cell.strip() for cell in row.locator("td").all_inner_texts()] for row in card.locator("tbody tr").all()]


def assert_fits_a_phone(page):
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.set_viewport_size(desktop)
