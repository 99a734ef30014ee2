from datetime import date

import pandas as pd
import pytest
from playwright.sync_api import expect

from gridseer.console.models.typed_rows import starting_row
from tests.console.steps import (
    EXAMPLES,
    IDLE_DIGITS,
    assert_reads_well,
    choose,
    download,
    follow,
    go_back,
    headline,
    press,
    press_enter,
    table_under,
)
from tests.support.calls import ok, records, train, unique_name

PROJECT = {"year": 2022, "voltage_kv": 220, "length_km": 48.5, "circuits": 2, "terrain": "hilly"}
PROJECTS = pd.read_csv(EXAMPLES / "projects.csv")


def estimate_of(server, project, model="demo-cost", **fields):
    body = {"model": model, "rows": [project], "explain": True, **fields}
    return ok(server.client.post("/v1/project-cost/predict", json=body))["predictions"][0]


def type_in(page, project):
    for name, value in project.items():
        control = page.get_by_label(name, exact=True)
        control.select_option(value) if name == "terrain" else control.fill(str(value).replace(".", ","))


@pytest.mark.usefixtures("either_width")
def test_a_typed_project_gets_the_apis_estimate_with_its_reasons(page, server):
    expected = estimate_of(server, PROJECT)
    page.goto(f"{server.url}/models/demo-cost/predict")
    expect(page.get_by_label("year", exact=True)).to_have_value(str(date.today().year))

    type_in(page, PROJECT)
    expect(page.locator(".result")).to_have_attribute("inert", "")
    press(page, "Estimate")
    expect(page.locator(".headline")).to_be_in_viewport()
    assert headline(page) == pytest.approx(expected["value"], rel=1e-3)
    expect(page.locator(".headline")).to_contain_text("in unadjusted prices")
    assert [row[0] for row in table_under(page, "What drives it")] == [one["column"] for one in expected["drivers"]]
    assert [row[0] for row in table_under(page, "Similar past")] == [one["name"] for one in expected["similar"]]
    assert_reads_well(page)

    page.get_by_label("A quote to judge").fill(str(2 * expected["value"]))
    press_enter(page)
    expect(page.get_by_text("The quote of")).to_contain_text("is high")
    expect(page.locator(".result")).to_be_focused()


def test_the_form_and_its_figure_agree_after_back_reload_and_a_change_of_version(page, server):
    def assert_shows(terrain, version=1):
        expect(page.get_by_label("terrain")).to_have_value(terrain)
        expect(page.locator(".result")).not_to_have_attribute("inert", "")
        expected = estimate_of(server, PROJECT | {"terrain": terrain}, version=version)
        assert headline(page) == pytest.approx(expected["value"], rel=1e-3)

    page.goto(f"{server.url}/models/demo-cost/predict?version=1")
    type_in(page, PROJECT | {"terrain": "flat"})
    press(page, "Estimate")
    type_in(page, {"terrain": "mountain"})
    follow(page, "Report")
    go_back(page)
    assert_shows("mountain")
    go_back(page)
    assert_shows("flat")

    type_in(page, {"terrain": "hilly"})
    page.reload()
    assert_shows("hilly")
    type_in(page, {"terrain": "mountain"})
    page.locator(".menu summary").click()
    follow(page, "Version 2", exact=False)
    assert_shows("mountain", version=2)
    go_back(page)
    expect(page.locator(".menu summary")).to_contain_text("Version 1")
    assert_shows("mountain")


def test_with_rising_prices_the_form_asks_for_the_year_and_a_new_table_keeps_the_settings(page, server):
    name, settings = unique_name(), {"escalation_rate": 0.03, "unit": "M EUR", "exclude": ["circuits"]}
    train(server.client, name, rows=records(PROJECTS[:40]), **settings)
    project = {"voltage_kv": 220, "length_km": 48.5, "year": 2030, "terrain": "hilly"}
    page.goto(f"{server.url}/models/{name}/predict")
    type_in(page, {name: value for name, value in project.items() if page.get_by_label(name, exact=True).count()})
    expect(page.get_by_label("year", exact=True)).to_have_value("2030")
    press(page, "Estimate")
    expected = estimate_of(server, project, name)
    shown = [float(text.replace(",", "")) for text in page.locator(".headline + p b").all_inner_texts()]
    assert shown == pytest.approx([expected["lower"], expected["upper"]], rel=1e-3)

    follow(page, "Versions")
    follow(page, "Train on a new table")
    choose(page, EXAMPLES / "projects.csv", "a table")
    expect(page.get_by_label("Model name")).to_have_value(name)
    expect(page.get_by_label("Unit", exact=True)).to_have_value("M EUR")
    expect(page.get_by_label("Yearly rise in prices")).to_have_value("3 %")
    expect(page.get_by_role("group", name="Leave out").get_by_label("circuits")).to_be_checked()


def test_a_column_that_is_mostly_empty_starts_empty():
    inputs = [
        {"name": "km", "example": 4.5, "empty_share": 0.1},
        {"name": "tunnel", "example": 2.0, "empty_share": 0.9},
    ]
    assert starting_row(inputs) == {"km": "4.5", "tunnel": ""}


def test_a_typical_day_is_estimated_and_a_bad_count_is_refused_in_place(page, server):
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

    page.get_by_label("no_signal").fill("4")
    press(page, "Estimate")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_file_comes_back_estimated_or_judged(page, server):
    body = {"model": "demo-cost", "rows": records(PROJECTS)}
    expected = [one["value"] for one in ok(server.client.post("/v1/project-cost/predict", json=body))["predictions"]]
    page.goto(f"{server.url}/models/demo-cost")
    follow(page, "Programme")
    choose(page, EXAMPLES / "projects.csv", "the projects")
    page.reload()
    expect(page.get_by_text("own estimates add up to")).to_contain_text(f"{sum(expected):,.0f}")
    table = download(page, "Download Excel", "projects-estimates.xlsx")
    assert list(table["estimate"]) == pytest.approx(expected, rel=1e-5)

    page.get_by_label("Judge the costs").check()
    press(page, "Estimate")
    judged = download(page, "Download CSV", "projects-verdicts.csv")
    assert set(judged["verdict"]) == {"low", "typical", "high"}
    assert not IDLE_DIGITS.search(judged["drivers"][0]) and "None" not in judged["drivers"][0]
    assert_reads_well(page)


def test_a_file_of_days_is_shown_by_date(page, server):
    page.goto(f"{server.url}/models/demo-rate/file")
    choose(page, EXAMPLES / "fleet.csv", "the days")
    first = pd.read_csv(EXAMPLES / "fleet.csv").iloc[0]
    _, day, rate, *_ = table_under(page, "estimates")[0]
    assert day == first["date"]
    assert float(rate.split()[0]) == pytest.approx(100 * first["online_rate"], abs=0.3)
