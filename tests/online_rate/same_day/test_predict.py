from functools import cache

import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from gridseer.findings import OUTSIDE_TRAINING_RANGE
from gridseer.online_rate.options import RatePredictOptions
from tests.online_rate.fleets import codes, counted_fleet, model_of, noisy_fleet, rows_of, values

DAY = {"expected": 2_000, "no_signal": 15, "weak_signal": 15}


@cache
def model():
    return model_of(counted_fleet(np.full(200, 2_000), unexplained=0.002))


def error(model, fleet):
    return np.abs(values(model.predict(rows_of(fleet))["predictions"]) - fleet["online_rate"]).mean()


@pytest.mark.parametrize(
    ("last_size", "size_column"), [(1_000, "expected"), (1_050, "total_meters"), (2_000, "expected")]
)
def test_the_estimate_holds_when_the_fleet_grows_past_its_training_range(last_size, size_column):
    small, grown = (
        counted_fleet(sizes, seed, unexplained=0.001).rename(columns={"expected": size_column})
        for seed, sizes in enumerate([np.linspace(1_000, last_size, 90), np.full(50, 10_000)])
    )
    trained = model_of(small)
    assert error(trained, grown) < 0.0008
    assert OUTSIDE_TRAINING_RANGE in codes(trained.predict(rows_of(grown)))


def test_a_size_that_no_column_states_is_learned_from_the_meters_not_yet_installed():
    fleet = counted_fleet(np.linspace(500, 4_000, 200))
    fleet = fleet.assign(not_yet_installed=5_000 - fleet.pop("expected"))
    assert error(model_of(fleet[:100]), fleet[100:]) < 1e-5


def test_meters_that_had_only_begun_to_leave_shrink_the_learned_size():
    sizes = np.r_[np.linspace(40, 50, 40), np.full(48, 50), 49, 49, np.linspace(49, 42, 30)].round()
    silent = np.random.default_rng(0).integers(0, 5, 120)
    silent[88:90] = 2
    waiting, left = 50 - np.maximum.accumulate(sizes), np.maximum.accumulate(sizes) - sizes
    fleet = noisy_fleet(120).assign(online_rate=1 - silent / sizes, no_signal=silent, waiting=waiting, left=left)
    assert error(model_of(fleet[:90]), fleet[90:]) < 1e-5


def test_a_count_that_barely_varied_still_counts_when_it_grows():
    random = np.random.default_rng(3)
    rare = np.r_[(random.random(140) < 0.04) * random.integers(1, 4, 140), random.poisson(15, 60)]
    fleet = counted_fleet(np.full(200, 2_000), 3, unexplained=0.001).assign(tampered=rare)
    fleet["online_rate"] -= rare / 2_000
    assert error(model_of(fleet[:140]), fleet[140:]) < 0.001  # it is 0.0075 without that count


def test_classic_bounds_hold_on_days_past_its_fences():
    calm, rough = counted_fleet(np.full(100, 2_000)), counted_fleet(np.full(100, 2_000), 1, level=0.96)
    estimates = model_of(calm, recipe="classic").predict(rows_of(rough))["predictions"]
    assert rough["online_rate"].between(values(estimates, "lower"), values(estimates, "upper")).mean() >= 0.8


def test_among_more_columns_than_days_the_causes_alone_are_needed():
    fleet = counted_fleet(np.full(120, 2_000), unexplained=0.001)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 150))).add_prefix("noise")
    assert set(model_of(fleet.join(noise)).same_day.inputs) == {"expected", "no_signal", "weak_signal"}


def test_empty_cells_do_not_blur_the_slopes():
    fleet = counted_fleet(np.full(120, 2_000))
    holed = fleet.assign(no_signal=fleet["no_signal"].mask(np.arange(120) % 5 < 2))
    assert error(model_of(holed), fleet) < 1e-6


def test_the_svr_adds_a_curve_that_the_trend_cannot():
    heat = np.random.default_rng(1).uniform(-1, 1, 300)
    fleet = noisy_fleet(300, noise=0.0005).assign(heat=heat)
    fleet["online_rate"] -= 0.02 * heat**2
    assert error(model_of(fleet[:200]), fleet[200:]) < 0.0007


def test_categories_are_causes_and_a_new_one_is_reported():
    weather = np.random.default_rng(2).choice(["Dry", "Rain", "Storm"], 120)
    fleet = noisy_fleet(120).assign(weather=weather)
    fleet["online_rate"] -= 0.03 * (weather == "Storm")
    answer = model_of(fleet).predict([{"weather": "Dry"}, {"weather": "storm"}, {"weather": "Fog"}])
    assert values(answer["predictions"][:2]) == pytest.approx([0.98, 0.95], abs=0.002)
    assert [(finding["code"], finding["row"]) for finding in answer["findings"]] == [("unseen_category", 3)]


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_bounds_hold_their_level(level):
    fleet = counted_fleet(np.full(1_000, 2_000), seed=7, unexplained=0.002)
    estimates = model().predict(rows_of(fleet), RatePredictOptions(level=level))["predictions"]
    inside = fleet["online_rate"].between(values(estimates, "lower"), values(estimates, "upper"))
    assert inside.mean() == pytest.approx(level, abs=0.1)


def test_a_missing_cause_widens_the_bounds_of_its_own_row():
    answer = model().predict([DAY, {**DAY, "no_signal": None}, {**DAY, "no_signal": "15", "other": "x"}])
    whole, holed, text = answer["predictions"]
    assert holed["upper"] - holed["lower"] > 2 * (whole["upper"] - whole["lower"])
    assert text == whole
    assert [(finding["code"], finding["row"]) for finding in answer["findings"]] == [("missing_value", 2)]


def test_a_total_outage_gives_a_rate_within_0_and_1():
    (estimate,) = model().predict([{**DAY, "no_signal": 1e14}])["predictions"]
    assert 0 == estimate["lower"] == estimate["value"] <= estimate["upper"] <= 1


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([], "at least one row"),
        ([{"no_signal": 1, "expected": 5}], "weak_signal"),
        ([DAY, {**DAY, "no_signal": "many"}], "'no_signal', row 2"),
        ([DAY, {**DAY, "no_signal": -3}], "'no_signal', row 2"),
        ([DAY, {**DAY, "no_signal": 1e308}], "'no_signal', row 2"),
        ([DAY, {**DAY, "expected": 0}], "row 2: a day with no meters expected"),
    ],
)
def test_bad_rows_are_refused_by_their_place(rows, words):
    with pytest.raises(InvalidInput, match=words):
        model().predict(rows)


def test_a_model_without_causes_says_why_it_cannot_estimate():
    with pytest.raises(InvalidInput, match="no cause"):
        model_of(noisy_fleet(70)).predict([DAY])
