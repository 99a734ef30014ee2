import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.gaps.meters import (
    DAY,
    changed,
    codes,
    dial,
    estimated,
    fill,
    holds,
    household,
    office,
    readings,
    scaled,
    solar,
)

LAST_WEEK = {"start": "2026-01-26", "end": "2026-02-02"}


@pytest.mark.parametrize("load", [office(), household()])
@pytest.mark.parametrize("place", [slice(1010, None), slice(500, 650), slice(0, 200)])
@pytest.mark.parametrize("factor", [1000, 25, 1 / 60, -1])
def test_a_change_of_scale_or_sign_is_replaced_and_holds_the_bill(load, place, factor):
    sent = scaled(load, place, factor)
    filled = fill(sent, method="like_day")
    assert holds(filled) == ["sign_change" if factor < 0 else "scale_change"]
    assert (estimated(filled) != (sent != load)).sum() <= 3
    assert filled.total["value"] == pytest.approx(load.sum(), rel=0.08)
    assert_array_equal(filled.original, sent)
    assert holds(fill(sent, method="linear", replace_suspect=True)) == holds(filled)


def test_the_finding_says_when_and_by_how_much():
    [finding] = fill(scaled(office(), slice(14 * DAY + 20, 21 * DAY + 20), 1000)).findings
    assert finding["at"] == "2026-01-19T10:00:00"
    assert re.search("336 steps.* about (990|1,000) times", finding["message"])


def test_a_lasting_change_holds_a_period_on_either_side_and_a_passing_one_only_its_own():
    lasting = fill(scaled(office(), slice(100, None), 40), period=LAST_WEEK)
    assert holds(lasting) == codes(lasting) == ["scale_change"]
    assert holds(fill(scaled(office(), slice(300, 500), 40), period=LAST_WEEK)) == []


def test_a_few_hours_in_wh_are_replaced():
    filled = fill(scaled(household(), slice(700, 710), 1000))
    assert np.flatnonzero(estimated(filled)).tolist() == list(range(700, 710))


def test_daily_readings_are_replaced_for_a_change_of_unit_and_else_only_held():
    days = household(120).reshape(-1, DAY).sum(axis=1)
    in_wh, opened = (fill(readings(scaled(days, slice(-9, None), factor), freq="D")) for factor in (1000, 30))
    assert (holds(in_wh), estimated(in_wh).sum()) == (["scale_change"], 9)
    assert (holds(opened), estimated(opened).sum()) == (["level_shift"], 0)


@pytest.mark.parametrize("factor", [20, 1000, 0.001])
def test_a_solar_meters_change_of_scale_is_found_too(factor):
    assert holds(fill(scaled(solar(), slice(-6 * DAY, None), factor))) == ["scale_change"]


def test_spring_on_an_export_meter_is_no_change_of_scale():
    season = np.repeat(np.interp(np.arange(120), [40, 75], [0.03, 1]), DAY)
    assert not estimated(fill(np.maximum(solar(120) * season - 0.01, 0).round(3))).any()


def test_with_only_days_to_compare_a_tenfold_rise_is_held_and_not_replaced():
    filled = fill(scaled(office(4), slice(2 * DAY, None), 10))
    assert (holds(filled), estimated(filled).sum()) == (["level_shift"], 0)


def test_an_evening_in_an_empty_house_is_no_change_of_unit():
    sent = changed(0.002 + 0.001 * (np.arange(28 * DAY) % 3), slice(700, 706), [1.9, 2.3, 2.0, 1.4, 2.8, 1.2])
    assert_array_equal(fill(sent).values, sent)


def test_a_net_meters_reversal_shows_at_night():
    assert holds(fill(scaled(office() - 12 * solar(), slice(-5 * DAY, None), -1))) == ["sign_change"]


@pytest.mark.parametrize(
    ("place", "factor"), [(slice(-6 * DAY, None), 2), (slice(-6 * DAY, None), 1 / 3), (slice(745, 793), 5)]
)
def test_a_large_shift_that_could_be_real_is_kept_and_held(place, factor):
    sent = scaled(office(), place, factor)
    filled = fill(sent)
    assert holds(filled) == ["level_shift"]
    assert_array_equal(filled.values, sent)


def real_events():
    home, week = household(42) + 0.6 * (np.arange(42 * DAY) % DAY > 38), slice(-7 * DAY, None)
    fridge = np.random.default_rng(1).gamma(8, 0.01, len(home)).round(3)
    weekend_shutdown = np.where(np.arange(len(home)) // DAY % 7 < 5, 100, 4) * (1 + fridge)
    return {
        "holiday": (changed(home, week, fridge[week]), []),
        "long holiday": (changed(home, slice(-12 * DAY, None), fridge[-12 * DAY :]), ["standby_run"]),
        "holiday home": (changed(fridge, week, home[week]), []),
        "heat pump": (changed(home, week, home[week] + 0.3 * (np.arange(7 * DAY) % DAY < 16)), []),
        "new solar": (changed(home, week, home[week] - 2 * solar(7)), []),
        "dark days": (scaled(solar(42), slice(-2 * DAY, None), 1 / 12), []),
        "weekend shutdown": (weekend_shutdown, []),
    }


@pytest.mark.parametrize("event", real_events())
def test_real_events_are_never_replaced(event):
    sent, expected = real_events()[event]
    filled = fill(sent)
    assert_array_equal(filled.values, sent)
    assert holds(filled) == expected


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (scaled(dial(office()), slice(1100, None), 1000), "scale_change"),
        (scaled(dial(office()), slice(700, 900), 1000), "scale_change"),
        (dial(scaled(office(), slice(1100, None), 40)), "scale_change"),
        (dial(scaled(office(), slice(1200, None), -1)), "sign_change"),
    ],
)
def test_a_registers_change_of_scale_or_sign_is_replaced_and_held(sent, code):
    filled = fill(sent, "register")
    assert holds(filled) == [code]
    assert filled.total["value"] == pytest.approx(office().sum(), rel=0.02)
