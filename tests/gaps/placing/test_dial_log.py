import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gridseer.gaps.result import Status
from tests.gaps.meters import MONDAY, codes, estimated, fill, household, readings

MINUTES = pd.date_range(MONDAY, periods=5 * 1440, freq="min") + pd.Timedelta(seconds=13)


def logged_on_change(load):
    """The dial by the minute, and the minutes at which its last digit turned."""
    dial = 1200 + np.cumsum(load)
    return dial, np.flatnonzero(np.diff(np.floor(dial * 10), prepend=0))


def fill_log(dial, at, **stated):
    return fill(readings(np.floor(dial[at] * 10) / 10, stamps=MINUTES[at], **stated), kind="register")


def true_dial(dial, filled):
    return np.interp(filled.timestamps.astype(np.int64), MINUTES.as_unit("s").asi8, dial)


def test_every_change_of_the_dial_anchors_the_grid():
    dial, at = logged_on_change(np.repeat(0.002 + household(10)[:480] / 100, 15))
    filled = fill_log(dial, at)
    assert "stamps_off_grid" not in codes(filled)
    assert np.nansum(filled.consumption) == pytest.approx((np.floor(dial[-1] * 10) - np.floor(dial[0] * 10)) / 10)
    assert_allclose(filled.values, true_dial(dial, filled), atol=0.11)


def test_a_night_without_changes_is_no_gap_but_an_outage_is():
    dial, at = logged_on_change(np.where(MINUTES.hour.isin(range(8, 18)), 0.011, 0))
    filled = fill_log(dial, at[(at < 2040) | (at > 2280)])
    assert set(pd.DatetimeIndex(filled.timestamps[estimated(filled)]).hour) <= set(range(10, 15))
    assert estimated(filled).sum() >= 12
    assert_allclose(filled.values, true_dial(dial, filled), atol=0.2)


def test_reads_on_uneven_dates_stay_on_their_dates():
    days = np.cumsum([0, 30, 28, 34, 29, 27, 33, 31, 35])
    filled = fill(
        readings(500 + 10.0 * days, stamps=pd.Timestamp(MONDAY) + pd.to_timedelta(days, "D")), kind="register"
    )
    assert np.flatnonzero(filled.status == Status.MEASURED).tolist() == days.tolist()
    assert_allclose(filled.consumption[1:], 10)


def test_a_longer_step_takes_the_reads_at_its_own_times():
    stamps, dial = pd.date_range(MONDAY, periods=97, freq="15min"), 900 + np.cumsum(household(3)[:97])
    filled = fill(readings(dial, stamps=stamps, step_seconds=3600), kind="register")
    assert (filled.values.tolist(), set(filled.status)) == (dial[::4].tolist(), {Status.MEASURED})
