import math

import pytest

from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostAssessOptions, CostPredictOptions
from tests.project_cost.models import PROJECT, example_model, example_training, rows_of, train_on

EXPLAIN = CostPredictOptions(explain=True)
PAST = example_projects()


def product(estimate):
    return estimate["base"] * math.prod(driver["factor"] for driver in estimate["drivers"])


def test_factors_multiply_to_the_estimate():
    rows = [*rows_of(PAST[:20]), PROJECT | {"length_km": 5000, "terrain": None, "cost": 9}]
    for estimate in example_model().predict(rows, EXPLAIN)["predictions"] + example_model().assess(rows)["assessments"]:
        assert product(estimate) == pytest.approx(estimate["value"], rel=1e-9)


def test_factors_recover_what_generated_the_costs():
    flat, urban = example_model().predict([PROJECT | {"terrain": kind} for kind in ("flat", "urban")], EXPLAIN)[
        "predictions"
    ]
    flat, urban = ({driver["column"]: driver["factor"] for driver in one["drivers"]} for one in (flat, urban))
    assert urban["terrain"] / flat["terrain"] == pytest.approx(1.9, rel=0.1)
    assert urban["length_km"] == pytest.approx(flat["length_km"], rel=0.05)


def test_the_most_similar_project_to_a_past_one_is_itself_with_its_cost():
    row = rows_of(PAST)[41]
    first, *others = example_model().predict([row], EXPLAIN)["predictions"][0]["similar"]
    assert (first["row"], first["name"], first["cost"], first["similarity"]) == (42, row["project"], row["cost"], 1)
    assert first["inputs"].items() <= row.items()
    assert len(others) == 4 and all(other["similarity"] < 1 for other in others)


def test_past_projects_are_judged_by_their_held_out_estimates_and_not_compared_with_themselves():
    assessments = example_model().assess(rows_of(PAST), CostAssessOptions(explain=True))["assessments"]
    held_out = example_training().record["held_out"]
    assert [one["value"] for one in assessments] == pytest.approx(held_out["predicted"], rel=1e-5)
    assert [one["upper"] for one in assessments] == pytest.approx(held_out["upper"], rel=1e-5)
    for row, assessment in enumerate(assessments, 1):
        assert assessment["in_training"] and row not in [similar["row"] for similar in assessment["similar"]]


def test_an_overrun_in_the_training_table_does_not_pass_as_typical():
    table = example_projects(50)
    table.loc[7, "cost"] *= 1.8
    assessment = CostModel(train_on(table).payload).assess(rows_of(table[7:8]))["assessments"][0]
    assert assessment["verdict"] == "high" and assessment["deviation"] > 0.5


def test_a_new_quote_is_not_taken_for_a_past_project_that_only_shares_its_categories():
    model = CostModel(train_on(PAST, features=["terrain", "voltage_kv"]).payload)
    past = rows_of(PAST)[0]
    same, new = model.assess([past, past | {"cost": 1.234}])["assessments"]
    assert same["in_training"] and not new["in_training"]
    assert new["value"] == pytest.approx(model.predict([past])["predictions"][0]["value"])
