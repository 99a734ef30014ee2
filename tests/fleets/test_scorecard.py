import numpy as np
import pandas as pd
import pytest

from gridseer.fleets.scorecard.evidence import clearly_above
from gridseer.fleets.scorecard.forecasts import score_forecasts
from tests.fleets.local import day, loads


def outlooks_and_rates(half_width, offset=0.0, seed=0):
    """Rates scatter evenly between 0.93 and 0.97, so bounds 0.016 either side of 0.95 hold 80 %."""
    online = np.random.default_rng(seed).integers(9300, 9700, (84, 4))
    rates = [
        {"date": day(at), "group": str(group), "expected": 10_000, "online": count}
        for (at, group), count in np.ndenumerate(online)
    ]
    said = {"value": 0.95 + offset, "lower": 0.95 - half_width, "upper": 0.95 + half_width, "breach_probability": 0.25}
    outlooks = [
        {
            "origin": day(origin),
            "districts": [
                {
                    "district": str(group),
                    "threshold": 0.94,
                    "forecasts": [said | {"date": day(origin + ahead)} for ahead in range(1, 8)],
                }
                for group in range(4)
            ],
        }
        for origin in range(28, 84)
    ]
    return outlooks, rates, online / 100


def test_sound_forecasts_are_scored_beside_the_naive_methods_and_are_not_off():
    outlooks, rates, points = outlooks_and_rates(0.016)
    score, findings = score_forecasts(outlooks, rates)
    pairs = [(origin, origin + ahead) for origin in range(28, 84) for ahead in range(1, 8) if origin + ahead < 84]
    assert score["error"] == pytest.approx(np.mean([np.abs(points[then] - 95) for _, then in pairs]))
    assert score["naive_errors"]["last_value"] == pytest.approx(np.mean([abs(points[b] - points[a]) for a, b in pairs]))
    assert score["naive_errors"]["same_weekday"] == pytest.approx(
        np.mean([abs(points[b] - points[b - 7]) for _, b in pairs])
    )
    assert score["coverage"] == pytest.approx(0.8, abs=0.06) and score["brier"] == pytest.approx(0.1875, abs=0.03)
    assert (score["off"], findings) == (False, [])


@pytest.mark.parametrize(("half_width", "offset", "fault"), [(0.0128, 0, "within bounds"), (0.016, 0.02, "missed by")])
def test_bounds_that_hold_64_per_cent_or_a_large_error_are_off(half_width, offset, fault):
    score, [finding] = score_forecasts(*outlooks_and_rates(half_width, offset)[:2])
    assert score["off"] and fault in finding["message"]


def test_chance_alone_seldom_raises_an_alarm_even_when_days_are_alike():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 500))).rolling(4).mean().dropna()
    assert np.mean([clearly_above(noise[column], 0) for column in noise]) < 0.03


def test_estimates_that_late_readings_keep_proving_too_high_are_off(fleet):
    truth = loads(30, "ABCDEFGHI")
    fleet.night(truth[: 21 * 24], 21)
    for today, meter in zip(range(22, 30), truth.columns, strict=False):
        sent = truth.loc[day(today - 1)].copy()
        late, sent.loc[sent.index[8:12], meter] = sent[[meter]][8:12] * 0.8, np.nan
        fleet.night(sent, today)
        result = fleet.night(late, today)
    score = fleet.as_of().run["scorecard"]["estimates"]
    assert (score["days"], score["steps"], score["off"]) == (8, 32, True)
    assert score["bias"] == pytest.approx(0.25, abs=0.07)
    assert "estimates_off" in [finding["code"] for finding in result["findings"]]
    assert fleet.as_of(1).run["scorecard"]["estimates"] is None


def test_work_lists_are_scored_by_the_days_that_their_meters_lost(fleet):
    truth = loads(30)
    truth.loc[day(20) : day(22), "A"] = truth.loc[day(20) :, "B"] = np.nan
    fleet.night(truth, 21)
    fleet.run(28)
    score = fleet.as_of().run["scorecard"]["worklists"]
    assert (score["days"], score["meters"], score["actual_days_lost"]) == (1, 2, 2 + 7)
