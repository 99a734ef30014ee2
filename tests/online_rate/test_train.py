import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from gridseer.errors import GridseerError
from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.records import RateRecord
from gridseer.online_rate.train import check
from tests.online_rate.fleets import (
    codes,
    counted_fleet,
    model_of,
    noisy_fleet,
    rows_of,
    table_of,
    trained_example,
    trained_on,
    values,
)

FLEET = counted_fleet(np.full(70, 2_000), unexplained=0.001)


def test_the_record_is_small_json_of_its_stated_shape():
    text = json.dumps(trained_example().record, allow_nan=False)
    TypeAdapter(RateRecord).validate_json(text, strict=True)
    assert len(text) < 500_000


def test_the_payload_holds_no_class_of_ours():
    assert b"gridseer" not in pickle.dumps(trained_example().payload)


def test_sums_and_restatements_are_dropped_with_a_finding():
    summary = trained_example().summary
    dropped = {finding.get("column"): finding["code"] for finding in summary["findings"]}
    assert dropped["actual_online"] == "restates_target"
    assert dropped["expected_online"] == "sum_column"
    assert "actual_online" not in summary["inputs"]


def test_the_rate_in_any_other_form_is_no_input():
    rate = FLEET["online_rate"]
    forms = {"per_cent": (100 * rate).round(1), "offline_rate": 1 - rate, "answering": (rate * 2_000).round()}
    findings = trained_on(FLEET.assign(**forms)).summary["findings"]
    assert {finding["column"] for finding in findings if finding["code"] == "restates_target"} == set(forms)


@pytest.mark.parametrize(
    ("recipe", "selector", "tuner"),
    [
        ("classic", None, None),
        ("classic", "bits_forest", "de"),
        ("default", "none", "de"),
        ("default", "bits_forest", None),
    ],
)
def test_each_recipe_takes_each_selector_and_tuner(recipe, selector, tuner):
    trained = trained_on(FLEET, recipe=recipe, selector=selector, tuner=tuner)
    same_day = trained.record["same_day"]
    assert (same_day["selection"]["selector"], same_day["search"]["tuner"]) == (selector or "rfe", tuner or "bayes")
    assert {"random_forest", "gradient_boosting", "untuned_svr", "knn"} <= set(same_day["held_out"]["baselines"])
    estimates = values(RateModel(trained.payload).predict(rows_of(FLEET))["predictions"])
    assert np.corrcoef(estimates, FLEET["online_rate"])[0, 1] > 0.8


def test_the_classic_recipe_finds_five_causes_among_many_and_is_scored_on_raw_rates():
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(200, 20))).add_prefix("x")
    fleet = noisy_fleet(200, noise=0.0005).join(inputs)
    fleet["online_rate"] -= 0.002 * inputs[["x1", "x5", "x8", "x13", "x19"]].sum(axis=1)
    trained = trained_on(fleet, recipe="classic")
    same_day = trained.record["same_day"]
    assert set(trained.summary["features"][:5]) == {"x1", "x5", "x8", "x13", "x19"}
    assert same_day["held_out"]["actual"] == pytest.approx(100 * fleet["online_rate"][140:], abs=1e-3)
    assert any(box["clipped"] for box in same_day["box_plots"])
    assert same_day["scores"][0]["mae"] < min(score["mae"] for score in same_day["scores"][1:5])


def test_classic_bounds_span_the_bias_that_smoothing_gives_a_mostly_perfect_fleet():
    no_signal = np.random.default_rng(0).choice([0, 1, 4], 200, p=[0.85, 0.1, 0.05])
    fleet = noisy_fleet(200).assign(no_signal=no_signal, online_rate=1 - no_signal / 80)
    coverage = trained_on(fleet, recipe="classic").record["same_day"]["coverage"]
    assert {one["level"]: one["covered"] for one in coverage}[0.8] >= 0.7


def test_held_out_days_teach_the_scored_model_nothing():
    changed = FLEET.copy()
    changed.loc[49:, "online_rate"] -= 0.05
    before, after = (trained_on(fleet).record["same_day"]["held_out"] for fleet in (FLEET, changed))
    assert before["actual"] != after["actual"]
    assert (before["predicted"], before["lower"], before["baselines"]) == (
        after["predicted"],
        after["lower"],
        after["baselines"],
    )


def test_the_order_of_rows_and_columns_never_matters():
    fleet = example_fleet(150)
    shuffled = trained_on(fleet.sample(frac=1, random_state=0)[fleet.columns[::-1]])
    assert shuffled.record == trained_example().record


def test_fractions_per_cent_and_per_cent_signs_give_one_model():
    fleet = noisy_fleet(70).round(4)
    fraction = values(model_of(fleet).forecast()["forecasts"])
    for rates in (100 * fleet["online_rate"], fleet["online_rate"].map("{:.2%}".format)):
        assert values(model_of(fleet.assign(online_rate=rates)).forecast()["forecasts"]) == pytest.approx(
            100 * fraction
        )


@pytest.mark.parametrize("recipe", ["default", "classic"])
def test_outage_days_survive_cleaning_and_impossible_rates_do_not(recipe):
    fleet = FLEET.copy()
    fleet.loc[[10, 60, 61, 62], "online_rate"] = [0.0, 0.4, -1, 1.02]
    trained = trained_on(fleet, recipe=recipe)
    rates = dict(zip(trained.record["data"]["dates"], trained.record["data"]["rates"], strict=True))
    assert [rates.get(day) for day in fleet["date"][[10, 60, 61, 62]]] == [0, 40, None, 100]
    assert min(trained.record["same_day"]["held_out"]["actual"]) == 40
    assert "impossible_value" in codes(trained.summary)


def test_skipped_days_repeated_rows_and_empty_cells_are_normal():
    fleet = counted_fleet(np.full(130, 2_000)).assign(empty=None, remark=[f"note {day}" for day in range(130)])
    fleet.loc[::5, "no_signal"] = None
    fleet = fleet[fleet.index % 7 < 5]
    trained = trained_on(pd.concat([fleet, fleet[:3]]))
    assert {"skipped_days", "repeated_rows", "unusable_column"} <= codes(trained.summary)
    assert values(RateModel(trained.payload).forecast()["forecasts"]) == pytest.approx(0.985, abs=0.004)


def test_a_fleet_that_was_perfect_until_last_week_trains():
    fleet = noisy_fleet(120).assign(online_rate=[1.0] * 115 + [0.98] * 5, no_signal=[0] * 115 + [1] * 5)
    trained = trained_on(fleet, horizon_days=31)
    json.dumps([trained.record, trained.summary], allow_nan=False)
    model = RateModel(trained.payload)
    assert len(model.forecast()["forecasts"]) == 31
    assert values(model.predict([{"no_signal": 0}, {"no_signal": 1}])["predictions"]) == pytest.approx(
        [1, 0.98], abs=1e-3
    )


def test_the_inputs_example_is_a_typical_day():
    row = {one["name"]: one["example"] for one in trained_example().record["same_day"]["inputs"]}
    answer = RateModel(trained_example().payload).predict([row])
    assert answer["predictions"][0]["value"] == pytest.approx(example_fleet(150)["online_rate"][-9:].median(), abs=1e-5)
    assert not answer["findings"]


def with_cell(column, row, value):
    fleet = FLEET.astype(object)
    fleet.loc[row - 1, column] = value
    return fleet


@pytest.mark.parametrize(
    ("fleet", "options", "code", "words"),
    [
        (FLEET, {"target": "onlin_rate"}, "unknown_column", "online_rate"),
        (FLEET, {"group": "area"}, "unknown_column", "area"),
        (FLEET, {"group": "date"}, "invalid_input", "of their own"),
        (FLEET, {"date": "no_signal"}, "bad_cell", "not a date"),
        (FLEET, {"target": "expected"}, "not_a_rate", "row 1"),
        (FLEET[:40], {}, "too_few_days", "40"),
        (FLEET, {"horizon_days": 30}, "too_few_days", "94"),
        (noisy_fleet(700)[::7], {}, "not_daily", "each day"),
        (FLEET.assign(online_rate=0.99), {}, "constant_target", "online_rate"),
        (FLEET.assign(online_rate=None), {}, "too_few_days", "no rate"),
        (with_cell("online_rate", 5, "fine"), {}, "bad_cell", "row 5"),
        (with_cell("no_signal", 6, "abt 3"), {}, "bad_cell", "row 6"),
        (with_cell("no_signal", 7, 1e308), {}, "bad_cell", "row 7"),
        (with_cell("date", 8, None), {}, "bad_cell", "row 8"),
        (with_cell("online_rate", 9, 98.7), {}, "mixed_scales", "row 9"),
        (with_cell("date", 4, "2024-01-02"), {}, "conflicting_rows", "Rows 2 and 4"),
        (with_cell("date", 1, "1924-01-01"), {}, "too_many_days", "1924"),
    ],
)
def test_a_bad_table_is_refused_before_any_fit(fleet, options, code, words):
    with pytest.raises(GridseerError, match=words) as refusal:
        check(table_of(fleet), RateOptions(**options))
    assert refusal.value.code == code
