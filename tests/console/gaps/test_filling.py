import io

import pandas as pd
from playwright.sync_api import expect

from tests.console.steps import EXAMPLES, assert_fits_a_phone, choose, download, press, settled, table_under

READINGS = EXAMPLES / "readings.csv"


def test_a_file_from_the_first_page_is_filled_drawn_compared_and_downloaded(page, server):
    fields = {"kind": "interval", "method": "linear"}
    answer = server.client.post("/v1/impute/file", data=fields, files={"file": READINGS.read_bytes()})
    expected = pd.read_csv(io.BytesIO(answer.content))
    page.goto(server.url)
    choose(page, READINGS, "readings")
    page.get_by_label("Method").select_option("linear")
    page.get_by_role("radio", name="Interval").check()
    settled(page)

    expect(page.locator(".tile", has_text="filled")).to_contain_text(str((expected["status"] == "estimated").sum()))
    expect(page.locator(".plot svg:visible")).to_have_count(3)
    page.get_by_label("Series").select_option("office")
    settled(page)
    expect(page.get_by_text("measured readings of office were hidden")).to_be_visible()
    errors = {row[0].split()[0]: float(row[1]) for row in table_under(page, "The methods compared")}
    assert set(errors) == {"auto", "lowess", "linear", "like_day", "vee"}
    assert errors["auto"] < errors["linear"]
    pd.testing.assert_frame_equal(download(page, "Download CSV"), expected)
    assert_fits_a_phone(page)


def test_a_refusal_brings_out_its_field_and_the_file_stays_chosen(page, server, tmp_path):
    rows = [f"03/04/2025 {hour:02}:00,{'' if hour == 9 else hour}" for hour in range(24)]
    (path := tmp_path / "day.csv").write_text("\n".join(["time,kWh", *rows]))
    page.expected_statuses = [422]
    page.goto(f"{server.url}/fill")
    page.get_by_role("radio", name="Interval").check()
    choose(page, path, "readings")

    expect(page.get_by_label("Day first")).to_be_focused()
    page.get_by_label("Day first").select_option("Yes")
    press(page, "Fill the gaps")
    expect(page.get_by_text("This series allows no comparison")).to_be_visible()
    assert list(download(page, "Download Excel").iloc[9][["timestamp", "status"]]) == [
        "2025-04-03T09:00:00",
        "estimated",
    ]
