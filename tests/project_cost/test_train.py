import json

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.record import CostRecord
from tests.project_cost.models import (
    PROJECT,
    codes,
    example_model,
    example_training,
    log_width,
    rows_of,
    share_covered,
    train_on,
)

UNSEEN = example_projects(500, seed=1)


def log_error(model, projects=UNSEEN):
    values = [estimate["value"] for estimate in model.predict(rows_of(projects))["predictions"]]
    return np.abs(np.log(values / projects.cost)).mean()


def test_the_error_on_new_projects_is_near_the_noise_and_near_what_the_record_says():
    noise = 0.1 * np.sqrt(2 / np.pi)
    assert log_error(example_model()) < 1.25 * noise
    assert example_training().summary["error"] == pytest.approx(log_error(example_model()), rel=0.25)
    assert example_training().summary["features"][0] == "length_km"


@pytest.mark.parametrize(
    "options",
    [{}, {"recipe": "classic"}, {"selector": "rfe", "tuner": "bayes"}, {"selector": "none"}, {"eliminate": True}],
    ids=str,
)
def test_every_recipe_predicts_and_leaves_a_whole_record(options):
    assert log_error(example_model(**options)) < 0.2
    text = json.dumps(example_training(**options).record, allow_nan=False)
    record = TypeAdapter(CostRecord).validate_json(text)
    held_out, (own, *baselines) = record["held_out"], record["scores"]["scores"]
    assert own["log_error"] == pytest.approx(
        np.abs(np.log(held_out["predicted"]) - np.log(held_out["actual"])).mean(), abs=1e-4
    )
    assert (
        {"untuned_svr", "neural_network"} <= {baseline["model"] for baseline in baselines} == set(held_out["baselines"])
    )
    assert any(box["clipped"] for box in record["box_plots"]) == (options.get("recipe") == "classic")


def test_column_order_never_matters_and_a_seed_gives_one_model():
    reordered = CostModel(train_on(example_projects().iloc[:, ::-1]).payload)
    assert reordered.predict([PROJECT]) == example_model().predict([PROJECT])


def test_the_payload_holds_only_arrays_and_builtins():
    def check(value):
        if isinstance(value, dict | list | tuple):
            return all(map(check, value.values() if isinstance(value, dict) else value))
        return (
            value.dtype != object
            if isinstance(value, np.ndarray)
            else type(value) in (str, int, float, bool, type(None))
        )

    assert check(example_training(escalation_rate=0.03).payload)


def test_twenty_projects_with_more_columns_than_rows_are_enough():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(520, 40))).add_prefix("noise_")
    table = example_projects(520).join(noise)
    trained = train_on(table[:20])
    model = CostModel(trained.payload)
    assert "length_km" in trained.summary["features"][:2]
    assert log_error(model, table[20:]) < 0.6 * np.abs(np.log(table.cost / table.cost.median())).mean()
    assert share_covered(model.predict(rows_of(table[20:]))["predictions"], table.cost[20:]) > 0.65


def test_wide_noise_with_duplicates_is_said_plainly_to_predict_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(50, 60))).add_prefix("x").assign(cost=rng.lognormal(0, 1, 50))
    trained = train_on(pd.concat([table] * 3))
    own, median = trained.record["scores"]["scores"][:2]
    assert own["log_error"] > 0.9 * median["log_error"]
    assert not trained.record["scores"]["predicts"]
    assert {("cannot_predict", None), ("duplicate_projects", None)} <= codes(trained.summary["findings"])
    findings = CostModel(trained.payload).predict(rows_of(table[:1]))["findings"]
    assert {"cannot_predict", "bounds_too_wide"} <= {finding["code"] for finding in findings}


def test_a_column_that_restates_the_cost_is_left_out_unless_it_is_asked_for():
    table = example_projects(50).assign(cost_per_km=lambda frame: frame.cost / frame.length_km)
    default, chosen = train_on(table).summary, train_on(table, features=["cost_per_km", "length_km"]).summary
    assert "cost_per_km" not in default["inputs"] and "cost_per_km" in chosen["inputs"]
    assert ("restates_cost", "cost_per_km") in codes(default["findings"]) & codes(chosen["findings"])


def test_empty_cells_and_dates_are_learned_from():
    table = example_projects(400)
    cable = table.index % 4 == 0
    table = table.assign(
        towers=table.length_km.mask(cable).round() * 3,
        cost=table.cost * np.where(cable, 3, 1),
        year=table.year.astype(str) + "-06-30",
    )
    assert log_error(CostModel(train_on(table[:100]).payload), table[100:]) < 0.13


def test_a_table_whose_costs_nearly_all_agree_still_trains():
    table = pd.DataFrame({"size": range(20), "kind": ["a"] * 19 + ["b"], "cost": [5.0] * 19 + [6.0]})
    trained = train_on(table)
    json.dumps([trained.record, trained.summary], allow_nan=False)
    assert CostModel(trained.payload).predict([{"size": 3, "kind": "a"}])["predictions"][0]["value"] == pytest.approx(
        5, 0.02
    )


def test_a_jump_in_the_latest_prices_is_reported_and_widens_newer_projects_bounds():
    table = example_projects(150)
    trained = train_on(table.assign(cost=table.cost * np.where(table.year > 2022, 1.6, 1)))
    metrics = trained.summary["metrics"]
    assert metrics["latest_error_percent"] > 2 * metrics["error_percent"]
    answer = CostModel(trained.payload).predict([PROJECT | {"year": year} for year in (2025, 2026, 2032)])
    known, newer, newest = answer["predictions"]
    assert 2 * log_width(known) < log_width(newer) < log_width(newest)
    assert "newer_than_training" in newer["flags"] and "flags" not in known


def test_the_classic_recipe_takes_a_table_of_categories_alone():
    table = example_projects(24).assign(cost=lambda frame: frame.cost / frame.length_km / frame.voltage_kv)
    assert train_on(table, recipe="classic", features=["terrain"]).summary["inputs"] == ["terrain"]
