from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from gridseer.errors import InvalidInput
from gridseer.online_rate.answers import Forecast
from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions
from tests.online_rate.fleets import codes, model_of, noisy_fleet, rows_of, trained_example, values

FLEET = example_fleet(150)  # it ends on 2025-06-04


def forecast(history=None, **options):
    rows = None if history is None else rows_of(history)
    return RateModel(trained_example().payload).forecast(rows, ForecastOptions(**options))


@cache
def model_of_noise():
    return model_of(noisy_fleet(500))


def test_a_forecast_gives_each_day_after_its_origin_with_the_meters_offline():
    answer = forecast(FLEET, threshold=0.98)
    TypeAdapter(Forecast).validate_python(answer, strict=True)
    assert answer["origin"] == "2025-06-04"
    assert [day["date"] for day in answer["forecasts"]] == [f"2025-06-{day:02}" for day in range(5, 12)]
    for day in answer["forecasts"]:
        assert 0 <= day["lower"] <= day["value"] <= day["upper"] <= 1
        assert day["meters_offline"] == round((1 - day["value"]) * FLEET["expected_online"].iloc[-1])


def test_without_a_history_it_continues_from_the_training_table_and_says_so():
    alone, sent = forecast(threshold=0.98), forecast(FLEET, threshold=0.98)
    assert codes(alone) == {"training_history"}
    assert {**alone, "findings": []} == sent


def test_120_shuffled_days_give_what_the_whole_table_does():
    assert forecast(FLEET[-120:].sample(frac=1, random_state=0)) == forecast(FLEET)


def test_fewer_days_are_the_start_of_the_whole_forecast():
    assert forecast(days=2)["forecasts"] == forecast()["forecasts"][:2]


def test_a_threshold_is_a_fraction_up_to_1_and_per_cent_above():
    assert forecast(threshold=98.5) == forecast(threshold=0.985)
    assert "breach_probability" not in forecast()["forecasts"][0]


def test_breach_probabilities_are_those_of_the_noise():
    answers = [
        model_of_noise().forecast(rows_of(noisy_fleet(120, seed)), ForecastOptions(threshold=0.98 - 0.002 * 1.2816))
        for seed in range(1, 21)
    ]
    daily = np.array([values(answer["forecasts"], "breach_probability") for answer in answers])
    weekly = values(answers, "breach_probability")
    assert daily.mean() == pytest.approx(0.1, abs=0.04)
    assert weekly.mean() == pytest.approx(1 - 0.9**7, abs=0.12)
    assert (weekly >= daily.max(axis=1)).all()


def test_bounds_follow_recent_volatility_and_the_level():
    def width(noise, level):
        day = model_of_noise().forecast(rows_of(noisy_fleet(noise=noise)), ForecastOptions(level=level))["forecasts"][0]
        return day["upper"] - day["lower"]

    assert width(0.006, 0.8) > 2 * width(0.002, 0.8)
    assert width(0.002, 0.95) > 1.3 * width(0.002, 0.8)


def test_an_outage_that_has_lasted_a_week_is_forecast_to_go_on():
    history = noisy_fleet()
    history.loc[122:, "online_rate"] -= 0.2
    assert values(model_of_noise().forecast(rows_of(history))["forecasts"]) == pytest.approx(0.78, abs=0.01)


@pytest.mark.parametrize("days", [1, 3, 5])
def test_an_outage_that_is_going_on_is_named_with_both_levels(days):
    history = noisy_fleet()
    history.loc[130 - days :, "online_rate"] = 0.9
    answer = model_of_noise().forecast(rows_of(history))
    assert all(day["lower"] < 0.91 and day["upper"] > 0.97 for day in answer["forecasts"][1:])
    (finding,) = answer["findings"]
    assert finding["code"] == "outage_in_progress"
    assert "The fleet is at 90.0 %, against a usual 98.0 %" in finding["message"]


def test_an_outage_that_has_ended_is_no_finding():
    history = noisy_fleet()
    history.loc[126:128, "online_rate"] = 0.9
    assert model_of_noise().forecast(rows_of(history))["findings"] == []


def test_a_district_in_an_outage_is_named():
    history = FLEET.copy()
    history.loc[history.index[-1], "online_hills"] //= 2
    (finding,) = forecast(history)["findings"]
    assert (finding["code"], finding["message"].split()[0]) == ("outage_in_progress", "'hills'")


def test_a_district_that_the_history_lacks_is_named():
    (finding,) = forecast(FLEET.drop(columns=["expected_hills", "online_hills"]))["findings"]
    assert (finding["code"], finding["message"].split()[0]) == ("district_left_out", "'hills'")


def test_the_half_collected_day_is_left_out_whatever_it_holds():
    today = pd.concat([FLEET[-1:].assign(date="2025-06-05", online_rate=rate) for rate in (0.31, 55)])
    answer = forecast(pd.concat([FLEET, today]), as_of="2025-06-05")
    assert codes(answer) == {"partial_day"}
    assert {**answer, "findings": []} == forecast(FLEET)


def test_a_history_of_the_needed_columns_alone_forecasts_the_fleet():
    answer = forecast(FLEET[[*trained_example().summary["inputs"], "online_rate"]])
    assert answer["forecasts"] == forecast()["forecasts"]
    assert codes(answer) == {"no_district_forecast"}


@pytest.mark.parametrize(
    ("history", "options", "code", "words"),
    [
        (FLEET[:5], {}, "short_history", "too short: 5"),
        (FLEET[:0], {}, "short_history", "too short: 0"),
        (pd.concat([FLEET, FLEET[-1:].assign(date="2052-06-05")]), {}, "short_history", "up to 2052-06-05"),
        (FLEET, {"as_of": "2024-06-05"}, "short_history", "no day before `as_of`, 2024-06-05"),
        (None, {"as_of": "0001-01-01"}, "short_history", "too short"),
        (None, {"as_of": "9999-12-31"}, "stale_history", "2025-06-04"),
        (FLEET, {"as_of": "2025-06-20"}, "stale_history", "16 days"),
        (FLEET.assign(online_rate=100 * FLEET["online_rate"]), {}, "other_scale", "per cent"),
        (pd.concat([FLEET, FLEET[-1:].assign(online_rate=0.5)]), {}, "conflicting_rows", "2025-06-04"),
        (FLEET.drop(columns="online_rate"), {}, "missing_column", "online_rate"),
        (FLEET.drop(columns="storm_warning"), {}, "missing_column", "storm_warning"),
        (None, {"days": 8}, "beyond_horizon", "horizon_days"),
        (None, {"threshold": {"nort": 0.98}}, "unknown_district", "north"),
    ],
)
def test_a_history_that_cannot_carry_a_forecast_is_refused_with_its_cause(history, options, code, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        forecast(history, **options)
    assert refusal.value.code == code


def test_a_history_that_is_long_past_is_flagged():
    model = RateModel(trained_example().payload)
    assert codes(model.forecast(rows_of(FLEET), today=date(2025, 6, 7))) == set()
    assert codes(model.forecast(rows_of(FLEET), today=date(2025, 8, 1))) == {"stale_history"}
