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


def test_a_quote_never_moves_its_own_estimate_though_it_has_a_past_projects_inputs():
    past = rows_of(PAST)[0]
    estimate = example_model().predict([past])["predictions"][0]["value"]
    quotes = [past | {"project": "New line", "cost": cost} for cost in (past["cost"], estimate, 5 * estimate)]
    assessments = example_model().assess(quotes)["assessments"]
    assert [one["value"] for one in assessments] == pytest.approx([estimate] * 3)
    assert assessments[1]["verdict"] == "typical" and not any(one["in_training"] for one in assessments)


def test_only_a_name_with_its_inputs_or_the_caller_says_that_a_project_was_learned_from():
    def known(rows, **options):
        answer = example_model().assess(rows, CostAssessOptions(**options))
        return [one["in_training"] for one in answer["assessments"]], {one["code"] for one in answer["findings"]}

    past, unnamed = rows_of(PAST)[0], rows_of(PAST[:6].drop(columns="project"))
    assert known([past | {"cost": 99}, past | {"length_km": 70}])[0] == [True, False]
    assert known([past], in_training=False)[0] == [False]
    assert known(unnamed) == ([False] * 6, {"like_training_table"})
    assert known(unnamed, in_training=True) == ([True] * 6, set())
