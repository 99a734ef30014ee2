from io import BytesIO

import nemreader
import pandas as pd
import pytest

from tests.fleets.local import day, loads
from tests.support.calls import ended, ok, problem
from tests.support.fleets import ServedFleet


@pytest.fixture
def demo(client):
    return ServedFleet(client, "demo")


def test_the_demo_fleet_has_weeks_of_runs_and_something_on_every_page(demo):
    assert demo.get("runs")["total"] == 12
    assert demo.get("exceptions")["items"][0]["meter_id"] == "north-02"
    assert demo.get("worklist")["incidents"][0]["meter_ids"] == [f"harbour-0{number}" for number in range(1, 6)]
    outlook = demo.get("outlook")
    assert (outlook["model"], outlook["origin"], len(outlook["districts"])) == ("fleet-demo", "2026-03-01", 3)
    assert "north-01" in [one["meter_id"] for one in demo.get("periods/1/adjustments")["items"]]
    assert all(demo.get("scorecard")[part]["days"] for part in ("forecasts", "estimates", "worklists"))
    [replaced] = demo.get("history", meter_id="harbour-09", at="2026-02-17T18:00")["published"]
    assert (replaced["status"], replaced["finding"]) == ("estimated", "error_code")


def test_runs_raise_events_once_and_feed_a_metric(demo, client):
    events = [one for one in ok(client.get("/v1/events", params={"limit": 1000}))["items"] if one["fleet"] == "demo"]
    by_type = pd.DataFrame(events).groupby("type")["data"].agg(list)
    assert len(by_type["run.ended"]) == 12
    assert [(one["district"], one["meters"]) for one in by_type["incident.began"]] == [("harbour", 5)]
    assert "harbour" in [one["district"] for one in by_type["district.at_risk"]]
    assert by_type["closed_period.changed"][0]["start"] == "2026-01-01"
    assert 'gridseer_scorecard_off{fleet="demo",part="estimates"} 0.0' in client.get("/metrics").text


def test_totals_are_the_same_as_json_csv_and_xlsx(demo, client):
    period = {"start": "2026-02-01", "end": "2026-03-01"}
    totals = {one["meter_id"]: one["value"] for one in demo.get("totals", **period)["items"]}
    as_csv = client.get(f"{demo.path}/totals", params=period, headers={"Accept": "text/csv"})
    as_xlsx = demo.download("totals", format="xlsx", **period)
    for table in (pd.read_csv(BytesIO(as_csv.content)), pd.read_excel(BytesIO(as_xlsx), engine="openpyxl")):
        assert (table["band_peak_value"] + table["band_other_value"]).tolist() == pytest.approx(table["value"].tolist())
        assert table.groupby("meter_id")["value"].sum().to_dict() == pytest.approx(totals)
    assert demo.readings(**period).groupby("meter_id")["value"].sum().to_dict() == pytest.approx(totals)
    assert as_csv.headers["Gridseer-Run"] == "12"


def test_readings_come_as_nem12_with_estimates_flagged(demo, tmp_path):
    query = {"meter_id": "hills-03", "start": "2026-02-19", "end": "2026-02-21"}
    (tmp_path / "nem12.csv").write_bytes(demo.download("readings", format="nem12", **query))
    [read] = nemreader.NEMFile(tmp_path / "nem12.csv").nem_data().readings["hills-03"].values()
    assert [one.read_value for one in read] == demo.readings(**query)["value"].tolist()
    assert read[-1].quality_method.startswith("S")


@pytest.mark.parametrize(
    ("route", "status", "code"),
    [
        ("/v1/fleets/absent/readings", 404, "unknown_fleet"),
        ("/v1/fleets/demo-spare/totals", 404, "no_run_yet"),
        ("/v1/fleets/demo/readings?run=99", 404, "unknown_run"),
        ("/v1/fleets/demo/readings?meter_id=nrth-01", 404, "unknown_meter"),
        ("/v1/fleets/demo/history?meter_id=north-01&at=2026-02-10T12:10", 404, "unknown_step"),
        ("/v1/fleets/demo/totals?start=2026-02-10&end=2026-02-10", 422, "invalid_request"),
        ("/v1/fleets/demo/totals?meter=north-01", 422, "invalid_request"),
    ],
)
def test_a_mistake_gets_a_refusal_and_not_an_empty_table(client, route, status, code):
    assert problem(client.get(route), status)["code"] == code


def test_a_fleets_grid_is_fixed_by_its_first_delivery(client):
    fleet = ServedFleet(client, step="PT15M")
    ok(client.put(fleet.path, json={"kind": "interval", "step": "PT60M"}))
    assert ended(client, fleet.start_delivery(b"no readings here"))["status"] == "failed"
    assert fleet.night(loads(2), 2)["statuses"]["measured"] == 144
    assert problem(client.put(fleet.path, json={"kind": "interval", "step": "PT15M"}), 409)["code"] == "fleet_in_use"
    assert problem(client.post(f"{fleet.path}/runs", json={"as_of": day(1)}), 409)["code"] == "as_of_too_early"
    assert problem(client.post(f"{fleet.path}/runs", json={"as_of": "2199-01-01"}), 422)["code"] == "as_of_too_late"
    assert "60 days" in problem(client.get(f"{fleet.path}/outlook"), 404)["detail"]
