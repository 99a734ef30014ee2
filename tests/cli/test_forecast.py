import pandas as pd
import pytest

from tests.console.steps import EXAMPLES
from tests.support.calls import ok, records


def test_the_file_holds_the_apis_forecast_for_the_fleet_and_each_district(call, client):
    history = pd.read_csv(EXAMPLES / "fleet.csv").iloc[:-9]
    history.to_csv("latest.csv", index=False, sep=";", decimal=",")
    body = {"model": "demo-rate", "history": records(history), "days": 3, "threshold": {"*": 0.9, "hills": 99.9}}
    expected = ok(client.post("/v1/online-rate/forecast", json=body))
    options = ["--days", 3, "--threshold", 0.9, "--threshold", "hills:99.9", "--check"]

    assert call("forecast", "demo-rate", "latest.csv", "-o", "week.xlsx", *options).code == 4
    week = pd.read_excel("week.xlsx", engine="openpyxl")
    days = [day for outlook in (expected, *expected["districts"]) for day in outlook["forecasts"]]
    assert list(week["forecast"]) == pytest.approx([day["value"] for day in days])
    assert list(week["district"][:4]) == ["(whole fleet)"] * 3 + ["hills"]


def test_a_terminal_gets_the_days_and_the_ranking(call, on_a_terminal):
    shown = call("forecast", "demo-rate", "--threshold", 50, "--check")
    assert shown.code == 0
    assert shown.stdout.count("<\N{NO-BREAK SPACE}1\N{NO-BREAK SPACE}%") == 7 + 3


def test_a_stale_history_is_refused_with_the_options_that_settle_it(call):
    refused = call("forecast", "demo-rate", EXAMPLES / "fleet.csv", "--as-of", "2040-01-01")
    assert refused.code == 1
    assert "--as-of VALUE, --set max_age_days=VALUE" in refused.stderr
