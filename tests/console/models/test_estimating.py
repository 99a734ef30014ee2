import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.console.steps import EXAMPLES, assert_fits_a_phone, choose, download, follow, press, settled, table_under
from tests.support.calls import ok, records

PROJECT = {"year": 2022, "voltage_kv": 220, "length_km": 48.5, "circuits": 2, "terrain": "hilly"}


def headline(page):
    return float(page.locator(".headline").inner_text().split()[0].replace(",", ""))


def test_a_typed_project_gets_the_apis_estimate_with_its_reasons(page, server):
    body = {"model": "demo-cost", "rows": [PROJECT], "explain": True}
    [expected] = ok(server.client.post("/v1/project-cost/predict", json=body))["predictions"]
    page.goto(f"{server.url}/models/demo-cost/predict")
    assert headline(page) > 0

    for name, value in PROJECT.items():
        control = page.get_by_label(name, exact=True)
        control.select_option(value) if name == "terrain" else control.fill(str(value))
    expect(page.locator(".result")).to_have_attribute("inert", "")
    press(page, "Estimate")
    assert headline(page) == pytest.approx(expected["value"], rel=1e-3)
    expect(page.locator(".headline")).to_contain_text("in unadjusted prices")
    assert [row[0] for row in table_under(page, "What drives it")] == [one["column"] for one in expected["drivers"]]
    assert [row[0] for row in table_under(page, "Similar past")] == [one["name"] for one in expected["similar"]]
    assert_fits_a_phone(page)

    page.get_by_label("A quote to judge").fill(str(2 * expected["value"]))
    press(page, "Estimate")
    expect(page.get_by_text("The quote of")).to_contain_text("is high")


def test_a_typical_day_is_estimated_and_a_bad_count_is_refused_in_place(page, server):
    page.expected_statuses = [422]
    page.goto(f"{server.url}/models/demo-rate/predict")
    typical = headline(page)
    page.get_by_label("no_signal").fill("200")
    press(page, "Estimate")
    assert 90 < headline(page) < typical - 3 < 97

    page.get_by_label("no_signal").fill("-4")
    press(page, "Estimate")
    expect(page.get_by_role("alert")).to_contain_text("no_signal")
    expect(page.get_by_label("no_signal")).to_have_value("-4")
    expect(page.locator(".headline")).to_have_count(0)


def test_a_file_comes_back_estimated_or_judged(page, server):
    body = {"model": "demo-cost", "rows": records(pd.read_csv(EXAMPLES / "projects.csv"))}
    expected = ok(server.client.post("/v1/project-cost/predict", json=body))["predictions"]
    page.goto(f"{server.url}/models/demo-cost")
    follow(page, "Estimate a file")
    choose(page, EXAMPLES / "projects.csv", "rows")
    expect(page.get_by_text("Together they come to")).to_be_visible()
    assert list(download(page, "Download Excel")["estimate"]) == pytest.approx([one["value"] for one in expected])

    page.get_by_label("Judge the costs").check()
    settled(page)
    assert set(download(page, "Download CSV")["verdict"]) == {"low", "typical", "high"}
    assert_fits_a_phone(page)


def test_a_file_of_days_is_shown_by_date(page, server):
    page.goto(f"{server.url}/models/demo-rate/file")
    choose(page, EXAMPLES / "fleet.csv", "rows")
    first = pd.read_csv(EXAMPLES / "fleet.csv").iloc[0]
    _, day, rate, *_ = table_under(page, "estimates")[0]
    assert day == first["date"]
    assert float(rate.split()[0]) == pytest.approx(100 * first["online_rate"], abs=0.3)
