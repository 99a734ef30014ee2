import io
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.console.steps import (
    EXAMPLES,
    as_number,
    assert_reads_well,
    choose,
    download,
    follow,
    go_back,
    press,
    press_enter,
    table_under,
)

READINGS = EXAMPLES / "readings.csv"


def stretch_in_view(page):
    chart = page.locator("#chart")
    return pd.Timestamp(chart.get_attribute("data-from")), pd.Timestamp(chart.get_attribute("data-until"))


@pytest.mark.usefixtures("either_width")
def test_a_file_from_the_first_page_is_sent_once_then_listed_drawn_compared_and_downloaded(page, server):
    settings = {"kind": "interval", "decimals": 6}
    answer = server.client.post("/v1/impute/file", data=settings, files={"file": READINGS.read_bytes()})
    expected, posts = pd.read_csv(io.BytesIO(answer.content)), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto(server.url)
    choose(page, READINGS, "meter readings")
    page.get_by_role("radio", name="Power").check()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("radio", name="Interval")).to_be_focused()
    press_enter(page)

    expect(page.locator(".tile", has_text="filled")).to_contain_text(str((expected["status"] == "estimated").sum()))
    pd.testing.assert_frame_equal(download(page, "Download CSV", "readings-filled.csv"), expected)
    assert_reads_well(page)
    follow(page, "office", exact=False)
    expect(page.locator(".plot svg:visible")).to_have_count(1)
    assert_reads_well(page)

    first, last = stretch_in_view(page)
    with page.expect_navigation():
        page.locator(".plot svg:visible").click()
    start, end = stretch_in_view(page)
    assert first < start < end < last
    assert (end - start) / (last - first) == pytest.approx(0.25, abs=0.01)
    follow(page, "Later")
    assert stretch_in_view(page)[0] == end
    go_back(page)
    assert stretch_in_view(page) == (start, end)
    plot = page.locator(".plot svg:visible")
    plot.scroll_into_view_if_needed()
    box, (left, right) = plot.bounding_box(), map(float, plot.get_attribute("data-axis").split())
    at = [{"x": box["width"] * (left + share * (right - left)), "y": 80} for share in (0.2, 0.7)]
    with page.expect_navigation():
        plot.drag_to(plot, source_position=at[0], target_position=at[1])
    assert [(edge - start) / (end - start) for edge in stretch_in_view(page)] == pytest.approx([0.2, 0.7], abs=0.01)

    follow(page, "Methods compared")
    errors = {row[0].split()[0]: float(row[1]) for row in table_under(page, "The methods compared")}
    assert len(errors) == 5
    assert errors["Automatic"] < errors["Straight"]
    assert len(posts) == 1


def test_a_refusal_brings_out_its_field_and_the_file_stays_chosen(page, server, tmp_path):
    rows = [f"03/04/2025 {hour:02}:00,{'' if hour == 9 else hour}" for hour in range(24)]
    (path := tmp_path / "day.csv").write_text("\n".join(["time,kWh", *rows]))
    page.goto(f"{server.url}/fill")
    page.get_by_role("radio", name="Interval").check()
    choose(page, path, "meter readings")

    expect(page.get_by_label("Day first")).to_be_focused()
    assert_reads_well(page)
    page.get_by_label("Day first").select_option("Yes")
    press(page, "Fill the gaps")
    assert list(download(page, "Download Excel").iloc[9][["timestamp", "status"]]) == [
        "2025-04-03T09:00:00",
        "estimated",
    ]

    address = page.url
    press(page, "Remove them now")
    assert not list(server.data_dir.rglob(parse_qs(urlsplit(address).query)["file"][0]))
    page.goto(address)
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    expect(page.get_by_label("Day first")).to_have_value("true")


def test_a_dead_meter_comes_first_and_a_gap_left_empty_counts_as_the_longest(page, server, tmp_path):
    times = pd.date_range("2025-03-03", periods=20 * 24, freq="h")
    use = pd.Series(np.random.default_rng(0).uniform(1, 2, len(times)).round(3))
    gappy = use.mask(use.index.isin([50, 51, *range(200, 272)]))
    pd.DataFrame({"time": times, "sound": use, "gappy": gappy, "dead": np.nan}).melt(
        "time", var_name="meter_id", value_name="kWh"
    ).to_csv(tmp_path / "three.csv", index=False)
    page.goto(f"{server.url}/fill?kind=interval&max_gap=2")
    choose(page, tmp_path / "three.csv", "meter readings")
    dead, held, sound = table_under(page, "worst first")
    assert [row[0].split()[0] for row in (dead, held, sound)] == ["dead", "gappy", "sound"]
    assert dead[1] == "No readings" and "on hold" in dead[4]
    assert "on hold" in held[4] and "11\xa0Mar\xa02025, 08:00" in held[4]
    assert as_number(sound[1]) == pytest.approx(use.sum(), abs=0.005) and sound[4].startswith("billable")

    follow(page, "gappy", exact=False)
    assert [row[1:] for row in table_under(page, "The longest gaps")] == [["72", "Left empty"], ["2", "Filled"]]
    follow(page, "Previous meter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("dead")
    assert_reads_well(page)


def test_settings_too_long_for_an_address_are_held_like_the_file(client):
    meters = "\n".join(f"absent-{number:04}" for number in range(400))
    sent = client.post("/fill", data={"kind": "interval", "meters": meters}, files={"file": READINGS.read_bytes()})
    assert len(sent.headers["location"]) < 100
    assert "absent-0399" in client.get(sent.headers["location"], params=None).text


def test_a_file_of_facts_and_a_typed_tariff_reach_the_totals(page, server, tmp_path):
    times = pd.date_range("2025-03-03", periods=14 * 24, freq="h")
    use = pd.Series(np.random.default_rng(0).uniform(1, 2, len(times)).round(3), times)
    pd.DataFrame({"meter_id": "A", "time": times, "kWh": use}).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "facts.csv").write_text("meter_id,fact,value\nA,multiplier,10\n")
    page.goto(f"{server.url}/fill?kind=interval&tariff=peak: mon-fri 16-20")
    page.get_by_text("Add what you know").click()
    choose(page, tmp_path / "facts.csv", "the facts")
    choose(page, tmp_path / "a.csv", "meter readings")
    page.locator(".result td a").click()
    expect(page.locator(".headline")).to_contain_text(f"{10 * use.sum():,.2f}")
    peak = use[(times.day_of_week < 5) & (times.hour >= 16) & (times.hour < 20)]
    expect(page.get_by_role("row", name="peak")).to_contain_text(f"{10 * peak.sum():,.2f}")
