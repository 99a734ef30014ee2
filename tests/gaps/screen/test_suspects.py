import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gridseer.gaps.result import Status
from gridseer.readings import Quality
from tests.gaps.meters import (
    DAY,
    METHODS,
    changed,
    codes,
    dial,
    estimated,
    fill,
    holds,
    household,
    office,
    readings,
    solar,
    without,
)

FAULTS = {
    "spike": (slice(700, 701), 400.0),
    "stuck_value": (slice(700, 730), 3.217),
    "zero_run": (slice(700, 760), 0.0),
    "negative_value": (slice(700, 701), -3.0),
    "error_code": (slice(700, 703), 6553.5),
}


def faulty(code):
    values, (place, value) = office(), FAULTS[code]
    values[place] = value
    return values, place


@pytest.mark.parametrize("code", FAULTS)
def test_a_suspect_value_is_reported_and_on_request_kept(code):
    values, place = faulty(code)
    filled = fill(values, replace_suspect=False)
    assert codes(filled) == holds(filled) == [code]
    assert_array_equal(filled.values, values)
    assert filled.marks == [{"index": 700, "count": place.stop - 700, "status": "suspect", "finding": code}]


@pytest.mark.parametrize("code", FAULTS)
def test_on_request_it_is_replaced_and_the_original_kept(code):
    values, place = faulty(code)
    [record] = (filled := fill(values, replace_suspect=True)).fills
    assert record["original"] == values[place].tolist()
    assert filled.values[place] == pytest.approx(office()[place], rel=0.2)
    assert holds(filled) == []


@pytest.mark.parametrize("code", FAULTS)
def test_by_default_what_cannot_be_true_is_replaced_and_a_doubt_holds_the_bill(code):
    values, place = faulty(code)
    filled, is_doubt = fill(values), code in ("spike", "zero_run")
    assert holds(filled) == ([code] if is_doubt else [])
    assert filled.values[place] == pytest.approx(values[place] if is_doubt else office()[place], rel=0.2)
    assert (filled.findings[0]["fields"][0], "at" in filled.findings[0]) == ("replace_suspect", True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("code", FAULTS)
def test_nothing_is_learned_from_a_suspect_value(code, method):
    values, place = faulty(code)
    gaps = [place.stop, slice(700 + 7 * DAY, 710 + 7 * DAY)]
    filled, blanked = fill(without(values, *gaps), method=method), fill(without(values, place, *gaps), method=method)
    assert_array_equal(filled.values[estimated(filled)], blanked.values[estimated(filled)])


@pytest.mark.parametrize(
    ("mark", "status"), [(Quality.ESTIMATED, Status.SOURCE_ESTIMATED), (Quality.SUSPECT, Status.SUSPECT)]
)
def test_nothing_is_learned_from_what_the_source_estimated_or_distrusts(mark, status):
    values, quality = without(office(), 705), np.zeros(28 * DAY, np.uint8)
    quality[700:705] = mark
    first = fill(readings(values, quality=quality))
    values[700:705] *= 1.5
    second = fill(readings(values, quality=quality))
    assert first.values[705] == second.values[705]
    assert_array_equal(second.values[700:705], values[700:705])
    assert (second.status[700:705] == status).all()


def test_ordinary_meters_raise_no_alarm():
    day_tariff = office() * (np.arange(28 * DAY) % DAY >= 14) * (np.arange(28 * DAY) // DAY % 7 < 5)
    charging = household()
    charging[300:308] = 25 + np.arange(8) / 10
    loads = [*(household(seed=seed) for seed in range(20)), solar(), solar(3), day_tariff, day_tariff[: 8 * DAY]]
    for load in [*loads, charging, office().round(0), np.full(500, 0.1), np.zeros(500), office() - 5 * solar()]:
        assert codes(fill(load)) == []


def test_an_export_meters_winter_is_no_fault():
    rng, summer = np.random.default_rng(0), np.sin(np.arange(365) * np.pi / 365) ** 2
    assert codes(fill(readings(rng.poisson(6 * summer), freq="D"))) == []


def test_several_faults_do_not_pass_for_a_habit():
    values = office()
    for first in (100, 500, 900):
        values[first : first + 30], values[first + 100] = 0, 300 + first
    assert sorted(codes(fill(values))) == ["spike"] * 3 + ["zero_run"] * 3


def test_a_gap_in_an_empty_home_gets_no_energy():
    values = household()
    values[500:900] = 0
    assert not fill(without(values, slice(600, 650))).values[600:650].any()


def test_a_reading_that_holds_the_gap_before_it_counts_once():
    values = office()
    values[700] = values[650:701].sum()
    filled = fill(without(values, slice(650, 700)))
    assert "possible_catch_up" in codes(filled)
    assert filled.values.sum() == pytest.approx(office().sum())


@pytest.mark.parametrize("start", [0, 5000])
def test_a_register_sent_as_interval_is_named_and_left_alone(start):
    sent = without(dial(household(), start), 100)
    filled = fill(sent)
    assert codes(filled) == ["wrong_kind"]
    assert "`register`" in filled.findings[0]["message"]
    assert_array_equal(filled.values, sent)


def test_a_rising_ramp_is_not_taken_for_a_register():
    assert fill(without(np.arange(1.0, 101), 50)).values[50] == pytest.approx(51)


def test_intervals_sent_as_a_register_give_no_consumption():
    filled = fill(without(household(), 100), "register")
    assert codes(filled) == ["wrong_kind"]
    assert np.isnan(filled.consumption).all()


@pytest.mark.parametrize("code", [-1, -999, 999.99, 9999, 65_535, 65.535, 6553.5, 429_496_729.5, 8888, 123.456])
def test_an_error_code_that_comes_often_is_no_habit(code):
    values, places = without(household(), slice(101, 110)), np.arange(100, 1300, 30)
    values[places] = code
    filled, blanked = fill(values), fill(without(values, places))
    assert np.flatnonzero(estimated(filled) & ~np.isnan(values)).tolist() == places.tolist()
    assert_array_equal(filled.values, blanked.values)


def test_a_real_reading_of_all_nines_is_no_error_code():
    values = (office() * 100).round()
    values[26] = 999
    assert codes(fill(values)) == []


def test_one_dull_weekend_is_no_fault_on_a_weekend_tariffs_export():
    exported = (np.arange(140) % 7 >= 5) * (3.0 + np.arange(140) % 4)
    exported[75:77] = 0
    assert codes(fill(readings(exported, freq="D"))) == []


def test_an_empty_home_that_falls_silent_gets_no_energy():
    values = household()
    values[-300:] = 0
    filled = fill(without(values, slice(-DAY, None)))
    assert not filled.values[-DAY:].any()
    assert filled.provisional[-DAY:].all()


def test_a_catch_up_too_small_for_a_spike_is_pointed_out_too():
    values = office()
    values[505] = values[502:506].sum()
    assert codes(fill(without(values, slice(502, 505)))) == ["possible_catch_up"]


@pytest.mark.parametrize("silence", [np.nan, 0])
def test_a_catch_up_is_spread_in_the_usual_shape(silence):
    values = changed(changed(office(), 700, office()[650:701].sum()), slice(650, 700), silence)
    filled = fill(values, decimals=3)
    assert (codes(filled), holds(filled)) == (["possible_catch_up"], [])
    assert filled.values == pytest.approx(office(), rel=0.2)
    assert [filled.total[name] for name in ("lower", "value", "upper")] == pytest.approx([office().sum()] * 3)
    kept = fill(values, replace_suspect=False)
    assert_array_equal(kept.values, np.nan_to_num(values))
    assert holds(kept) == ["possible_catch_up"]


def test_an_inverters_clipping_is_no_fault():
    roof = solar()
    roof[9 * DAY : 10 * DAY] = np.minimum(5 * roof[9 * DAY : 10 * DAY], roof.max())
    assert (roof == roof.max()).sum() > 8
    assert codes(fill(roof)) == []


def test_a_constant_standby_level_is_a_doubt_and_no_stuck_meter():
    values = changed(household(), slice(-5 * DAY, None), 0.04)
    filled = fill(values)
    assert holds(filled) == ["standby_run"]
    assert_array_equal(filled.values, values)


def test_a_short_doubtful_run_does_not_set_the_level_of_the_gap_beside_it():
    filled = fill(without(changed(office(), slice(-254, None), 0), slice(-240, None)))
    assert filled.values[-240:].sum() == pytest.approx(office()[-240:].sum(), rel=0.05)


def test_a_long_one_does_and_holds_a_period_that_has_only_the_gap():
    values = without(changed(household(), slice(-6 * DAY, None), 0.04), slice(-2 * DAY, None))
    filled = fill(values, period={"start": "2026-01-31", "end": "2026-02-02"})
    assert filled.values == pytest.approx(0.04)
    assert holds(filled) == ["doubtful_level"]
    assert filled.total["upper"] > 0.8 * household()[-2 * DAY :].sum()


def test_a_gap_inside_a_long_shift_is_filled_at_its_level():
    true = office() * np.where(np.arange(28 * DAY) >= 20 * DAY, 3, 1)
    filled = fill(without(true, slice(23 * DAY, 24 * DAY)))
    assert filled.values == pytest.approx(true, rel=0.25)
    assert filled.total["lower"] > 0.99 * true.sum()
