"""Generated fleets whose training days are calm, so that what the model knows of outages came with it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions
from tests.online_rate.fleets import codes, counted_fleet, model_of, noisy_fleet, rows_of, trained_on, values

SIZES = {"small": 300, "middle": 800, "large": 5_000, "other": 1_000}
FLEET = pd.concat(
    counted_fleet(np.full(270, size), seed, 0.994).assign(district=name)
    for seed, (name, size) in enumerate(SIZES.items())
)


@cache
def model():
    return model_of(FLEET[FLEET.index < 240], threshold=0.98)


def forecast(drops, days, last_day=269, ended_days_ago=0, **options):
    history = FLEET[(FLEET.index <= last_day) & (FLEET.index > last_day - 120)].copy()
    end = last_day - ended_days_ago
    for name, drop in drops.items():
        hit = (history["district"] == name) & (history.index > end - days) & (history.index <= end)
        history.loc[hit, "no_signal"] += round(drop * SIZES[name])
        history.loc[hit, "online_rate"] -= round(drop * SIZES[name]) / SIZES[name]
    return model().forecast(rows_of(history), ForecastOptions(**options))


@pytest.mark.parametrize("days", [3, 4, 5, 7])
@pytest.mark.parametrize("drop", [0.02, 0.04, 0.1])
@pytest.mark.parametrize("name", ["small", "middle", "large"])
def test_a_district_that_is_down_ranks_first_and_will_likely_miss_tomorrow(name, drop, days):
    first = forecast({name: drop}, days, last_day=250 + 2 * days)["districts"][0]
    assert first["district"] == name
    assert first["forecasts"][0]["breach_probability"] > 0.5
    assert first["reason"].startswith("Down")


def test_a_calm_fleet_raises_no_alarm():
    for last_day in range(245, 270, 2):
        answer = forecast({}, 0, last_day)
        assert answer["findings"] == []
        assert max(values(answer["districts"], "breach_probability")) < 0.25


def test_the_longer_a_drop_has_lasted_the_likelier_it_goes_on():
    weeks = [forecast({"large": 0.035}, days)["districts"][0]["forecasts"] for days in (1, 3, 6, 12)]
    chances = np.array([values(week, "breach_probability") for week in weeks])
    assert (np.diff(chances, axis=0) > 0).all()
    assert (np.diff(chances, axis=1) < 0).all()
    assert values(weeks[2]) == pytest.approx(0.959, abs=0.004)


def test_a_small_fleets_daily_dropouts_do_not_hide_a_far_deeper_drop():
    offline = np.random.default_rng(0).binomial(12, 0.012, 130)
    fleet = noisy_fleet(130).assign(online_rate=1 - offline / 12)
    small = model_of(fleet[:120], horizon_days=2)
    fleet.loc[128:, "online_rate"] = 7 / 12
    tomorrow = small.forecast(rows_of(fleet), ForecastOptions(threshold=0.9))["forecasts"][0]
    assert tomorrow["breach_probability"] > 0.5
    assert tomorrow["lower"] < 0.6


def test_a_record_of_quick_recoveries_overrides_that():
    fleet = noisy_fleet(300, level=0.992, noise=0.001)
    fleet["online_rate"] -= 0.04 * (np.arange(300) % 23 >= 20)
    trained = trained_on(fleet)
    tomorrow = RateModel(trained.payload).forecast(rows_of(fleet[:299]), ForecastOptions(threshold=0.98))["forecasts"][
        0
    ]
    assert tomorrow["breach_probability"] < 0.35
    assert tomorrow["value"] > 0.985
    outages = trained.record["backtest"]["outages"]
    assert outages["forecasts"] > 100
    assert outages["error"] < 2 * outages["naive_error"]


def test_a_district_that_has_just_recovered_is_forecast_to_stay_up_but_may_not():
    answer = forecast({"large": 0.26}, 60, ended_days_ago=1)
    (week,) = (one["forecasts"] for one in answer["districts"] if one["district"] == "large")
    assert values(week) == pytest.approx(0.994, abs=0.005)
    assert week[-1]["lower"] < 0.8


@pytest.mark.parametrize("days", [1, 2, 4, 10])
@pytest.mark.parametrize("drops", [dict.fromkeys(SIZES, 0.64), {"small": 0.2}, {"large": 0.05, "other": 0.3}])
def test_the_fleet_agrees_with_its_districts(drops, days):
    answer = forecast(drops, days)
    offline = sum(values(district["forecasts"], "meters_offline") for district in answer["districts"])
    assert values(answer["forecasts"], "meters_offline") == pytest.approx(offline, abs=0.0025 * 7_100)
    assert all(day["lower"] <= day["value"] <= day["upper"] for day in answer["forecasts"])
    lost = values(answer["districts"], "expected_meter_days_lost").sum()
    assert answer["expected_meter_days_lost"] == pytest.approx(lost, abs=0.1)


def test_districts_can_be_ranked_by_the_meter_days_that_they_will_lose():
    assert forecast({"small": 0.03}, 5)["districts"][0]["district"] == "small"
    first = forecast({"small": 0.03}, 5, rank_by="meter_days_lost")["districts"][0]
    assert first["district"] == "large"
    assert first["expected_meter_days_lost"] == pytest.approx(7 * 5_000 * 0.006, rel=0.15)


def test_a_late_row_does_not_hide_an_outage():
    history = FLEET.copy()
    history.loc[(history["district"] == "large") & (history.index > 263), "online_rate"] -= 0.05
    answer = model().forecast(rows_of(history[(history["district"] != "large") | (history.index < 269)]))
    assert {"district_behind", "outage_in_progress"} <= codes(answer)
    assert answer["districts"][0]["forecasts"][0]["breach_probability"] > 0.5


def test_the_remembered_threshold_gives_way_to_one_that_is_sent():
    assert (forecast({}, 0)["threshold"], forecast({}, 0, threshold=97)["threshold"]) == (0.98, 0.97)


@pytest.mark.parametrize("first_day", [238, 240])
def test_the_newest_days_alone_are_joined_to_the_training_table(first_day):
    joined = model().forecast(rows_of(FLEET[(FLEET.index >= first_day) & (FLEET.index <= 242)]))
    assert codes(joined) == {"history_joined"}
    assert {**joined, "findings": []} == forecast({}, 0, last_day=242)
