import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import TypeAdapter

from gridseer.flow.baselines import baseline_predictions
from gridseer.flow.learn import Plan, learn
from gridseer.flow.records import FlowRecord, flow_record
from gridseer.project_cost.recipes import DEFAULT

NAMES = [f"x{column}" for column in range(12)]


def table(rows, seed):
    """Two of twelve inputs matter, and the columns' units differ by orders of magnitude."""
    rng = np.random.default_rng(seed)
    standard = rng.normal(size=(rows, 12))
    target = 50 + 3 * standard[:, 4] + standard[:, 7] + np.sin(2 * standard[:, 7]) + rng.normal(0, 0.1, rows)
    return standard * np.logspace(-3, 5, 12) + 7, target


def error_of(learned):
    inputs, target = table(300, seed=1)
    return np.abs(learned.kernel_sum.predict(inputs) - target).mean()


@pytest.mark.parametrize("tuner", ["de", "bayes"])
@pytest.mark.parametrize("selector", ["rfe", "bits_forest", "none"])
def test_each_selector_works_with_each_tuner_and_leaves_a_record(selector, tuner):
    inputs, target = table(100, seed=0)
    learned = learn(inputs, target, Plan(selector, tuner))
    assert error_of(learned) < 0.3 * target.std()
    assert {4, 7} <= set(learned.selected)

    record = TypeAdapter(FlowRecord).validate_json(json.dumps(flow_record(learned, NAMES), allow_nan=False))
    assert sum(feature["relevance"] for feature in record["selection"]["features"]) == pytest.approx(1)
    trace = record["search"]["trace"]
    assert trace[-1]["observed_best"] == min(step["error"] for step in trace if step["error"] is not None)
    support = record["support_vectors"]
    vector, columns = support["vectors"][0], [NAMES.index(name) for name in support["features"]]
    assert_allclose(vector["values"], inputs[vector["row"] - 1, columns])


def test_weighting_drops_noise_and_halves_the_error():
    inputs, target = table(100, seed=0)
    weighted = learn(inputs, target, Plan("bits_forest", "de", weighted=True))
    assert set(weighted.selected[:2]) == {4, 7}
    assert weighted.relevance[[4, 7]].sum() > 0.99
    assert len(weighted.selected) <= 2 + 10 / 2
    assert error_of(weighted) < error_of(learn(inputs, target, Plan("none", "de"))) / 2


def test_the_papers_whole_range_of_settings_can_be_searched():
    plan = Plan("rfe", "bayes", c_range=(1e-5, 1e5), gamma_range=(1e-10, 1e10), loss="squared")
    inputs, target = table(100, seed=0)
    assert error_of(learn(inputs, target, plan)) < 0.4 * target.std()


def test_baselines_answer_in_the_targets_unit():
    (inputs, target), (unseen, truth) = table(200, seed=0), table(100, seed=1)
    learners = ["ridge", "random_forest", "gradient_boosting", "untuned_svr", "knn", "neural_network"]
    predictions = baseline_predictions(["median", *learners], inputs, target, unseen)
    assert_allclose(predictions["median"], np.median(target))
    for name in learners:
        assert np.abs(predictions[name] - truth).mean() < 0.75 * np.abs(predictions["median"] - truth).mean()


def test_a_curve_and_an_interaction_are_found_behind_strong_slopes_among_a_hundred_inputs():
    rng = np.random.default_rng(0)
    inputs = rng.normal(0, 0.5, (600, 100))
    truth = inputs[:, :3] @ [0.9, 0.6, 0.4] + inputs[:, 5] * inputs[:, 6] + 0.3 * np.sin(4 * inputs[:, 7])
    learned = learn(inputs[:300], truth[:300] + rng.normal(0, 0.1, 300), Plan("bits_forest", "de", weighted=True))
    assert set(learned.selected[:6]) == {0, 1, 2, 5, 6, 7}
    assert np.abs(learned.kernel_sum.predict(inputs[300:]) - truth[300:]).mean() < 0.1


def test_nearly_exact_data_keeps_its_large_c_though_the_searchs_quick_fits_cannot_reach_it():
    rng = np.random.default_rng(0)
    a, b, c = (inputs := rng.uniform(1, 3, (400, 3))).T
    truth = a * b / 3 + np.sin(2 * c)
    learned = learn(inputs[:120], truth[:120] + rng.normal(0, 0.005, 120), replace(DEFAULT.plan, trees=32))
    assert np.abs(learned.kernel_sum.predict(inputs[120:]) - truth[120:]).mean() < 0.007
