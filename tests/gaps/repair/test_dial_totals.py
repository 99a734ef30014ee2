import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gridseer.gaps.fill import fill_grid
from gridseer.gaps.grid import grid_from_stamps
from gridseer.gaps.options import FillOptions
from tests.gaps.meters import DAY, METHODS, MONDAY, codes, dial, household, readings, without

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


def test_intervals_that_exceed_the_dial_get_no_more_energy():
    filled = fill_to_dial(without(LOAD * 2, 100))
    assert filled.values[100] == 0
    assert set(codes(filled)) == {"register_mismatch"}


def test_readings_between_the_steps_are_reported():
    filled = fill_to_dial(without(LOAD, 100), start=pd.Timestamp(MONDAY) + pd.Timedelta("14min"))
    assert codes(filled) == ["register_readings_unused"]
    assert np.isfinite(filled.values).all()
