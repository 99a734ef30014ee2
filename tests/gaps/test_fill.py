"""The promises that a bill rests on, for any readings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gridseer.gaps.result import Status
from tests.gaps.meters import DAY, METHODS, codes, dial, estimated, fill, household, office, readings, solar, without

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
methods = st.sampled_from(METHODS)
decimals = st.none() | st.integers(0, 4)


@st.composite
def meters(draw, register=False):
    load = draw(st.sampled_from([household, office, solar]))(10, draw(st.integers(0, 99)))[: draw(st.integers(3, 480))]
    values = dial(load) if register else load
    gaps = draw(st.lists(st.tuples(st.integers(0, len(values) - 1), st.sampled_from([1, 1, 2, 7, 60])), max_size=6))
    return without(values, *(slice(first, first + count) for first, count in gaps))


def check_promises(filled, sent):
    known, filled_in = ~np.isnan(sent), estimated(filled)
    assert filled.values[known].tobytes() == sent[known].tobytes()
    assert_array_equal(filled_in, ~known & ~np.isnan(filled.values))
    assert np.isfinite([filled.lower[filled_in], filled.values[filled_in], filled.upper[filled_in]]).all()
    assert ((filled.lower <= filled.values) & (filled.values <= filled.upper))[filled_in].all()
    assert sum(record["count"] for record in filled.fills) == filled_in.sum()
    assert all(record["method"] for record in filled.fills)
    assert filled.finding[filled.status == Status.MISSING].all()
    assert sum(filled.shares.values()) == pytest.approx(1)


@given(meters(), methods, decimals)
def test_interval_fills_are_bounded_rounded_and_never_negative(sent, method, places):
    filled = fill(sent, method=method, decimals=places)
    check_promises(filled, sent)
    fills = filled.values[estimated(filled)]
    assert (filled.lower[estimated(filled)] >= 0).all()
    assert_array_equal(fills, fills if places is None else fills.round(places))


@given(meters(register=True), methods, decimals)
def test_register_fills_never_run_backwards_and_keep_the_total(sent, method, places):
    filled = fill(sent, "register", method=method, decimals=places)
    check_promises(filled, sent)
    kept = filled.values[filled.status <= Status.ESTIMATED]
    assert (np.diff(kept) >= 0).all()
    assert np.nansum(filled.consumption) == pytest.approx(kept[-1] - kept[0] if kept.size else 0, abs=1e-8)


@settings(max_examples=200)
@given(
    st.lists(st.just(np.nan) | st.integers(-3, 9) | st.floats(allow_infinity=False), min_size=2, max_size=60),
    st.sampled_from(["interval", "power", "register"]),
    methods,
    decimals,
    st.sampled_from(["min", "h", "D", "MS"]),
)
def test_any_numbers_at_all_keep_the_promises(values, kind, method, places, freq):
    total = fill(readings(values, freq=freq), kind, method=method, decimals=places).total
    assert -np.inf < total["lower"] <= total["value"] <= total["upper"] < np.inf
    filled = fill(readings(values, freq=freq), kind, method=method, decimals=places, replace_suspect=False)
    check_promises(filled, np.array(values, float))
    if kind == "register":
        assert not (np.isinf(filled.consumption) | (filled.consumption < 0)).any()


@given(meters(), methods, st.sampled_from([2.0**-20, 1024.0]))
def test_the_unit_does_not_matter(sent, method, factor):
    assert_array_equal(fill(sent * factor, method=method).values, fill(sent, method=method).values * factor)


def test_a_meter_that_exports_may_get_negative_fills():
    net = office() - 12 * solar()
    assert fill(without(net, slice(12 * DAY, 13 * DAY))).values[12 * DAY + 25] < 0


def test_a_cold_month_before_a_missing_one_keeps_its_energy():
    months = [1400, np.nan, 600, 450, 300, 280, 290, 310]
    filled = fill(readings(months, start="2026-01-01", freq="MS"))
    assert (filled.values[0], filled.status[0], filled.status[1]) == (1400, Status.MEASURED, Status.ESTIMATED)


def test_zero_is_a_reading():
    assert fill([0.3, 0, 0.2]).fills == []


def test_a_period_picks_from_the_same_fills():
    sent = without(office(), slice(9 * DAY - 5, 9 * DAY + 5), 100)
    filled = fill(sent, period={"start": "2026-01-14", "end": "2026-01-15"})
    assert_array_equal(filled.values, fill(sent).values[9 * DAY : 10 * DAY])
    assert [(record["index"], record["count"]) for record in filled.fills] == [(0, 5)]


def test_a_registers_period_holds_both_readings_and_exactly_its_energy():
    filled = fill(dial(office()), "register", period={"start": "2026-01-14", "end": "2026-01-15"})
    assert len(filled.values) == DAY + 1
    assert np.nansum(filled.consumption) == pytest.approx(office()[9 * DAY : 10 * DAY].sum())


def test_a_meter_that_fell_silent_gets_provisional_fills_for_the_period():
    filled = fill(office()[: 22 * DAY], period={"start": "2026-01-27", "end": "2026-01-28"})
    assert filled.provisional.all()
    assert codes(filled) == ["no_readings", "provisional"]
    assert filled.values == pytest.approx(office()[22 * DAY : 23 * DAY], rel=0.2)


def test_short_history_is_reported():
    assert codes(fill(without(office(3), 50))) == ["short_history"]


@pytest.mark.parametrize(
    ("freq", "steps", "options", "is_filled"),
    [
        ("30min", 7 * DAY, {}, True),
        ("30min", 35 * DAY, {}, True),
        ("30min", 36 * DAY, {}, False),
        ("30min", 36 * DAY, {"max_gap": "P36D"}, True),
        ("30min", 5, {"max_gap": "PT2H"}, False),
        ("D", 35, {}, True),
        ("D", 36, {}, False),
    ],
)
def test_a_gap_past_max_gap_stays_empty_with_a_reason(freq, steps, options, is_filled):
    filled = fill(readings(without(2 + household(60), slice(500, 500 + steps)), freq=freq), method="linear", **options)
    assert estimated(filled).sum() == steps * is_filled
    assert codes(filled) == ([] if is_filled else ["gap_too_long"])


@pytest.mark.parametrize("method", METHODS)
def test_a_reading_dated_years_away_leaves_the_other_fills_sound(method):
    sent = without(office(), 100, slice(9 * DAY, 10 * DAY))
    stamps = np.datetime64("2026-01-05T00:00:00") + 1800 * np.r_[-50_000, np.arange(len(sent))]
    filled = fill(readings(np.r_[2, sent], stamps=stamps), method=method)
    assert codes(filled) == ["gap_too_long"]
    assert filled.values[50_000:] == pytest.approx(fill(sent, method=method).values, rel=0.05)


def test_a_gap_of_over_a_week_needs_two_weeks_of_readings():
    assert codes(fill(without(household(20), slice(6 * DAY, 14 * DAY)))) == ["gap_too_long"]


def test_a_gap_far_longer_than_the_evidence_stays_empty():
    filled = fill(without(office(3), slice(5, -5)))
    assert not estimated(filled).any()
    assert codes(filled) == ["too_few_readings"]
