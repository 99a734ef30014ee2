import numpy as np
import pytest

from gridseer.errors import InvalidInput
from gridseer.gaps.evaluate import EvaluateOptions, evaluate_readings
from tests.gaps.meters import METHODS, dial, office, readings


def evaluate(values, kind="interval", **options):
    return evaluate_readings(readings(values), EvaluateOptions(kind=kind, **options))


def test_every_method_is_scored_from_10_to_50_percent():
    result = evaluate(office(14))
    assert [(score["share"], score["method"]) for score in result["scores"]] == [
        (share, method) for share in (0.1, 0.2, 0.3, 0.4, 0.5) for method in METHODS
    ]
    assert all(score["hidden"] == round(score["share"] * 670) for score in result["scores"])
    assert result["best_method"] == "auto"


def test_tuned_lowess_accumulates_less_error_than_every_fixed_span():
    result = evaluate(office(14), methods=["lowess"], shares=[0.1])
    tuned, *fixed = result["cumulative"]
    assert [curve["span"] for curve in fixed] == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert tuned["errors"][-1] < min(curve["errors"][-1] for curve in fixed)
    assert tuned["errors"][-1] == pytest.approx(result["scores"][0]["mae"] * result["scores"][0]["hidden"])


def test_hidden_readings_are_not_seen():
    noise = np.random.default_rng(0).uniform(1, 2, 2000)
    assert min(score["rmse"] for score in evaluate(noise, shares=[0.3])["scores"]) > 0.95 * noise.std()


def test_faults_are_not_taken_for_the_truth():
    values = dial(office(14), start=99_000) % 100_000
    values[600] += 5000
    assert max(score["rmse"] for score in evaluate(values, "register", shares=[0.5])["scores"]) < 2


def test_too_few_readings_are_refused():
    with pytest.raises(InvalidInput, match="Send more history"):
        evaluate(office(1)[:20])
