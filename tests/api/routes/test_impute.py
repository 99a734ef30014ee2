import numpy as np
import pytest
from pydantic import TypeAdapter

from gridseer.api.bodies.impute_answer import EvaluateAnswer, FillAnswer
from gridseer.gaps.result import nullable
from tests.gaps.meters import DAY, MONDAY, dial, household, office, scaled, solar, without


def series(values, meter_id="m", **fields):
    times = {} if "timestamps" in fields else {"start": f"{MONDAY}T00:00:00", "step": "PT30M"}
    return {"meter_id": meter_id, **times, "values": nullable(np.array(values, float)), **fields}


def post(client, *batch, path="/v1/impute", **fields):
    return client.post(path, json={"kind": "interval", "series": list(batch), **fields})


def impute(client, *batch, **fields):
    answer = post(client, *batch, **fields)
    assert answer.status_code == 200, answer.text
    TypeAdapter(FillAnswer).validate_json(answer.content, strict=True)
    return answer.json()["series"]


def codes(answer):
    return [finding["code"] for finding in answer["findings"]]


def test_measured_values_come_back_bit_for_bit_around_a_bounded_fill(client):
    [answer] = impute(client, series([0.1 + 0.2, None, 1 / 3]))
    [fill] = answer["fills"]
    assert answer["values"][::2] == [0.1 + 0.2, 1 / 3]
    assert (answer["start"], answer["step"], fill["index"], fill["count"]) == (f"{MONDAY}T00:00:00", "PT30M", 1, 1)
    assert fill["lower"][0] < answer["values"][1] < fill["upper"][0]
    assert answer["shares"]["estimated"] == pytest.approx(1 / 3)


def test_the_recorded_options_reproduce_the_answer_in_any_batch(client):
    meter = series(without(household(), 70, slice(300, 340)))
    first = post(client, meter, country="gb", decimals=3, max_gap="P2D", timezone="Europe/London").json()
    again = post(client, series(without(office(), 5), "other"), meter, **first["options"]).json()
    assert again["series"][1] == first["series"][0]
    assert again["engine_version"] == first["engine_version"]


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (series([1, 2], timestamps=[MONDAY]), "length_mismatch"),
        (series([1, 2], quality=["measured"]), "length_mismatch"),
        (series([1, 2], timestamps=[MONDAY, f"{MONDAY}T01:00Z"]), "mixed_offsets"),
        (series([1, 2], timestamps=["1926-01-05", "2026-01-05"], step="PT1M"), "grid_too_long"),
        (series([1, 2], start="0001-01-01T00:00:00+14:00"), "timestamp_out_of_range"),
        (series([1] * 400, step="P1Y"), "timestamp_out_of_range"),
        (series([1, 2], step="30 minutes"), "invalid_step"),
        (series([1, 2], step="PT0S"), "unsupported_step"),
        (series([1, 2], step=None), "no_times"),
    ],
)
def test_a_bad_series_is_refused_alone_and_fails_no_other(client, bad, code):
    alone = post(client, bad)
    assert (alone.status_code // 100, alone.json()["code"]) == (4, code)
    assert "meter 'm'" in alone.json()["detail"]
    failed, good = impute(client, bad, series([1, None, 3], "good"))
    assert (codes(failed), failed["values"], good["values"]) == ([code], [], [1, 2, 3])


@pytest.mark.parametrize(
    "fields",
    [
        {"timezone": "../etc/passwd"},
        {"country": "Narnia"},
        {"explain": True},
        {"period": {"start": "2026-01-02", "end": "2026-01-01"}},
        {"period": {"start": "2026-01-02", "end": "9999-01-01"}},
        {"series": [{**series([1]), "values": ["1,5"]}]},
        {"series": []},
    ],
)
def test_bad_options_are_refused_by_name(client, fields):
    answer = post(client, series([1, None, 3]), **fields)
    assert answer.status_code == 422
    assert next(iter(fields)) in answer.json()["detail"]


def test_a_batch_past_the_limit_of_steps_is_refused(client):
    sparse = series([1, 2], timestamps=["2024-01-01", "2026-01-01"], step="PT1M")
    assert post(client, *[sparse] * 6).json()["code"] == "too_many_steps"


def test_a_nightly_run_answers_for_every_expected_meter(client):
    period = {"start": "2026-01-26", "end": "2026-01-27"}
    batch = series(office()[: 22 * DAY - 4]), series([], "empty")
    late, empty, absent = impute(client, *batch, period=period, meters=["m", "empty", "absent"])
    assert (late["start"], len(late["values"]), late["provisional"]) == ("2026-01-26T00:00:00", DAY, True)
    assert empty["values"] == [None] * DAY
    assert "no_readings" in codes(empty)
    assert (absent["meter_id"], codes(absent), absent["shares"]["missing"]) == ("absent", ["no_readings"], 1)


def test_a_start_in_a_zone_runs_through_the_clock_change(client):
    [answer] = impute(client, series([1, 2, None, 4], start="2026-10-25T01:00", step="PT1H"), timezone="Europe/Berlin")
    assert [stamp[11:] for stamp in answer["timestamps"]] == [
        "01:00:00+02:00",
        "02:00:00+02:00",
        "02:00:00+01:00",
        "03:00:00+01:00",
    ]


def test_a_register_gives_consumption_that_skips_a_spike(client):
    [answer] = impute(
        client, series([100, 101, 5000, 103, None, 105]), kind="register", method="linear", replace_suspect=False
    )
    assert answer["consumption"] == [None, 1, 1, 1, 1, 1]
    assert answer["marks"] == [{"index": 2, "count": 1, "status": "suspect", "finding": "register_spike"}]


def test_register_readings_set_a_gaps_total(client):
    load = household(7)
    ends = [{"timestamp": day, "value": dial(load)[at]} for day, at in ((MONDAY, 0), ("2026-01-12", -1))]
    [answer] = impute(client, series(without(load, slice(100, 130)), register_readings=ends), decimals=3)
    assert sum(answer["values"]) == pytest.approx(load.sum())


def test_only_named_meters_serve_as_references(client):
    roof, neighbour = series(without(solar() * 2, slice(9 * DAY, 10 * DAY))), series(solar(), "neighbour")
    assert impute(client, roof, neighbour)[0]["fills"][0]["method"] != "reference"
    assert impute(client, roof, neighbour, reference_meters=["neighbour"])[0]["fills"][0]["method"] == "reference"


@pytest.mark.parametrize("kind", ["interval", "register"])
def test_explain_shows_each_points_search(client, kind):
    values = dial(office(3)) if kind == "register" else office(3)
    [answer] = impute(client, series(without(values, 40)), kind=kind, method="lowess", explain=True)
    assert answer["explanation"][0]["index"] == 40
    assert answer["explanation"][0]["steps"][0]["window"] == 20


def test_evaluate_compares_the_methods_and_reports_a_meter_it_cannot_judge(client):
    answer = post(client, series(office(7)), series([1, 2], "tiny"), path="/v1/impute/evaluate", shares=[0.2])
    judged, tiny = TypeAdapter(EvaluateAnswer).validate_json(answer.content, strict=True)["series"]
    assert len(judged["scores"]) == 5
    assert codes(tiny) == ["too_few_readings"]


def test_a_week_in_wh_is_held_until_the_facts_give_its_multiplier(client):
    sent = scaled(office(), slice(21 * DAY, None), 1000)
    facts = {"multipliers": [{"start": "2026-01-26", "value": 0.001}]}
    held, settled = impute(client, series(sent), series(sent, "told", facts=facts))
    assert (held["total"]["holds"], held["fills"][0]["original"]) == (["scale_change"], sent[21 * DAY :].tolist())
    assert (settled["total"]["billable"], settled["total"]["value"]) == (True, pytest.approx(office().sum()))


def test_a_batch_that_the_children_share_is_answered_as_its_meters_are_alone(client):
    meters = [series(without(household(28, seed), 70, slice(300, 310 + seed)), f"m{seed}") for seed in range(16)]
    meters[3] = series([1, 2], "faulty", step="often")
    meters[-1] = series(meters[-1]["values"][: 20 * DAY], "stops")
    *answers, silent = impute(client, *meters, meters=["silent"])
    assert [answer["meter_id"] for answer in answers] == [meter["meter_id"] for meter in meters]
    for place in (0, 8, 14):
        assert [answers[place]] == impute(client, meters[place])
    assert [codes(one) for one in (answers[3], answers[-1], silent)] == [
        ["invalid_step"],
        ["ends_early"],
        ["no_readings"],
    ]
