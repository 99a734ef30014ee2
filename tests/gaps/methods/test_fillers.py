from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gridseer.gaps.fill import fill_readings
from gridseer.gaps.options import FillOptions
from tests.gaps.meters import DAY, METHODS, codes, dial, fill, office, readings, rmse, solar, without


def day(number):
    return slice(number * DAY, (number + 1) * DAY)


def test_linear_draws_a_straight_line():
    assert_allclose(fill([1, np.nan, np.nan, 4], method="linear").values, [1, 2, 3, 4])


def test_linear_spreads_a_registers_total_evenly():
    assert_allclose(fill([10, 11, np.nan, np.nan, 20, 29], "register", method="linear").values[2:4], [14, 17])


def test_like_day_averages_the_three_nearest_same_weekdays():
    truth = office(42)
    filled = fill(without(truth, day(9)), method="like_day")
    assert_allclose(filled.values[day(9)], np.mean([truth[day(number)] for number in (2, 16, 23)], axis=0))


def test_like_days_of_a_holiday_are_holidays_and_no_holiday_is_like_a_workday():
    truth = office(42)
    for number in (2, 17):
        truth[day(number)] = np.linspace(1, 2, DAY) + number / 100
    holidays = [date(2026, 1, 5 + number) for number in (2, 17, 25)]
    filled = fill(without(truth, day(25), day(9)), method="like_day", holidays=holidays)
    assert_allclose(filled.values[day(25)], (truth[day(2)] + truth[day(17)]) / 2)
    assert_allclose(filled.values[day(9)], np.mean([truth[day(number)] for number in (16, 23, 30)], axis=0))


def test_vee_draws_lines_up_to_two_hours_and_takes_like_days_beyond():
    sent = without(office(), slice(500, 504), slice(600, 605))
    filled = fill(sent, method="vee")
    assert [record["method"] for record in filled.fills] == ["linear", "like_day"]
    assert_allclose(filled.values[499:505], np.linspace(sent[499], sent[504], 6))
    assert_allclose(filled.values[600:605], fill(sent, method="like_day").values[600:605])


def test_vee_scales_like_days_to_the_register():
    load = office()
    filled = fill(without(dial(load), slice(9 * DAY + 1, 10 * DAY)), "register", method="vee")
    shape = np.mean([load[day(number)] for number in (2, 16, 23)], axis=0)
    assert_allclose(filled.consumption[1:][day(9)], shape * load[day(9)].sum() / shape.sum(), rtol=1e-6)


@pytest.mark.parametrize("gaps", [[slice(5, None, 11)], [day(9), day(13), day(17)]], ids=["single", "days"])
def test_auto_beats_every_other_method(gaps):
    truth = office(56, noise=0.1)
    errors = {method: rmse(fill(without(truth, *gaps), method=method), truth) for method in METHODS}
    assert min(errors, key=errors.get) == "auto"


def test_auto_fills_a_public_holiday_like_a_day_off():
    truth = office(42)
    truth[day(14)] = truth[day(13)]  # Martin Luther King Day
    sent = without(truth, day(14))
    assert rmse(fill(sent, country="US"), truth) < 0.2 * rmse(fill(sent), truth)


def test_auto_leans_on_a_reference_meter():
    truth, neighbour = solar() * 3, readings(solar(), meter_id="neighbour")
    sent = readings(without(truth, day(9), day(15)))
    helped = fill_readings(sent, FillOptions(kind="interval", reference_meters=["neighbour"]), [neighbour])
    assert rmse(helped, truth) < 0.1 * rmse(fill(sent), truth)
    assert {record["method"] for record in helped.fills} == {"reference"}


def test_a_reference_that_is_down_too_is_not_leaned_on():
    sent, neighbour = readings(without(solar() * 3, day(9), day(15))), readings(without(solar(), day(9)), meter_id="n")
    helped, alone = fill_readings(sent, FillOptions(kind="interval", reference_meters=["n"]), [neighbour]), fill(sent)
    assert [record["method"] == "reference" for record in helped.fills] == [False, True]
    widths = [(filled.upper - filled.lower)[day(9)].sum() for filled in (helped, alone)]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)


def test_an_unrelated_reference_does_no_harm_and_an_absent_one_is_reported():
    truth, options = office(), FillOptions(kind="interval", reference_meters=["roof", "typo"])
    sent = readings(without(truth, day(9), day(15)))
    filled = fill_readings(sent, options, [readings(solar(), meter_id="roof")])
    assert rmse(filled, truth) < 1.05 * rmse(fill(sent), truth)
    assert codes(filled) == ["reference_unused"]
    assert "typo" in filled.findings[0]["message"]


@pytest.mark.parametrize("method", METHODS)
def test_solar_nights_stay_zero(method):
    truth, gap = solar(), slice(9 * DAY + 26, 11 * DAY + 22)
    filled, night = fill(without(truth, gap), method=method), truth[gap] == 0
    assert not filled.values[gap][night].any()
    assert not filled.upper[gap][night].any()
    register = fill(without(dial(truth), gap), "register", method=method)
    assert not register.consumption[1:][truth == 0].any()


def test_vee_tops_up_holidays_with_sundays_and_skips_days_with_a_power_cut():
    days = 100.0 + np.arange(42)
    sent = readings(without(days, 16, 24), freq="D")
    cut = {"power_cuts": [{"start": "2026-01-22T10:00", "end": "2026-01-22T11:00"}]}
    filled = fill(sent, facts=cut, method="vee", holidays=["2026-01-21", "2026-01-06"])
    assert filled.values[16] == pytest.approx(days[[1, 13, 20]].mean())
    assert filled.values[24] == pytest.approx(days[[10, 31, 38]].mean())
