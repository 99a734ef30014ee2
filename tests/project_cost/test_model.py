import json
import subprocess
import sys
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from gridseer.errors import InvalidInput, TooLarge
from gridseer.project_cost.answers import CostAssessments, CostPredictions
from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostAssessOptions, CostPredictOptions
from tests.project_cost.models import PROJECT, example_model, log_width, rows_of, share_covered, train_on

UNSEEN = example_projects(1000, seed=1)


def predict(rows, **options):
    return example_model().predict(rows, CostPredictOptions(**options))


@pytest.fixture(scope="module")
def models():
    """One table's coverage is itself a sample, with a deviation of about 0.04."""
    return [CostModel(train_on(example_projects(80, seed)).payload) for seed in range(2, 7)]


def test_bounds_cover_about_what_they_promise(models):
    for level in (0.5, 0.8, 0.95):
        answers = [model.predict(rows_of(UNSEEN), CostPredictOptions(level=level)) for model in models]
        covered = [share_covered(answer["predictions"], UNSEEN.cost) for answer in answers]
        assert np.mean(covered) == pytest.approx(level, abs=0.05)


def test_a_rows_estimate_does_not_depend_on_its_neighbours_spelling_or_extra_columns():
    alone = predict([PROJECT])
    respelt = {"Year": "2020", "Voltage kV": "220", "length_km": 30.0, "circuits": 2, "terrain": " HILLY", "x": [1]}
    among = predict([PROJECT | {"terrain": None}, respelt])["predictions"][1]
    assert among == pytest.approx(alone["predictions"][0])
    assert alone["findings"] == []


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"length_km": 900}, "outside_training_range"),
        ({"circuits": 3}, "outside_training_range"),
        ({"length_km": -5}, "outside_training_range"),
        ({"terrain": "swamp"}, "unseen_category"),
        ({"terrain": None}, "empty_driver"),
        ({"length_km": None}, "empty_driver"),
    ],
)
def test_what_the_model_has_not_seen_gets_a_finding_and_wider_bounds(change, code):
    answer = predict([PROJECT, PROJECT | change])
    usual, odd = answer["predictions"]
    finding = answer["findings"][0]
    assert (finding["code"], finding["column"], finding["row"]) == (code, *change, 2)
    assert code in odd["flags"]
    assert log_width(odd) > 1.3 * log_width(usual)


def test_bounds_with_an_empty_driver_still_cover():
    estimates = predict(rows_of(UNSEEN.assign(length_km=None)))["predictions"]
    assert 0.7 < share_covered(estimates, UNSEEN.cost) < 0.95


def test_a_trend_continues_past_the_longest_line():
    short, long = predict([PROJECT | {"length_km": length} for length in (200, 600)])["predictions"]
    assert long["value"] / short["value"] == pytest.approx(3**0.9, rel=0.2)


def test_findings_are_capped_but_every_row_is_flagged():
    answer = predict([PROJECT | {"circuits": 3}] * 500)
    assert len(answer["findings"]) == 21
    assert all(estimate["flags"] == ["outside_training_range"] for estimate in answer["predictions"])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([], "`rows`"),
        ([{"year": 2020, "voltage_kv": 220, "circuits": 2, "terrain": "hilly"}], "'length_km'"),
        ([PROJECT, PROJECT | {"length_km": "long"}], "'length_km', row 2"),
        ([PROJECT | {"terrain": ["flat"]}], "'terrain', row 1"),
    ],
)
def test_a_bad_request_is_refused_by_name(rows, words):
    with pytest.raises(InvalidInput, match=words):
        predict(rows)


def test_too_many_rows_to_explain_are_refused():
    with pytest.raises(TooLarge, match="10,000"):
        predict([PROJECT] * 10_001, explain=True)


NUMBERS = st.none() | st.floats(-1.7e308, 1.7e308) | st.integers(-5, 3000)
ODD_ROWS = st.fixed_dictionaries(
    dict.fromkeys(["year", "voltage_kv", "length_km", "circuits"], NUMBERS)
    | {"terrain": st.none() | st.text(), "cost": st.floats(1e-30, 1e30)}
)


@pytest.mark.filterwarnings("error")
@given(st.lists(ODD_ROWS, min_size=1, max_size=3), st.floats(0.01, 0.999))
def test_any_numbers_give_finite_ordered_answers(rows, level):
    predicted = predict(
        rows, level=level, explain=True, total=True, sensitivity=True, per="length_km", group_by="terrain"
    )
    assessed = example_model().assess(rows, CostAssessOptions(level=level, explain=True))
    TypeAdapter(CostPredictions).validate_json(json.dumps(predicted, allow_nan=False))
    TypeAdapter(CostAssessments).validate_json(json.dumps(assessed, allow_nan=False))
    for estimate in [*predicted["predictions"], predicted["total"], *assessed["assessments"]]:
        assert 0 < estimate["lower"] <= estimate["value"] <= estimate["upper"]


def test_verdicts_agree_with_the_bounds_and_percentiles():
    estimate = predict([PROJECT])["predictions"][0]
    costs = [0.99 * estimate["lower"], estimate["value"], 1.01 * estimate["upper"]]
    low, typical, high = example_model().assess([PROJECT | {"cost": cost} for cost in costs])["assessments"]
    assert [low["verdict"], typical["verdict"], high["verdict"]] == ["low", "typical", "high"]
    assert low["percentile"] < 10 and typical["percentile"] == pytest.approx(50) and high["percentile"] > 90
    assert high["deviation"] == pytest.approx(costs[2] / estimate["value"] - 1)
    assert not high["in_training"]


@pytest.mark.parametrize(("cost", "code"), [(None, "missing_cost"), (-1, "cost_not_positive"), ("dear", "bad_cell")])
def test_an_assessment_needs_a_positive_cost(cost, code):
    with pytest.raises(InvalidInput, match="'cost', row 2") as refusal:
        example_model().assess([PROJECT | {"cost": 5}, PROJECT | {"cost": cost}])
    assert refusal.value.code == code


def test_serving_imports_neither_pandas_nor_scikit_learn():
    script = "import sys, gridseer.project_cost.model; print({'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_totals_cover_about_what_they_promise_and_exceed_the_sum_of_medians(models):
    portfolios = np.array_split(np.arange(len(UNSEEN)), 100)
    answers = [
        model.predict(rows_of(UNSEEN.iloc[rows]), CostPredictOptions(total=True))
        for model, rows in zip(cycle(models), portfolios)
    ]
    totals = [answer["total"] for answer in answers]
    assert share_covered(totals, [UNSEEN.cost[rows].sum() for rows in portfolios]) == pytest.approx(0.8, abs=0.12)
    estimates = answers[0]["predictions"]
    assert totals[0]["upper"] < sum(estimate["upper"] for estimate in estimates)
    assert totals[0]["mean"] > sum(estimate["value"] for estimate in estimates)


def test_a_category_seen_once_gets_wider_bounds_without_being_called_unseen():
    table = example_projects(60)
    table.loc[0, "terrain"] = "swamp"
    answer = CostModel(train_on(table).payload).predict([PROJECT, PROJECT | {"terrain": "swamp"}])
    usual, rare = answer["predictions"]
    assert log_width(rare) > 1.3 * log_width(usual)
    assert answer["findings"] == []
