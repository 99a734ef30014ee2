import holidays
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from tests.online_rate.fleets import codes, noisy_fleet, rows_of, trained_example, trained_on, values


def weights(trained):
    return values(trained.record["backtest"]["horizons"], "learned_weight")


def test_a_planted_weekday_effect_is_found_and_used():
    fleet = noisy_fleet(126)
    fleet.loc[2::7, "online_rate"] -= 0.02
    trained = trained_on(fleet)
    backtest = trained.record["backtest"]
    assert "weekday_wednesday" in backtest["learned_features"]
    assert weights(trained).min() >= 0.75
    assert backtest["error"] < min(backtest["naive_errors"].values())
    assert_allclose(
        values(RateModel(trained.payload).forecast()["forecasts"]), [0.98, 0.98, 0.96, *[0.98] * 4], atol=0.003
    )


@pytest.mark.parametrize("lag", [1, 3])
def test_a_planted_leading_cause_is_found_and_used(lag):
    random = np.random.default_rng(lag)
    fleet = noisy_fleet(200).assign(alarms=random.exponential(size=200), noise=random.normal(size=200))
    fleet["online_rate"] -= 0.01 * fleet["alarms"].shift(lag, fill_value=1)
    trained = trained_on(fleet)
    assert f"alarms (lag {lag})" in trained.record["backtest"]["learned_features"]
    assert not any("noise" in name for name in trained.record["backtest"]["learned_features"])
    horizon = trained.record["backtest"]["horizons"][lag - 1]
    assert horizon["error"] < 0.7 * min(horizon["naive_errors"].values())

    def forecast(alarms):
        history = fleet.copy()
        history.loc[199, "alarms"] = alarms
        return RateModel(trained.payload).forecast(rows_of(history))["forecasts"][lag - 1]["value"]

    assert forecast(0.5) - forecast(2.5) == pytest.approx(0.02, abs=0.005)


def test_a_planted_holiday_effect_is_found_and_used():
    fleet = noisy_fleet(635, start="2023-01-02")  # it ends on 27 September, before China's National Day
    calendar = holidays.country_holidays("CN", years=[2023, 2024])
    fleet["online_rate"] -= 0.02 * pd.to_datetime(fleet["date"]).map(calendar.__contains__)
    trained = trained_on(fleet, country="CN")
    assert "holiday" in trained.record["backtest"]["learned_features"]
    week = values(RateModel(trained.payload).forecast()["forecasts"])
    assert_allclose(week, [0.98] * 3 + [0.96] * 4, atol=0.005)


def test_noise_gives_the_learned_part_no_weight_and_the_record_says_so():
    trained = trained_on(noisy_fleet(200, seed=3).assign(noise=np.random.default_rng(9).normal(size=200)))
    assert not weights(trained).any()
    assert "no weight" in trained.record["backtest"]["note"]
    assert "learned_part_unused" in codes(trained.summary)


def test_a_naive_method_that_clearly_wins_is_served():
    week = [0.99, 0.95, 0.97, 0.98, 0.93, 0.99, 0.96]
    trained = trained_on(noisy_fleet(140).assign(online_rate=week * 20))
    methods = [horizon["method"] for horizon in trained.record["backtest"]["horizons"]]
    assert methods == ["same_weekday"] * 6 + ["last_value"]  # a week ahead, the two are the same
    assert_allclose(values(RateModel(trained.payload).forecast()["forecasts"]), week)


@pytest.mark.parametrize("change", ["other_days", "fewer_days"])
def test_changing_later_days_changes_no_earlier_backtest_forecast(change):
    fleet = example_fleet(150)
    later = example_fleet(150, seed=5)[110:].assign(online_rate=0.9, storm_warning=9.0)
    changed = pd.concat([fleet[:110], later]) if change == "other_days" else fleet[:110]
    before, after = (
        {one["origin"]: (one["value"], one["lower"], one["upper"]) for one in trained.record["backtest"]["forecasts"]}
        for trained in (trained_example(), trained_on(changed))
    )
    early = [origin for origin in before if origin < fleet["date"][109]]
    assert len(early) >= 60
    assert [before[origin] for origin in early] == [after[origin] for origin in early]
    assert before != after


def test_the_backtest_holds_what_a_model_of_that_day_would_have_served():
    fleet = noisy_fleet(130, seed=4)
    past = {one["origin"]: one for one in trained_on(fleet).record["backtest"]["forecasts"]}[fleet["date"][100]]
    served = RateModel(trained_on(fleet[:84]).payload).forecast(rows_of(fleet[:101]))["forecasts"]
    for key in ("value", "lower", "upper"):
        assert_allclose(100 * values(served, key), past[key], atol=1e-4)


def test_bounds_hold_their_level_when_volatility_drifts():
    covered = []
    for seed in range(3):  # one fleet's coverage varies by about 0.03
        fleet = noisy_fleet(700, noise=0)
        volatility = 0.002 * np.exp(np.sin(np.arange(700) / 25 + seed))
        fleet["online_rate"] -= np.random.default_rng(seed).exponential(volatility)
        covered.append(values(trained_on(fleet).record["backtest"]["coverage"], "covered"))
    assert np.mean(covered, axis=0) == pytest.approx([0.5, 0.8, 0.9, 0.95], abs=0.05)
