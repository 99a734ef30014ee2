from functools import cache

import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions
from tests.online_rate.fleets import codes, model_of, noisy_fleet, rows_of, trained_on, values


def planned_fleet(seed):
    """Planned work costs three points on its days. The wind that is forecast does nothing."""
    random = np.random.default_rng(seed)
    fleet = noisy_fleet(207, seed).assign(planned=(random.random(207) < 0.12) * 1, wind=random.gamma(2, 4, 207))
    fleet.loc[197:, "planned"] = [1, 1, 1, 0, 0, 1, 0, 0, 1, 0]
    return fleet.assign(online_rate=fleet["online_rate"] - 0.03 * fleet["planned"])


FLEET = planned_fleet(0)
AHEAD = FLEET[200:].drop(columns="online_rate")


@cache
def trained():
    return trained_on(FLEET[:200], known_ahead=["planned", "wind"])


def forecast(ahead=None, history=None):
    options = ForecastOptions(ahead=None if ahead is None else rows_of(ahead))
    return RateModel(trained().payload).forecast(None if history is None else rows_of(history), options)


def test_a_real_effect_is_used_and_planned_days_just_past_are_no_outage():
    answer, backtest = forecast(AHEAD), trained().record["backtest"]
    assert values(answer["forecasts"]) == pytest.approx(0.98 - 0.03 * AHEAD["planned"], abs=0.005)
    assert "planned (that day)" in backtest["learned_features"]
    assert backtest["error"] < 0.7 * min(backtest["naive_errors"].values())
    assert "outage_in_progress" not in codes(answer)


def test_a_false_effect_is_not_used_and_the_answer_says_so():
    answer = forecast(AHEAD.assign(wind=60))
    assert answer["forecasts"] == forecast(AHEAD)["forecasts"]
    assert [one["column"] for one in answer["findings"] if one["code"] == "ahead_unused"] == ["wind"]


def test_later_rows_of_the_history_give_the_days_ahead_too():
    answer = forecast(history=pd.concat([FLEET[:200], AHEAD]))
    assert answer["forecasts"] == forecast(AHEAD)["forecasts"]
    assert codes(answer) == {"ahead_unused"}


def test_a_day_that_is_not_given_counts_as_usual_with_a_finding():
    answer = forecast(AHEAD[:4])
    assert answer["forecasts"][5]["value"] == pytest.approx(0.98, abs=0.005)
    assert [one["at"] for one in answer["findings"] if one["code"] == "ahead_missing"] == [FLEET["date"][204]]


def test_planned_work_lowers_its_own_district_and_the_fleet_by_its_share():
    fleet = pd.concat(planned_fleet(seed)[:200].assign(district=name) for seed, name in enumerate(["east", "west"]))
    tomorrow = AHEAD["date"].iloc[0]
    ahead = [{"date": tomorrow, "district": "West", "planned": 1}, {"date": tomorrow, "planned": 0}]
    answer = model_of(fleet, known_ahead=["planned"]).forecast(None, ForecastOptions(ahead=ahead, days=1))
    rates = {one["district"]: one["forecasts"][0]["value"] for one in answer["districts"]}
    assert rates == pytest.approx({"east": 0.98, "west": 0.95}, abs=0.005)
    assert answer["forecasts"][0]["value"] == pytest.approx(0.965, abs=0.005)


@pytest.mark.parametrize(
    ("ahead", "words"),
    [
        (AHEAD.rename(columns={"planned": "planed"}), "planed"),
        (AHEAD.assign(planned="soon"), "`ahead`.*row 1"),
        (AHEAD.drop(columns="date"), "date"),
    ],
)
def test_mistakes_are_named(ahead, words):
    with pytest.raises(InvalidInput, match=words):
        forecast(ahead)
