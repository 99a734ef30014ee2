from functools import cache

import numpy as np
import pandas as pd
import pytest

from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions
from tests.online_rate.fleets import (
    codes,
    counted_fleet,
    district_fleet,
    model_of,
    rows_of,
    trained_example,
    trained_on,
    values,
)

FLEET = district_fleet({"good": 0.995, "poor": 0.97, "fair": 0.985})


@cache
def trained():
    return trained_on(FLEET)


def forecast(history=FLEET, threshold=0.98):
    return RateModel(trained().payload).forecast(rows_of(history), ForecastOptions(threshold=threshold))


def by_name(answer):
    return {district["district"]: district for district in answer["districts"]}


def test_districts_are_ranked_by_the_chance_of_any_breach():
    districts = forecast()["districts"]
    assert [(one["rank"], one["district"]) for one in districts] == [(1, "poor"), (2, "fair"), (3, "good")]
    assert districts[0]["breach_probability"] > 0.95 > districts[1]["breach_probability"] > 0.2
    assert districts[2]["breach_probability"] < 0.02


def test_without_a_threshold_the_lowest_comes_first():
    assert list(by_name(forecast(threshold=None))) == ["poor", "fair", "good"]


def test_each_district_can_have_its_own_threshold():
    districts = by_name(forecast(threshold={"Good": 99.9, "*": 0.9}))
    assert next(iter(districts)) == "good"
    assert (districts["good"]["threshold"], districts["poor"]["threshold"]) == (0.999, 0.9)
    assert forecast(threshold={"good": 0.99, "poor": 0.96, "fair": 0.98})["threshold"] == pytest.approx(0.975)
    assert "no_threshold" in codes(forecast(threshold={"good": 0.99}))


def test_the_fleet_is_its_districts_weighed_by_size():
    answer = forecast()
    assert answer["meters_expected"] == 6_000
    online = (FLEET["online_rate"] * FLEET["expected"]).groupby(FLEET["date"]).sum()
    assert trained().record["data"]["rates"] == pytest.approx(online.to_numpy() / 60, abs=1e-4)
    assert values(answer["forecasts"]) == pytest.approx(online.mean() / 6_000, abs=0.002)


@pytest.mark.parametrize("name", ["Total", "Gesamt", "Totaal", "汇总", "Whole network"])
def test_total_rows_are_not_counted_as_a_district(name):
    total = FLEET[FLEET["district"] == "fair"].assign(district=name, expected=6_000)
    assert {**forecast(pd.concat([FLEET, total])), "findings": []} == forecast()


def test_a_district_names_the_cause_that_has_risen():
    history = FLEET.copy()
    hit = (history["district"] == "good") & (history["date"] >= history["date"][126])
    history.loc[hit, "weak_signal"] += 80
    history.loc[hit, "online_rate"] -= 0.08
    cause = by_name(forecast(history))["good"]["causes"][0]
    assert (cause["name"], cause["scope"]) == ("weak_signal", "district")
    assert cause["points_lost"] == pytest.approx(8.25, abs=0.3)
    assert cause["recent"] > 80 > 5 > cause["usual"]


def test_a_new_district_keeps_its_level_and_borrows_its_spread():
    new = counted_fleet(np.full(130, 2_000)).assign(district="new", online_rate=0.9)[-2:]
    answer = forecast(pd.concat([FLEET, new]))
    day = by_name(answer)["new"]["forecasts"][3]
    assert day["value"] == pytest.approx(0.9, abs=0.005)
    assert day["upper"] - day["lower"] > 0.005
    assert "district_borrows" in codes(answer)


def test_a_day_with_no_meters_expected_has_no_rate():
    history = FLEET.copy()
    closed = (history["district"] == "good") & history["date"].isin(history["date"][[120, 121, 122, 123, 124, 125]])
    history.loc[closed, ["expected", "online_rate"]] = 0
    assert min(values(by_name(forecast(history))["good"]["forecasts"], "lower")) > 0.98


def test_closed_and_late_districts_are_reported_and_do_not_move_the_fleet():
    last_day = FLEET["date"] == FLEET["date"].max()
    late = forecast(FLEET[~(last_day & (FLEET["district"] == "poor"))])
    assert "district_behind" in codes(late)
    assert values(late["forecasts"]) == pytest.approx(values(forecast()["forecasts"]), abs=0.002)
    closed = forecast(FLEET.assign(expected=FLEET["expected"].mask(last_day & (FLEET["district"] == "poor"), 0)))
    assert set(by_name(closed)) == {"good", "fair"}
    assert "district_left_out" in codes(closed)


def test_pairs_of_count_columns_are_districts():
    history = example_fleet(150)
    history.loc[140:, "online_harbour"] -= 50
    answer = RateModel(trained_example().payload).forecast(rows_of(history), ForecastOptions(threshold=0.97))
    worst = answer["districts"][0]
    assert (worst["district"], worst["meters_expected"]) == ("harbour", history["expected_harbour"].iloc[-1])
    assert worst["causes"][0]["recent"] > 50 > worst["causes"][0]["usual"]
    assert set(by_name(answer)) == {"harbour", "hills", "north"}


def test_paired_districts_can_have_causes_of_their_own():
    wide = FLEET.assign(online=(FLEET["online_rate"] * FLEET["expected"]).round()).pivot(
        index="date", columns="district"
    )
    rate = wide["online"].sum(axis=1) / 6_000
    wide = wide.drop(columns="online_rate", level=0)
    wide = wide.set_axis(wide.columns.map("_".join), axis=1).assign(online_rate=rate).reset_index()
    answer = model_of(wide).forecast()
    assert answer["meters_expected"] == 6_000
    assert {cause["name"] for cause in answer["districts"][0]["causes"]} == {"no_signal", "weak_signal"}
