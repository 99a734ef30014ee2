import pandas as pd
import pytest

from gridseer.online_rate.examples import example_outages
from tests.support.calls import ok, problem

ROUTE = "/v1/online-rate/worklist"
ROSTER, MISSED = example_outages()
BODY = {
    "as_of": "2025-09-03",
    "since": "2025-01-06",
    "roster": ROSTER.to_dict("records"),
    "missed": MISSED.to_dict("records"),
}
STAMPS = pd.date_range("2026-01-05", periods=10 * 24, freq="h")
LAST_HOURS = {"007": 240, "008": 7 * 24 + 6, "009": 9 * 24}
EXPORT = pd.concat(
    pd.DataFrame({"meter_id": name, "timestamp": STAMPS, "kWh": 0.25 + STAMPS.hour % 2})[:hours]
    for name, hours in LAST_HOURS.items()
).to_csv(index=False)


def test_a_log_gives_one_list_as_json_or_as_files_in_any_order(client):
    answer = ok(client.post(ROUTE, json=BODY))
    assert {meter["meter_id"] for meter in answer["meters"]} == set(MISSED.query("date == '2025-09-02'")["meter_id"])
    files = {"file": MISSED[::-1].to_csv(index=False), "roster": ROSTER[::-1].to_csv(index=False)}
    assert ok(client.post(f"{ROUTE}/file", files=files)) == answer


def test_an_export_names_its_offline_meters_and_their_energy(client):
    answer = ok(client.post(f"{ROUTE}/file", files={"file": EXPORT}))
    seen = [(one["meter_id"], one["days_offline"], one["energy_unmeasured"]) for one in answer["meters"]]
    assert (answer["as_of"], seen) == ("2026-01-15", [("008", 3, 18 * 2.75), ("009", 1, 18)])
    earlier = ok(client.post(f"{ROUTE}/file", files={"file": EXPORT}, data={"as_of": "2026-01-13"}))
    assert [(one["meter_id"], one["completeness"]) for one in earlier["meters"]] == [("008", 0.25)]


def test_a_stale_export_is_refused_rather_than_listing_every_meter(client):
    refusal = problem(client.post(f"{ROUTE}/file", files={"file": EXPORT}, data={"as_of": "2026-01-20"}), 422)
    assert refusal["code"] == "stale_history"


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"since": "2025-09-03"}, "since"),
        ({"missed": [{"meter_id": "a", "date": "2025-09-02", "completeness": 25}]}, "completeness"),
        ({"visits": 0}, "visits"),
    ],
)
def test_mistakes_are_named(client, change, word):
    assert word in problem(client.post(ROUTE, json=BODY | change), 422)["detail"]
