from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gridseer.errors import InvalidInput
from gridseer.gaps.grid import likely_steps
from gridseer.gaps.options import MeterOptions
from gridseer.tables.meters.options import MeterFileOptions
from tests.tables.files import lines
from tests.tables.meters.exports import HOUR, TIMES, VALUES, assert_grid, assert_readings, codes, gridded, read, rows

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


@pytest.mark.parametrize("header", ["Bill Date", "Date"])
def test_a_bills_date_ends_its_period_and_is_not_moved(header):
    edges = pd.Timestamp("2024-12-29") + pd.to_timedelta(np.cumsum([0, 30, 30, 29, 28, 32, 30, 35, 30, 33]), "D")
    body = [f"{end:%F},{10 * (end - start).days}" for start, end in pairwise(edges)]
    days = pd.date_range(edges[0], edges[-1], inclusive="left")
    assert_grid(*gridded(lines(f"{header},kWh", body)), days, np.full(len(days), 10))


@pytest.mark.parametrize(("energy", "filled"), [(300, np.nan), (610, 10)])
def test_a_long_wait_for_a_bill_is_a_lost_bill_or_a_long_one_by_its_size(energy, filled):
    ends = pd.Timestamp("2025-01-05") + pd.to_timedelta(np.cumsum([30, 28, 33, 30, 61, 30, 27, 30]), "D")
    energies = [300, 280, 330, 300, energy, 300, 270, 300]
    (grid,) = gridded(lines("Bill Date,kWh", [f"{end:%F},{kwh}" for end, kwh in zip(ends, energies, strict=True)]))
    assert_allclose(grid.values, [*[10] * 121, *[filled] * 31, *[10] * 117])


@pytest.mark.parametrize("form", ["{0.year},{0.month}", "{0.year},{0:%B}", "{0.year}年,{0.month}月"])
def test_years_and_months_in_columns(form):
    months = pd.date_range("2023-01-01", periods=24, freq="MS")
    body = [f"{form.format(month)},{value}" for month, value in zip(months, VALUES, strict=False)]
    assert_grid(*gridded(lines("Year,Month,kWh", body)), months, VALUES[:24])


@pytest.mark.parametrize(("rows_kept", "first_hour"), [(slice(1, 38), 0), (slice(1, 48), 1), (slice(1, 9), 1)])
def test_unnamed_stamps_from_one_step_past_midnight_are_ends_if_they_stop_in_a_later_day(rows_kept, first_hour):
    (readings,) = read(lines("time,kWh", rows("{t},{v}")[rows_kept])).readings
    assert readings.timestamps[0] == TIMES[first_hour]


def test_a_midnight_that_has_drifted_is_no_sign_of_ends():
    drifted = [time - pd.Timedelta(milliseconds=int(number > 9)) for number, time in enumerate(TIMES)]
    assert_readings(*read(lines("time,kWh", rows("{t},{v}", drifted))).readings)


@pytest.mark.parametrize("start", ["{t:%F %H:%M}:01", "{t:%F %H}:01"])
def test_a_start_may_be_written_a_second_or_a_minute_late(start):
    assert_grid(*gridded(lines("Start,End,kWh", rows(start + ",{e},{v}"))))


@pytest.mark.parametrize("energy", [0, 1])
def test_an_interval_may_start_on_the_old_clock_and_end_on_the_new(energy):
    edges = around(CHANGES[1], "15min")
    values = np.where(edges.hour[:-1] < 5, energy, 1) * np.arange(1, len(edges))
    body = rows("{t:%F %R},{e:%R},{v}", edges[:-1], values, HOUR / 4)
    body[104] = body[104].replace(" 01:00,", " 02:00,")
    assert_grid(*gridded(lines("Start,End,kWh", body), timezone=ZONE), edges[:-1].tz_localize(None), values)


def test_lengths_that_reach_back_show_that_stamps_are_ends():
    edges = TIMES[9:20].append(pd.date_range(TIMES[20], periods=9, freq="30min"))
    body = [f"{end},{(end - start).seconds // 60},PT{(end - start).seconds // 60}M" for start, end in pairwise(edges)]
    halves = pd.date_range(edges[0], edges[-2], freq="30min")
    assert_grid(*gridded(lines("Horodate,Valeur,Pas", body)), halves, np.full(len(halves), 30))


@pytest.mark.parametrize("total", ["{t:%F},,{v}", "{t:%F},00:00,{v}"])
def test_a_days_total_among_its_readings_leaves_its_gaps_only_what_is_over(total):
    body = rows("{t:%F},{t:%R},{v}")
    totals = rows(total, TIMES[::24], VALUES.reshape(2, 24).sum(axis=1).round(2))
    assert_grid(*gridded(lines("Date,Time,kWh", totals[0], body[:7], body[8:24], totals[1], body[24:])))


def test_a_total_that_contradicts_its_readings_is_reported_and_not_used():
    (grid,) = gridded(lines("Date,Time,kWh", "2025-01-13,,999", rows("{t:%F},{t:%R},{v}")))
    assert_grid(grid)
    assert codes(grid.findings) == ["totals_disagree"]


def test_step_asks_for_another_grid_and_must_be_a_step():
    assert_grid(
        *gridded(lines("time,kWh", rows("{t},{v}")), step="P1D"), TIMES[::24], VALUES.reshape(2, 24).sum(axis=1)
    )
    with pytest.raises(ValueError, match="like PT15M"):
        MeterFileOptions(step="15")


@pytest.mark.parametrize("header", ["meter_id", "channel"])
def test_one_day_of_one_series_after_another_has_no_late_midnights(header):
    body = [line for name in "ABCD" for line in rows(name + ",{t},{v}")[:24]]
    for readings in read(lines(f"{header},time,kWh", body)).readings:
        assert_readings(readings, TIMES[:24], VALUES[:24])


def test_an_end_that_names_the_last_quarter_of_its_hour_leaves_no_gap():
    assert_grid(*gridded(lines("Start,End,kWh", rows("{t},{t:%F %H}:45,{v}"))))


def test_a_bills_last_day_may_be_written_with_its_midnight():
    edges = pd.to_datetime(["2025-01-01", "2025-02-03", "2025-03-01", "2025-04-05"])
    body = [f"{start},{end - 24 * HOUR},{(end - start).days}" for start, end in pairwise(edges)]
    assert_allclose(gridded(lines("From,To,kWh", body))[0].values, np.ones(94))
