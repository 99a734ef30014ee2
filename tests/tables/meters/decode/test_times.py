from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from gridseer.gaps.grid import likely_steps
from gridseer.gaps.options import MeterOptions
from tests.tables.files import lines
from tests.tables.meters.exports import assert_grid, assert_readings, gridded, read

ZONE = "Europe/Lisbon"
CHANGES = ["2024-03-31", "2024-10-27"]


def around(day, step):
    """Three days of local times, with the clock change on the second."""
    midnight = pd.Timestamp(day)
    return pd.date_range(midnight - pd.Timedelta(days=1), midnight + pd.Timedelta(days=2), freq=step, tz=ZONE)


def assert_in_true_order(content, starts):
    (readings,) = read(content, timezone=ZONE).readings
    walls = starts.tz_localize(None)
    assert_readings(readings, walls.sort_values(), np.argsort(walls, kind="stable") + 1)


@pytest.mark.parametrize("day", CHANGES)
@pytest.mark.parametrize("step", ["15min", "60min"])
@pytest.mark.parametrize("end_clock", ["new", "old"])
def test_ends_become_starts_across_a_clock_change(day, step, end_clock):
    edges = around(day, step)
    ends = edges[1:] if end_clock == "new" else edges[:-1].tz_localize(None) + pd.Timedelta(step)
    body = [f"{end:%F %H:%M},{number}" for number, end in enumerate(ends, 1)]
    assert_in_true_order(lines("End time,kWh", body), edges[:-1])


@pytest.mark.parametrize("day", CHANGES)
def test_numbered_hours_count_elapsed_time(day):
    starts = around(day, "h")[:-1]
    hours = pd.Series(starts.date).groupby(starts.date).cumcount() + 1
    content = lines("Date,Hour,kWh", [f"{t:%F},{hours[n]},{n + 1}" for n, t in enumerate(starts)])
    assert_in_true_order(content, starts)


@pytest.mark.parametrize("day", CHANGES)
def test_a_clock_change_without_a_zone_is_refused_rather_than_losing_or_inventing_an_hour(day):
    content = lines("time,kWh", [f"{t:%F %H:%M},1" for t in around(day, "15min")[:-1]])
    with pytest.raises(InvalidInput, match=f"{day}.*`timezone`"):
        read(content)


def test_an_hour_that_only_one_meter_lacks_is_a_gap():
    times = pd.date_range("2024-03-31", periods=24, freq="h")
    content = lines("meter_id,time,kWh", [f"A,{t},1" for t in times.delete(2)], [f"B,{t},1" for t in times])
    assert [len(readings.values) for readings in read(content).readings] == [23, 24]


def test_a_dial_is_not_moved_and_the_caller_has_the_last_word():
    content = lines("End time,value", "2025-01-13 01:00,1", "2025-01-13 02:00,2")
    firsts = [read(content, **how).readings[0].timestamps[0] for how in ({}, {"kind": "register"}, {"stamps": "start"})]
    assert [pd.Timestamp(first).hour for first in firsts] == [0, 1, 1]


def test_a_missing_hour_among_many_is_a_gap_with_a_finding():
    times = pd.date_range("2024-03-31", periods=96, freq="h").delete([2, 20, 40, 60])
    assert read(lines("time,kWh", [f"{t},1" for t in times])).findings[-1]["code"] == "possible_clock_change"


def numbered_day_rows(starts, width, pad):
    days = pd.Series(range(1, len(starts) + 1)).groupby(starts.date)
    header = ",".join(["Date", *(f"P{n + 1}" for n in range(width))])
    return lines(header, [",".join(map(str, [day, *own, *[pad] * (width - len(own))])) for day, own in days])


@pytest.mark.parametrize("pad", ["", 0])
@pytest.mark.parametrize(
    ("day", "step", "width"),
    [(CHANGES[0], "h", 24), (CHANGES[0], "30min", 50), (CHANGES[0], "15min", 96), (CHANGES[1], "15min", 100)],
)
def test_what_pads_a_shorter_days_row_is_no_interval(day, step, width, pad):
    starts = around(day, step)[:-1]
    assert_in_true_order(numbered_day_rows(starts, width, pad), starts)


def test_numbered_columns_may_leave_the_skipped_hour_blank_instead():
    header, hours = ",".join(["Date", *(f"H{n + 1}" for n in range(24))]), ",".join(map(str, range(3, 24)))
    (readings,) = read(lines(header, f"{CHANGES[0]},1,,{hours},0"), timezone=ZONE).readings
    assert_readings(readings, pd.date_range(CHANGES[0], periods=24, freq="h"), [1, np.nan, *range(3, 24), 0])


def test_a_numbered_day_of_23_hours_needs_a_zone():
    with pytest.raises(InvalidInput, match=f"{CHANGES[0]}.*`timezone`"):
        read(numbered_day_rows(around(CHANGES[0], "h")[:-1], 24, ""))


def test_ends_that_come_newest_first_keep_the_repeated_hour_in_order():
    edges = around(CHANGES[1], "h")
    (readings,) = read(lines("End time,kWh", [f"{end:%F %H:%M},1" for end in edges[:0:-1]]), timezone=ZONE).readings
    assert readings.timestamps.tolist() == edges[-2::-1].tz_localize(None).tolist()


def bills(edges, names_last_day):
    """Periods that use 10 kWh a day."""
    body = [f"{a:%F},{b - pd.Timedelta(days=names_last_day):%F},{10 * (b - a).days}" for a, b in pairwise(edges)]
    return lines("Start date,End date,kWh", body)


@pytest.mark.parametrize("names_last_day", [0, 1])
@pytest.mark.parametrize(
    "lengths", [[30, 31, 42, 20, 31, 30], [31, 28, 64, 31, 30, 31], [30] * 3 + [35] * 3 + [29] * 4]
)
def test_uneven_billing_periods_are_spread_over_their_days(lengths, names_last_day):
    edges = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.cumsum([0, *lengths]), "D")
    days = pd.date_range(edges[0], edges[-1], inclusive="left")
    assert_grid(*gridded(bills(edges, names_last_day)), days, np.full(len(days), 10))


@pytest.mark.parametrize("step", ["MS", "QS", "7D", "30D"])
def test_even_billing_periods_stay_as_they_are(step):
    edges = pd.date_range("2020-01-01", periods=25, freq=step)
    assert_grid(*gridded(bills(edges, 1)), edges[:-1], 10 * (edges[1:] - edges[:-1]).days)


def test_the_days_of_spread_periods_count_towards_the_limit():
    (readings,) = read(bills(pd.to_datetime(["2025-01-01", "2025-02-03", "2025-04-01", "2025-05-01"]), 1)).readings
    assert likely_steps(readings, MeterOptions(kind="interval"), None) == 120


def test_a_bill_for_two_whole_months_is_shared_between_them():
    months = pd.date_range("2025-01-01", periods=8, freq="MS")
    assert_grid(*gridded(bills(months.delete(3), 1)), months[:-1], 10 * (months[1:] - months[:-1]).days)
