import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.console.steps import (
    EXAMPLES,
    as_number,
    assert_reads_well,
    card,
    choose,
    follow,
    go_back,
    headline,
    press,
    press_enter,
    table_under,
)
from tests.support.calls import ok, records, unique_name

PROJECT = {"year": 2022, "voltage_kv": 220, "length_km": 48.5, "circuits": 2, "terrain": "hilly"}
PROJECTS = pd.read_csv(EXAMPLES / "projects.csv")


@pytest.mark.usefixtures("either_width")
def test_an_estimate_leads_to_its_basis_and_to_options_side_by_side(page, server):
    rows = [PROJECT, PROJECT | {"terrain": "flat", "length_km": 55}, PROJECT | {"circuits": 1}]
    expected = ok(server.client.post("/v1/project-cost/compare", json={"model": "demo-cost", "rows": rows}))
    page.goto(
        f"{server.url}/models/demo-cost/predict?" + "&".join(f"in.{name}={value}" for name, value in PROJECT.items())
    )
    expect(card(page, "What would move it most").locator("svg:visible")).to_contain_text("length_km")
    estimate = page.locator(".headline").inner_text().split()[0]
    follow(page, "Basis of estimate, to print")
    expect(page.locator("body")).to_contain_text(estimate[:3])
    go_back(page)

    follow(page, "Compare with another option")
    expect(page.get_by_text("The options are alike")).to_be_visible()
    page.get_by_role("group", name="Option B").get_by_label("terrain").select_option("flat")
    page.get_by_role("group", name="Option B").get_by_label("length_km").fill("55")
    follow(page, "Add an option")
    page.get_by_role("group", name="Option C").get_by_label("circuits").fill("1")
    press_enter(page)
    expect(page.locator(".result")).to_be_in_viewport()
    shown = table_under(page, f"Option {'ABC'[expected['baseline'] - 1]} has the lowest estimate")
    assert [as_number(row[1]) for row in shown] == pytest.approx(
        [one["value"] for one in expected["options"]], rel=1e-3
    )
    assert_reads_well(page)


def test_a_programme_has_the_apis_quantiles_and_groups(page, server):
    body = {"model": "demo-cost", "rows": records(PROJECTS), "quantiles": [0.5, 0.95], "group_by": "terrain"}
    total = ok(server.client.post("/v1/project-cost/predict", json=body | {"shared_risk": 0.1}))["total"]
    page.goto(f"{server.url}/models/demo-cost/file")
    choose(page, EXAMPLES / "projects.csv", "the projects")
    page.get_by_label("Quantiles").fill("P50, P95")
    page.get_by_label("Totals by").select_option("terrain")
    page.get_by_label("Shared risk").fill("10 %")
    press_enter(page)

    assert headline(page) == pytest.approx(total["value"], rel=1e-3)
    median, high, *groups = table_under(page, "projects together")
    assert (median[0], high[0]) == ("P50", "P95")
    assert as_number(high[1]) == pytest.approx(total["quantiles"][1]["value"], rel=1e-3)
    assert {row[0]: int(row[1]) for row in groups} == PROJECTS["terrain"].value_counts().to_dict()
    assert_reads_well(page)


def test_mistyped_costs_are_set_aside_and_one_can_be_kept_for_that_table_alone(page, server, tmp_path):
    name, projects = unique_name(), PROJECTS[:40].copy()
    projects.loc[[6, 20], "cost"] *= 1000
    projects.to_csv(tmp_path / f"{name}.csv", index=False)
    page.goto(f"{server.url}/datasets")
    choose(page, tmp_path / f"{name}.csv", "a table")
    press(page, "Train")
    outcomes = page.locator(".notice", has_text="2 costs look mistyped").locator(".tag")
    expect(outcomes).to_have_text(["set aside", "set aside"])
    assert_reads_well(page)

    page.get_by_label("Row 21").check()
    press(page, "Train again with this choice")
    press(page, "Train")
    expect(outcomes).to_have_text(["set aside", "kept"])
    assert ok(server.client.get(f"/v1/models/{name}/versions/2"))["summary"]["metrics"]["projects"] == 39
    follow(page, "Train on a corrected table")
    choose(page, EXAMPLES / "projects.csv", "a table")
    expect(page.get_by_label("Model name")).to_have_value(name)
    expect(page.get_by_label("Suspect rows to keep")).to_have_value("")
