import numpy as np
import pytest
from scipy import stats

from gridseer.errors import InvalidInput
from gridseer.intervals import SCORES, ErrorCurve
from gridseer.project_cost.options import CostCompareOptions
from gridseer.project_cost.serve.compare import chances_of_being_cheapest, simulate_options
from tests.project_cost.models import PROJECT, example_model

OPTIONS = [PROJECT | {"length_km": length} for length in (33, 30, 90)]


def compare(rows=OPTIONS, **options):
    return example_model().compare(rows, CostCompareOptions(**options))


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_chance_agrees_with_the_formula_for_two_lognormal_costs(correlation):
    correlations = np.array([[1, correlation], [correlation, 1]])
    draws = simulate_options(np.array([10.0, 12.0]), np.full(2, 0.3), correlations, ErrorCurve(SCORES))
    exact = stats.norm.cdf(np.log(1.2) / (0.3 * np.sqrt(2 - 2 * correlation)))
    assert chances_of_being_cheapest(draws)[0] == pytest.approx(exact, abs=0.015)


def test_differences_are_from_the_cheapest_and_narrow_as_more_error_is_shared():
    answer = compare()
    near, cheapest, far = answer["options"]
    assert answer["baseline"] == 2 and cheapest["difference"] == {"value": 0, "lower": 0, "upper": 0}
    assert near["difference"]["value"] == pytest.approx(near["value"] - cheapest["value"])
    assert near["difference"]["lower"] < 0 < far["difference"]["lower"]
    assert near["chance_cheapest"] + cheapest["chance_cheapest"] == pytest.approx(1) and far["chance_cheapest"] == 0
    assert compare(shared_error=0.95)["options"][0]["difference"]["lower"] > 0
    assert compare(OPTIONS[::-1])["options"][2]["chance_cheapest"] == pytest.approx(near["chance_cheapest"])


@pytest.mark.parametrize(("rows", "options"), [(OPTIONS[:1], {}), (OPTIONS * 20, {}), (OPTIONS, {"baseline": 4})])
def test_too_few_or_many_options_and_a_baseline_past_them_are_refused(rows, options):
    with pytest.raises(InvalidInput, match="rows"):
        compare(rows, **options)
