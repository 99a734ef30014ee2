import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gridseer.gaps.result import Status
from gridseer.readings import Quality
from tests.gaps.meters import DAY, METHODS, codes, dial, estimated, fill, household, office, readings, solar, without

FAULTS = {
    "spike": (slice(700, 701), 400.0),
    "stuck_value": (slice(700, 730), 3.217),
    "zero_run": (slice(700, 760), 0.0),
    "negative_value": (slice(700, 701), -3.0),
}


def faulty(code):
    values, (place, value) = office(), FAULTS[code]
    values[place] = value
    return values, place


@pytest.mark.parametrize("code", FAULTS)
def test_a_suspect_value_is_reported_and_kept(code):
    values, place = faulty(code)
    filled = fill(values)
    assert codes(filled) == [code]
    assert_array_equal(filled.values, values)
    assert filled.marks == [{"index": 700, "count": place.stop - 700, "status": "suspect", "finding": code}]


@pytest.mark.parametrize("code", FAULTS)
def test_on_request_it_is_replaced_and_the_original_kept(code):
    values, place = faulty(code)
    [record] = (filled := fill(values, replace_suspect=True)).fills
    assert record["original"] == values[place].tolist()
    assert filled.values[place] == pytest.approx(office()[place], rel=0.2)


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


@pytest.mark.parametrize("code", [-1, -999, 999.99, 9999, 65_535])
def test_an_error_code_that_comes_often_is_no_habit(code):
    values, places = without(household(), slice(101, 110)), np.arange(100, 1300, 30)
    values[places] = code
    filled, blanked = fill(values), fill(without(values, places))
    assert np.flatnonzero(filled.status == Status.SUSPECT).tolist() == places.tolist()
    assert_array_equal(filled.values[101:110], blanked.values[101:110])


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
