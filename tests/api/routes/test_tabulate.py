import pandas as pd
import pytest

from tests.support.calls import ok, problem

ROUTE = "/v1/online-rate/tabulate"
STAMPS = pd.date_range("2026-01-05", periods=12, freq="6h").strftime("%Y-%m-%dT%H:%M:%S").tolist()
METERS = {"007": [1.0] * 12, "008": [0.0] * 7 + [None] * 5}
SERIES = [{"meter_id": name, "start": STAMPS[0], "step": "PT6H", "values": values} for name, values in METERS.items()]
READINGS = [
    {"meter_id": name, "timestamp": stamp, "value": value}
    for name, values in METERS.items()
    for stamp, value in zip(STAMPS, values, strict=True)
    if value is not None
]
EXPORT = pd.DataFrame(READINGS).to_csv(index=False)
ROWS = [
    {"date": "2026-01-05", "expected": 2, "online": 2, "silent": 0, "partial": 0, "online_rate": 1},
    {"date": "2026-01-06", "expected": 2, "online": 1, "silent": 0, "partial": 1, "online_rate": 0.5},
    {"date": "2026-01-07", "expected": 2, "online": 1, "silent": 1, "partial": 0, "online_rate": 0.5},
]


def test_series_single_readings_and_a_file_give_one_table(client):
    stamped = [{"meter_id": name, "timestamps": STAMPS, "values": values} for name, values in METERS.items()]
    for body in ({"series": SERIES}, {"series": stamped}, {"readings": READINGS[::-1]}):
        assert ok(client.post(ROUTE, json=body))["rows"] == ROWS
    assert ok(client.post(f"{ROUTE}/file", files={"file": EXPORT}, data={"timezone": ""}))["rows"] == ROWS


def test_a_roster_file_gives_what_the_roster_in_json_does(client):
    roster = [{"meter_id": "007", "group": "1"}, {"meter_id": "008", "group": "2", "removed": "2026-01-07"}]
    files = {"file": EXPORT, "roster": pd.DataFrame(roster).to_csv(index=False)}
    rows = ok(client.post(f"{ROUTE}/file", files=files))["rows"]
    assert rows == ok(client.post(ROUTE, json={"series": SERIES, "roster": roster}))["rows"]
    assert (rows[-1]["group"], rows[-1]["expected"], rows[-1]["online_rate"]) == ("2", 0, None)


def test_the_hour_that_spring_skips_is_never_counted_as_an_outage(client):
    times = pd.date_range("2026-03-28", "2026-03-30 23:00", freq="h", tz="Europe/Berlin").tz_localize(None)
    series = [{"meter_id": "a", "timestamps": times.astype(str).tolist(), "values": [1] * len(times)}]
    assert problem(client.post(ROUTE, json={"series": series}), 422)["code"] == "timezone_needed"
    rows = ok(client.post(ROUTE, json={"series": series, "timezone": "Europe/Berlin"}))["rows"]
    assert [row["online_rate"] for row in rows] == [1, 1, 1]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "no readings"),
        ({"series": [{"meter_id": "a", "timestamps": STAMPS, "values": [1]}]}, "one for each value"),
        ({"series": [{"meter_id": "a", "values": [1]}]}, "`start`"),
        ({"series": [{"meter_id": "a", "timestamps": ["0001-01-01T00:00:00"], "values": [1]}]}, "1900"),
        ({"series": [{**SERIES[0], "group": "a"}, {**SERIES[0], "group": "b"}]}, "more than one `group`"),
        ({"series": SERIES, "timezone": "../x"}, "time zone"),
        (
            {"series": SERIES, "roster": [{"meter_id": "a", "installed": "2026-02-01", "removed": "2026-01-01"}]},
            "removed",
        ),
    ],
)
def test_bad_readings_are_refused_with_their_cause(client, body, words):
    assert words in problem(client.post(ROUTE, json=body), 422)["detail"]


def test_a_misnamed_roster_column_is_not_ignored(client):
    files = {"file": EXPORT, "roster": "meter_id,removal_date\n008,2026-01-07\n"}
    assert "removal_date" in problem(client.post(f"{ROUTE}/file", files=files), 422)["detail"]
