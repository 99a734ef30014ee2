"""A fleet's pages, in Chromium: the demo fleet is read, and a new one is taken from its first file to a bill."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.console.steps import (
    IDLE_DIGITS,
    as_number,
    assert_reads_well,
    card,
    choose,
    download,
    follow,
    go_back,
    press,
    press_enter,
    table_under,
)
from tests.support.calls import ok, unique_name

FACTS = "meter_id,fact,value\nhome,multiplier,10"


@pytest.mark.usefixtures("either_width")
def test_the_morning_page_gives_the_apis_figures_and_leads_to_a_values_history(page, server):
    def api(end):
        return ok(server.client.get(f"/v1/fleets/demo/{end}"))

    run, work, held = api("runs")["items"][0], api("worklist"), api("exceptions")
    page.goto(server.url)
    follow(page, "demo")
    expect(page.locator(".tile", has_text="online the day before")).to_contain_text(f"{100 * run['online_rate']:.2f}")
    assert table_under(page, "Meters to visit")[0][0].split()[1:3] == [work["incidents"][0]["group"], "incident"]
    assert [row[0].split()[0] for row in table_under(page, "Bills on hold")] == [
        one["meter_id"] for one in held["items"][:5]
    ]
    districts = table_under(page, "Where to send crews")
    assert [row[0].split()[1] for row in districts] == [one["district"] for one in api("outlook")["districts"]]
    assert all(row[-1] for row in districts)
    expect(card(page, "Where to send crews").locator("td.words").first).to_be_visible()
    expect(card(page, "Scorecard")).to_contain_text("bounds held")
    assert_reads_well(page)

    follow(page, "Previous run")
    follow(page, "The whole work list")
    expect(page.get_by_text(f"This is how run {run['run'] - 1} left it")).to_be_visible()
    assert_reads_well(page)
    go_back(page)
    go_back(page)
    follow(page, "Meters")
    page.get_by_role("searchbox").fill("north-01")
    press_enter(page)
    follow(page, "north-01")
    follow(page, "Earlier")
    page.reload()
    assert_reads_well(page)
    follow(page, "3 Feb 2026, 03:00")
    expect(card(page, "What was decided")).to_contain_text("Values entered")
    assert as_number(table_under(page, "north-01")[0][1]) == 0.25
    assert_reads_well(page)


def test_a_new_fleet_goes_from_its_first_file_through_a_decision_to_a_bill(page, server, tmp_path):
    name, times = unique_name(), pd.date_range("2026-01-01", "2026-02-01", freq="h", inclusive="left")
    use = pd.Series(np.random.default_rng(0).uniform(1, 2, len(times)).round(3), times)
    away = use.mask((times >= "2026-01-20") & (times < "2026-01-24"), 0)
    readings = pd.DataFrame({"home": use, "away <b>": away}).rename_axis("time").reset_index()
    readings.melt("time", var_name="meter_id", value_name="kWh").to_csv(tmp_path / "january.csv", index=False)
    page.expected_statuses = [422]
    page.goto(f"{server.url}/fleets")
    follow(page, "Create a fleet")
    page.get_by_role("radio", name="Interval").check()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("A reading every").select_option("An hour")
    page.get_by_label("Collection target").fill("98,5 %")
    page.get_by_label("Tariff bands").fill("peak: mon-fri 16-20")
    page.get_by_label("Country").fill("Narnia")
    press(page, "Create")
    expect(page.get_by_label("Country")).to_be_focused()
    assert_reads_well(page)
    page.reload()
    page.get_by_label("Country").fill("GB")
    press_enter(page)

    options = ok(server.client.get(f"/v1/fleets/{name}"))["options"]
    assert (options["step"], options["target"], options["tariff"]["bands"][0]["start"]) == ("PT1H", 98.5, "16:00:00")
    follow(page, "Settings")
    press(page, "Save")
    assert ok(server.client.get(f"/v1/fleets/{name}"))["options"] == options

    choose(page, tmp_path / "january.csv", "meter readings")
    press(page, "Deliver")
    follow(page, "Go on to a run")
    expect(page.get_by_label("Settle the days before")).to_have_value("1\xa0Feb\xa02026")
    assert_reads_well(page)
    press(page, "Run")
    follow(page, "See the morning page")
    assert_reads_well(page)

    follow(page, "Look at away <b>", exact=False)
    page.get_by_role("radio", name="Accept").check()
    page.get_by_label("Reason").fill("They were on holiday.")
    press_enter(page)
    assert table_under(page, "most energy at stake")[0][-1] == "decided"
    assert_reads_well(page)
    press(page, "Run again now")
    follow(page, "See the morning page")
    expect(page.get_by_text("No bill is on hold")).to_be_visible()

    follow(page, "Totals")
    shown = {row[0]: (as_number(row[1]), row[-1]) for row in table_under(page, "Jan 2026")}
    assert shown == {
        "home": (pytest.approx(use.sum(), abs=0.005), "billable"),
        "away <b>": (pytest.approx(away.sum(), abs=0.005), "billable"),
    }
    table = download(page, "Download CSV", f"{name}-totals-2026-01-01-to-2026-01-31.csv")
    expected = server.client.get(f"/v1/fleets/{name}/totals", params={"format": "csv"})
    pd.testing.assert_frame_equal(table, pd.read_csv(io.BytesIO(expected.content)).round(6))
    assert_reads_well(page)

    follow(page, "Billed? Close this period")
    press(page, "Close the period")
    expect(page.get_by_text("No reading of it has changed since")).to_be_visible()
    [period] = ok(server.client.get(f"/v1/fleets/{name}/periods"))["items"]
    assert (period["start"], period["end"], period["run"]) == ("2026-01-01", "2026-02-01", 2)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Reopen")
    expect(page.get_by_text("There are none yet")).to_be_visible()

    follow(page, "Meters")
    for what, content in (("a roster", "Meter ID;District\nhome;east\nnew;east"), ("the facts", FACTS)):
        (tmp_path / "list.csv").write_text(content)
        choose(page, tmp_path / "list.csv", what)
        press(page, f"Take in {what}")
    expect(page.get_by_text("The file named 1 meter. The next run")).to_be_visible()
    home = ok(server.client.get(f"/v1/fleets/{name}/meters", params={"meter_id": "home"}))["items"][0]
    assert (home["group"], home["facts"][0]["multipliers"][0]["value"]) == ("east", 10)

    follow(page, "Bills on hold")
    page.get_by_text("Undo", exact=True).click()
    page.get_by_label("Reason").fill("The wrong meter.")
    press_enter(page)
    follow(page, "Deliver and run")
    page.get_by_label("Settle the days before").fill("3/2/2026")
    page.reload()
    expect(page.get_by_label("Settle the days before")).to_have_value("3/2/2026")
    page.get_by_text("Withdraw", exact=True).click()
    page.get_by_label("Reason").fill("A test file.")
    press_enter(page)
    assert ok(server.client.get(f"/v1/fleets/{name}/decisions"))["items"][0]["undone"]["reason"] == "The wrong meter."
    assert ok(server.client.get(f"/v1/fleets/{name}/deliveries/1"))["withdrawn"]["reason"] == "A test file."


@pytest.mark.parametrize(
    ("path", "entries", "words"),
    [
        ("periods", {"start": "1 Feb 2026", "end": "1 Mar 2026", "billed": 1}, "has come since"),
        ("periods", {"start": "1 Mar 2026", "end": "1 Feb 2026"}, "“Until” must be after “From”"),
        ("runs", {"as_of": "soon"}, "“Settle the days before”: "),
        ("meters", {"list": "roster"}, "“Roster” has no column meter_id"),
    ],
)
def test_a_refusal_names_the_field_as_its_form_does(client, path, entries, words):
    billed = {"billed": ok(client.get("/v1/fleets/demo"))["run"]}
    response = client.post(f"/fleets/demo/{path}", data=billed | entries, files={"file": ("a.csv", "a,b\n1,2\n")})
    assert response.is_client_error and words in response.text


@pytest.mark.parametrize("path", ["/fleets/demo/totals", "/fleets/demo/worklist", "/models/demo-rate/forecast"])
def test_a_download_has_no_idle_digits(client, path):
    assert not IDLE_DIGITS.search(client.get(path, params={"download": "csv"}).raise_for_status().text)


def test_a_new_fleet_never_replaces_one_of_the_same_name(client):
    before = ok(client.get("/v1/fleets/demo"))
    response = client.post("/new-fleet", data={"name": "demo", "kind": "interval", "step": "PT1H"})
    assert (response.status_code, ok(client.get("/v1/fleets/demo"))) == (409, before)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/fleets/none", 404),
        ("/fleets/demo?run=999", 404),
        ("/fleets/demo?run=1&district=nowhere", 200),
        ("/fleets/demo/meter?meter=none", 404),
        ("/fleets/demo/meter?meter=hills-03&from=0001-01-01T00:00&until=9999-12-31T00:00", 200),
        ("/fleets/demo/meter?meter=hills-03&from=2026-02-02T00:00&until=2026-02-01T00:00", 200),
        ("/fleets/demo/history?meter=hills-03&at=soon", 422),
        ("/fleets/demo/totals?start=31/12/2026&end=1+Jan+2020", 200),
        ("/fleets/demo/totals?by=day&meter_id=none", 200),
        ("/fleets/demo/meters?find=%00", 200),
    ],
)
def test_an_odd_address_gets_a_page(client, path, status):
    response = client.get(path, headers={"Accept": "text/html"})
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
