import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gridseer.gaps.fill import fill_grid
from gridseer.gaps.grid import grid_from_stamps
from gridseer.gaps.options import FillOptions
from tests.gaps.meters import DAY, METHODS, MONDAY, changed, codes, dial, fill, holds, household, readings, without

LOAD = household()
MIDNIGHTS = dial(LOAD)[::DAY]


def fill_to_dial(values, midnights=MIDNIGHTS, start=MONDAY, **settings):
    options = FillOptions(kind="interval", **settings)
    return fill_grid(grid_from_stamps(readings(values, register=readings(midnights, start, "D")), options), options)


def daily(values):
    return values.reshape(-1, DAY).sum(axis=1)


@pytest.mark.parametrize("decimals", [None, 1, 3])
@pytest.mark.parametrize("method", METHODS)
def test_every_day_adds_up_to_the_dial(method, decimals):
    sent = without(LOAD, [100, 110], slice(300, 800), slice(-10, None))
    filled = fill_to_dial(sent, method=method, decimals=decimals)
    assert daily(filled.values) == pytest.approx(daily(LOAD), abs=1e-9)
    assert filled.values.min() >= 0
    assert codes(filled) == []
    assert not filled.provisional.any()
    if decimals == 3:
        assert_array_equal(filled.values, filled.values.round(3))


def test_a_lone_gap_between_two_readings_is_exact():
    filled = fill_to_dial(without(LOAD, 100))
    assert [filled.lower[100], filled.values[100], filled.upper[100]] == pytest.approx([LOAD[100]] * 3)


def test_a_faulty_dial_reading_is_no_anchor():
    midnights = MIDNIGHTS.copy()
    midnights[10] += 2000
    filled = fill_to_dial(without(LOAD, slice(9 * DAY + 20, 10 * DAY + 20)), midnights)
    assert codes(filled) == ["register_spike"]
    assert filled.values.sum() == pytest.approx(LOAD.sum())


def test_a_dial_that_disagrees_with_the_intervals_anchors_no_fill():
    filled = fill_to_dial(without(LOAD * 2, 100))
    assert filled.values[100] == fill(without(LOAD * 2, 100)).values[100]
    assert set(codes(filled)) == {"register_mismatch"}


def test_readings_between_the_steps_are_reported():
    filled = fill_to_dial(without(LOAD, 100), start=pd.Timestamp(MONDAY) + pd.Timedelta("14min"))
    assert codes(filled) == ["register_readings_unused"]
    assert np.isfinite(filled.values).all()


@pytest.mark.parametrize(
    "midnights",
    [1000 * MIDNIGHTS, MIDNIGHTS / 1000, 1.3 * MIDNIGHTS, changed(MIDNIGHTS, slice(-3, None), MIDNIGHTS[-4])],
)
def test_a_register_in_another_unit_or_a_stale_one_anchors_nothing(midnights):
    sent = without(LOAD, slice(-3 * DAY, None))
    filled = fill_to_dial(sent, midnights)
    assert_array_equal(filled.values, fill(sent).values)
    assert filled.total["upper"] == fill(sent).total["upper"]
    assert holds(filled) == ["register_mismatch"]


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_so_it_is_with_no_whole_day_to_compare(factor):
    sent = without(LOAD, slice(-DAY, None))
    filled = fill_to_dial(sent, factor * MIDNIGHTS[-2:], "2026-02-01")
    assert_array_equal(filled.values, fill(sent).values)


def test_a_stale_register_that_catches_up_anchors_the_whole_stretch():
    filled = fill_to_dial(without(LOAD, slice(9 * DAY, 11 * DAY)), changed(MIDNIGHTS, slice(10, 12), MIDNIGHTS[9]))
    assert (holds(filled), filled.total["lower"]) == ([], pytest.approx(LOAD.sum()))
    assert daily(filled.values).min() > 4
