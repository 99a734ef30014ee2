import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gridseer.errors import InvalidInput, TooLarge
from gridseer.readings import Quality
from tests.gaps.meters import MONDAY, codes, estimated, fill, household, readings, without

ZONE = "Europe/Amsterdam"
SPRING, AUTUMN = "2026-03-29", "2026-10-25"


def local_stamps(day, days=1, freq="15min"):
    return pd.date_range(day, pd.Timestamp(day) + pd.Timedelta(days=days), freq=freq, tz=ZONE, inclusive="left")


def varied(count):
    return household(60)[:count]


@pytest.mark.parametrize(("day", "count"), [(SPRING, 92), (AUTUMN, 100)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_day_with_a_clock_change_has_its_true_length(day, count, order):
    stamps, values = local_stamps(day), varied(count)
    filled = fill(readings(values[::order], stamps=stamps.tz_localize(None)[::order]), timezone=ZONE)
    assert_array_equal(filled.values, values)
    assert filled.iso_timestamps() == [stamp.isoformat() for stamp in stamps]
    assert set(codes(filled)) <= {"stamps_unsorted"}


def test_a_repeated_hour_sorted_by_the_wall_clock_is_resolved_by_order():
    stamps, values = local_stamps(AUTUMN).tz_localize(None), varied(100)
    order = np.argsort(stamps, kind="stable")
    assert_array_equal(fill(readings(values[order], stamps=stamps[order]), timezone=ZONE).values, values)


@pytest.mark.parametrize("absent", [9, 13])
def test_a_row_absent_from_either_pass_is_a_gap_in_that_pass(absent):
    stamps = local_stamps(AUTUMN).tz_localize(None)
    filled = fill(readings(np.delete(varied(100), absent), stamps=stamps.delete(absent)), timezone=ZONE)
    assert np.flatnonzero(estimated(filled)).tolist() == [absent]


def test_stated_offsets_need_no_zone():
    stamps = local_stamps(AUTUMN)
    offsets = np.array([stamp.utcoffset().total_seconds() for stamp in stamps], np.int64)
    filled = fill(readings(varied(100), stamps=stamps.tz_localize(None), utc_offset_seconds=offsets))
    assert filled.iso_timestamps() == [stamp.isoformat() for stamp in stamps]


@pytest.mark.parametrize(("day", "code"), [(SPRING, "stamps_do_not_fit_zone"), (AUTUMN, "repeated_hour_missing")])
def test_96_stamps_on_a_clock_change_neither_create_nor_lose_energy(day, code):
    filled = fill(readings(varied(96), day, "15min"), timezone=ZONE)
    assert codes(filled) == [code]
    assert np.nansum(filled.values) == pytest.approx(varied(96).sum())


def test_blank_rows_for_the_skipped_hour_are_no_gap():
    filled = fill(readings(without(varied(96), slice(8, 12)), SPRING, "15min"), timezone=ZONE)
    assert len(filled.values) == 92
    assert not estimated(filled).any()


def test_a_stray_stamp_in_the_skipped_hour_is_left_out():
    stamps = local_stamps(SPRING).tz_localize(None).insert(8, pd.Timestamp(f"{SPRING} 02:15"))
    filled = fill(readings(np.insert(varied(92), 8, 7), stamps=stamps), timezone=ZONE)
    assert_array_equal(filled.values, varied(92))
    assert "add up to 7" in filled.findings[0]["message"]


def test_profiles_follow_the_local_clock():
    stamps = local_stamps("2026-03-01", 31, "h")
    truth = np.where(stamps.hour == 8, 9.0, 1.0) + varied(len(stamps)) / 100
    filled = fill(readings(without(truth, slice(-30, -6)), stamps=stamps.tz_localize(None)), timezone=ZONE)
    assert_allclose(filled.values, truth, atol=0.1)


def test_shuffled_repeated_and_slightly_late_stamps_give_the_same_series():
    rng, values = np.random.default_rng(0), varied(500)
    rows = rng.permutation(np.r_[np.arange(500), 17, 300])
    stamps = pd.date_range(MONDAY, periods=500, freq="15min") + pd.to_timedelta(rng.integers(-9, 10, 500), "s")
    filled = fill(readings(values[rows], stamps=stamps[rows]))
    assert_array_equal(filled.values, values)
    assert (filled.step, filled.iso_timestamps()[0]) == ("PT15M", f"{MONDAY}T00:00:00")
    assert set(codes(filled)) == {"stamps_snapped", "stamps_unsorted", "stamps_repeated"}


def test_conflicting_duplicates_are_named_and_neither_is_used():
    stamps = local_stamps(AUTUMN).tz_localize(None)
    filled = fill(readings(varied(100), stamps=stamps))
    [finding] = [finding for finding in filled.findings if finding["code"] == "conflicting_duplicates"]
    assert "`timezone`" in finding["message"]
    assert np.isnan(filled.values[8:12]).all()


def test_a_measured_reading_replaces_the_sources_estimate():
    stamps, quality = pd.date_range(MONDAY, periods=3, freq="h")[[0, 1, 1, 2]], [0, Quality.ESTIMATED, 0, 0]
    assert fill(readings([1, 9, 2, 3], stamps=stamps, quality=np.uint8(quality))).values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("freq", "step"),
    [("min", "PT1M"), ("7min", "PT7M"), ("6h", "PT6H"), ("D", "P1D"), ("W", "P7D"), ("28D", "P28D")]
    + [(months, "P1M") for months in ("MS", "ME", pd.DateOffset(months=1))]
    + [("QS", "P3M")],
)
@pytest.mark.parametrize("zone", [None, ZONE])
def test_steps_from_a_minute_to_months_are_recognised(freq, step, zone):
    stamps = pd.date_range("2026-03-15", periods=70, freq=freq)
    filled = fill(readings(np.delete(varied(70), 20), stamps=stamps.delete(20)), timezone=zone)
    assert filled.step == step
    assert_array_equal(filled.timestamps, stamps.to_numpy("datetime64[s]"))
    assert np.flatnonzero(estimated(filled)).tolist() == [20]


def test_a_change_of_step_creates_no_energy():
    values, stamps = varied(960), pd.date_range(MONDAY, periods=960, freq="15min")
    coarse = values[:800].reshape(-1, 2).sum(axis=1)
    filled = fill(readings(np.r_[coarse, values[800:]], stamps=stamps[:800:2].append(stamps[800:])))
    assert codes(filled) == ["step_change"]
    assert np.nansum(filled.values) == pytest.approx(values.sum())


def test_stray_stamps_do_not_halve_the_step():
    stamps = pd.date_range(MONDAY, periods=400, freq="15min")[sorted([*range(0, 400, 2), 51, 151, 251])]
    filled = fill(readings(varied(203), stamps=stamps))
    assert (filled.step, codes(filled)) == ("PT30M", ["stamps_off_grid"])


def test_a_skipped_hour_on_a_plain_clock_is_pointed_out():
    stamps = local_stamps("2026-03-10", 25).tz_localize(None)
    assert codes(fill(readings(varied(len(stamps)), stamps=stamps))) == ["possible_clock_change"]


def test_a_reading_between_the_steps_is_reported():
    stamps = pd.date_range(MONDAY, periods=100, freq="30min").insert(3, pd.Timestamp(f"{MONDAY} 01:13"))
    filled = fill(readings(np.insert(varied(100), 3, 7), stamps=stamps))
    assert codes(filled) == ["stamps_off_grid"]
    assert_array_equal(filled.values, varied(100))


def test_a_mistyped_century_is_refused_before_any_grid_is_made():
    with pytest.raises(TooLarge, match="mistyped date"):
        fill(readings([1, 2, 3], stamps=["2026-01-05 00:00", "2026-01-05 00:15", "2126-01-05 00:30"]))


@pytest.mark.parametrize(
    ("stamps", "code"),
    [
        (["2026-01-05", "2126-01-05"], "unsupported_step"),
        (["2026-01-05", "2026-01-05"], "unknown_step"),
        (["2026-01-05", "1026-01-05"], "timestamp_out_of_range"),
    ],
)
def test_stamps_that_make_no_grid_are_refused(stamps, code):
    with pytest.raises(InvalidInput) as refusal:
        fill(readings([1, 2], stamps=np.array(stamps, "datetime64[s]")))
    assert refusal.value.code == code
