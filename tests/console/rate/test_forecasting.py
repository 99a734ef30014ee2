import pandas as pd
import pytest
from playwright.sync_api import expect

from gridseer.presentation.figures import day
from tests.console.steps import (
    EXAMPLES,
    PHONE,
    as_number,
    assert_reads_well,
    card,
    choose,
    download,
    follow,
    press_enter,
    table_under,
)
from tests.online_rate.fleets import district_fleet
from tests.support.calls import ok, records, train, unique_name


def test_the_week_follows_the_latest_days_with_districts_ranked(page, server, tmp_path):
    history = pd.read_csv(EXAMPLES / "fleet.csv").iloc[:-20]
    history.to_csv(tmp_path / "latest.csv", index=False)
    body = {"model": "demo-rate", "history": records(history), "threshold": {"*": 98, "north": 99.5}}
    expected = ok(server.client.post("/v1/online-rate/forecast", json=body))
    page.goto(f"{server.url}/models/demo-rate/forecast")
    expect(page.get_by_text("continues from the end of the training table")).to_be_visible()

    page.get_by_text("Other targets for some districts").click()
    page.get_by_label("Targets of districts").fill("nowhere: 99,5")
    choose(page, tmp_path / "latest.csv", "the latest days")
    expect(page.get_by_label("Collection target")).to_be_focused()
    page.get_by_label("Targets of districts").fill("north: 99,5")
    page.get_by_label("Collection target").fill("98 %")
    press_enter(page)
    page.reload()

    expect(page.get_by_role("heading", name=f"The 7 days after {day(history['date'].iloc[-1])}")).to_be_visible()
    expect(page.locator(".plot svg:visible")).to_have_count(3)
    ranked = [row[0].split()[1] for row in table_under(page, "Where to send crews")]
    assert ranked == [district["district"] for district in expected["districts"]]
    assert ranked[0] == "north"
    table = download(page, "Download CSV")
    assert list(table["forecast"][:7]) == pytest.approx([one["value"] for one in expected["forecasts"]], abs=5e-7)
    assert len(table) == 7 * 4
    assert_reads_well(page)


def test_on_a_phone_a_district_in_trouble_shows_its_cause_and_its_past(page, server, tmp_path):
    name, fleet = unique_name(), district_fleet({"east": 0.99, "west": 0.99}, days=70)
    down = (fleet["district"] == "west") & (fleet["date"] >= fleet["date"].iloc[-4])
    fleet.loc[down, "no_signal"] += 100
    fleet.loc[down, "online_rate"] -= 100 / fleet.loc[down, "expected"]
    fleet["planned"] = (fleet.index % 9 == 3).astype(int)
    fleet["online_rate"] -= 0.03 * fleet["planned"]
    settings = {"threshold": 98, "horizon_days": 2, "rfe_repeats": 3, "known_ahead": ["planned"]}
    train(server.client, name, "online-rate", rows=records(fleet), **settings)
    page.set_viewport_size(PHONE)
    page.goto(f"{server.url}/models/{name}/forecast")

    first = card(page, "Where to send crews").locator("tbody tr").first
    expect(first).to_contain_text("west")
    expect(first.get_by_text("no_signal")).to_be_visible()
    follow(page, "east")
    expect(page.locator("#district")).to_contain_text("So far")
    expect(page.locator("#district h3")).to_have_text(["east"])

    east = card(page, "Where to send crews").locator("tbody tr", has_text="east").locator(".tag")
    usual_risk = east.inner_text()
    tomorrow = pd.Timestamp(fleet["date"].iloc[-1]) + pd.Timedelta(days=1)
    (tmp_path / "plans.csv").write_text(f"date,district,planned\n{tomorrow:%Y-%m-%d},east,1\n")
    choose(page, tmp_path / "plans.csv", "the days to come")
    assert as_number(east.inner_text().lstrip("<>")) > 50 > as_number(usual_risk.lstrip("<>"))
    assert_reads_well(page)
