import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gridseer.errors import InvalidInput
from gridseer.gaps.grid import grid_from_stamps
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import Status
from tests.gaps.meters import MONDAY, codes, estimated, fill, household, readings

STAMPS = pd.date_range(MONDAY, periods=96 * 20, freq="15min")
LOAD = household(60)[: len(STAMPS)]


def grid_of(values, stamps, kind="interval", **stated):
    return grid_from_stamps(readings(values, stamps=stamps, **stated), MeterOptions(kind=kind))


def hourly_then_quarters(join):
    return np.r_[join(LOAD[:960].reshape(-1, 4), axis=1), LOAD[960:]], STAMPS[:960:4].append(STAMPS[960:])


def test_gaps_on_both_sides_of_a_change_of_step_are_filled():
    values, stamps = hourly_then_quarters(np.sum)
    lost = [100, 101, 700]
    filled = fill(readings(np.delete(values, lost), stamps=stamps.delete(lost)))
    assert np.flatnonzero(estimated(filled)).tolist() == [*range(400, 408), 1420]
    assert set(filled.status[:400]) == {Status.SOURCE_ESTIMATED}
    assert filled.values[:400].sum() == pytest.approx(LOAD[:400].sum())
    assert filled.values.sum() == pytest.approx(LOAD.sum(), rel=0.01)


def test_mean_power_holds_throughout_its_longer_step():
    values, stamps = hourly_then_quarters(np.mean)
    assert_allclose(grid_of(values, stamps, "power").values[:960], np.repeat(values[:240], 4))


@pytest.mark.parametrize("blank_rows", [False, True])
def test_a_daily_total_takes_the_shape_of_the_meters_days(blank_rows):
    sun = np.clip(np.sin((STAMPS.hour.to_numpy() - 6) / 12 * np.pi), 0, 1).round(6)
    values = sun.copy()
    values[480], values[481:576] = sun[480:576].sum(), np.nan
    kept = np.full(len(sun), True) if blank_rows else ~np.isnan(values)
    assert_allclose(grid_of(values[kept], STAMPS[kept]).values, sun, atol=1e-9)


def test_a_lone_reading_of_the_usual_size_before_a_lost_day_is_no_total():
    kept = np.r_[:481, 576 : len(STAMPS)]
    assert np.flatnonzero(np.isnan(grid_of(LOAD[kept], STAMPS[kept]).values)).tolist() == list(range(481, 576))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("lost_share", [0.1, 0.5, 0.8])
def test_lost_readings_are_never_taken_for_a_longer_step(seed, lost_share):
    kept = np.flatnonzero(np.random.default_rng(seed).random(len(LOAD)) > lost_share)
    grid = grid_of(LOAD[kept], STAMPS[kept])
    assert_array_equal(grid.values[~np.isnan(grid.values)], LOAD[kept])


def test_every_other_reading_lost_for_some_hours_is_no_longer_step():
    kept = np.r_[:500, 500:540:2, 540 : len(STAMPS)]
    assert np.isnan(grid_of(np.ones(len(kept)), STAMPS[kept]).values).sum() == 20


@pytest.mark.parametrize(("kind", "join"), [("interval", np.sum), ("power", np.mean)])
def test_a_longer_step_that_is_asked_for_joins_the_readings(kind, join):
    assert_allclose(grid_of(LOAD, STAMPS, kind, step_seconds=3600).values, join(LOAD.reshape(-1, 4), axis=1))


def test_a_step_that_lacks_readings_is_scaled_up_or_left_as_a_gap():
    kept = np.delete(np.arange(96), [5, 9, 10, 11])
    grid = grid_of(np.ones(len(kept)), STAMPS[kept], step_seconds=3600)
    assert_allclose(grid.values[:4], [4, 4, np.nan, 4])
    assert np.flatnonzero(grid.spread).tolist() == [1]
    assert "steps_completed" in codes(grid)


def test_a_shorter_step_that_is_asked_for_adds_no_energy():
    assert grid_of(LOAD[:50], STAMPS[:200:4], step_seconds=900).values.sum() == pytest.approx(LOAD[:50].sum())


def test_readings_after_a_restart_at_another_minute_keep_their_energy():
    stamps = STAMPS[:400].append(STAMPS[400:480] + pd.Timedelta(minutes=7))
    assert np.nansum(grid_of(np.ones(480), stamps).values) == pytest.approx(480, abs=1)


def test_one_stated_period_is_spread_over_its_days():
    grid = grid_of([930], ["2025-01-17"], span_seconds=np.array([93 * 86_400]))
    assert (grid.axis.step.iso, grid.values.tolist()) == ("P1D", pytest.approx([10] * 93))


def test_periods_that_overlap_throughout_are_refused():
    with pytest.raises(InvalidInput, match="overlap"):
        grid_of(LOAD[:200], STAMPS[:200], span_seconds=np.r_[[900] * 5, [86_400] * 195])


def test_a_lost_quarterly_bill_is_filled_and_the_others_keep_their_energy():
    days, energies = np.array([91, 88, 95, 90, 93, 87, 92, 94]), np.array([910, 700, 800, 990, 870, 720, 790, 1010])
    starts, kept = pd.Timestamp(MONDAY) + pd.to_timedelta(np.cumsum(days) - days, "D"), np.arange(8) != 4
    filled = fill(readings(energies[kept], stamps=starts[kept], span_seconds=days[kept] * 86_400))
    totals = np.add.reduceat(filled.values, np.cumsum(days) - days)
    assert_allclose(totals[kept], energies[kept])
    assert 700 < totals[4] < 1100
