import pytest

from gridseer.project_cost.options import CostPredictOptions
from tests.project_cost.models import PROJECT, example_model


def estimate(row=PROJECT, **options):
    return example_model().predict([row], CostPredictOptions(**options))["predictions"][0]


def test_each_end_is_the_estimate_of_that_changed_project_and_elasticity_is_the_generators():
    found = {one["column"]: one for one in estimate(sensitivity=True)["sensitivity"]}
    for name, one in found.items():
        assert [estimate(PROJECT | {name: one[end]})["value"] for end in ("low", "high")] == pytest.approx(
            [one["low_cost"], one["high_cost"]]
        )
    assert next(iter(found)) == "length_km" and found["length_km"]["elasticity"] == pytest.approx(0.85, abs=0.1)
    assert (found["terrain"]["low"], found["terrain"]["high"], found["year"]["elasticity"]) == ("flat", "urban", None)


def test_a_unit_cost_needs_a_positive_size():
    priced = estimate(per="length_km")
    assert priced["per_unit"]["upper"] == pytest.approx(priced["upper"] / 30)
    assert estimate(PROJECT | {"towers": 0}, per="towers")["per_unit"] is None
