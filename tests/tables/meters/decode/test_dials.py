import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.tables.files import lines
from tests.tables.meters.exports import HOUR, TIMES, VALUES, assert_readings, codes, read

# From mid-morning, so that only the dial can tell which end is stamped.
STARTS = TIMES + 9 * HOUR
EDGES = STARTS.append(STARTS[-1:] + HOUR)


def dial_of(values):
    return (5000 + np.r_[0, np.cumsum(values)]).round(3)


def table(header, *columns):
    return lines(header, [",".join(map(str, row)) for row in zip(*columns, strict=True)])


@pytest.mark.parametrize("header", ["time,Zählerstand,Verbrauch", "time,Reading,Usage", "time,Állás,kWh"])
@pytest.mark.parametrize("order", [1, -1])
def test_usage_that_is_the_dial_less_the_dial_before_ends_at_its_stamp(header, order):
    (readings,) = read(table(header, EDGES[::order], dial_of(VALUES)[::order], ["", *VALUES][::order])).readings
    assert_readings(readings, STARTS)
    assert_readings(readings.register, EDGES, dial_of(VALUES))


def test_usage_that_is_the_next_dial_less_its_own_starts_at_its_stamp():
    (readings,) = read(table("time,Reading,Usage", EDGES, dial_of(VALUES), [*VALUES, ""])).readings
    assert_readings(readings, STARTS)


def test_a_dial_beside_a_start_and_an_end_was_read_at_the_end():
    content = table("Start,End,Usage,Meter reading", STARTS, EDGES[1:], VALUES, dial_of(VALUES)[1:])
    (readings,) = read(content).readings
    assert_readings(readings, STARTS)
    assert_readings(readings.register, EDGES[1:], dial_of(VALUES)[1:])


def test_blanks_are_what_the_dial_says_and_a_row_with_neither_is_a_gap():
    values = np.where((np.arange(48) // 4) == 3, 0, VALUES)
    usage, dial = ["", *(value or "" for value in values)], dial_of(values).tolist()
    usage[30] = usage[40] = dial[40] = ""
    (readings,) = read(table("time,Reading,Usage", EDGES, dial, usage)).readings
    assert_allclose(readings.values, np.where(np.arange(48) == 39, np.nan, values))
    assert "blanks_from_dial" in codes(readings.findings)


def test_a_dial_in_another_unit_is_given_in_that_of_the_usage():
    watt_hours = ["", *(VALUES * 1000).round()]
    (readings,) = read(table("time,Meter reading (kWh),Usage (Wh)", EDGES, dial_of(VALUES), watt_hours)).readings
    assert_allclose(readings.register.values, dial_of(VALUES) * 1000)


@pytest.mark.parametrize(("scale", "stated"), [(40, None), (1, 40)])
def test_a_dial_shows_whether_a_stated_multiplier_was_applied(scale, stated):
    usage = ["", *(VALUES * scale).round(3)]
    content = table("time,Reading,Usage,Multiplier", EDGES, dial_of(VALUES), usage, [40] * 49)
    assert read(content).readings[0].multiplier == stated


def test_daily_reads_in_rows_go_with_their_intervals():
    days = pd.date_range(TIMES[0], periods=3)
    reads = [f"{day},Register read,{dial}" for day, dial in zip(days, dial_of(VALUES)[::24], strict=True)]
    usage = [f"{time},Consumption,{value}" for time, value in zip(TIMES, VALUES, strict=True)]
    (readings,) = read(lines("time,type,value", reads, usage)).readings
    assert_readings(readings)
    assert_readings(readings.register, days, dial_of(VALUES)[::24])


def test_the_dial_of_both_tariffs_is_neither_tariffs_own():
    by_day = STARTS.hour >= 7
    columns = EDGES[1:], dial_of(VALUES)[1:], VALUES * by_day, VALUES * ~by_day
    high, low = read(table("time,Zählerstand,Verbrauch HT,Verbrauch NT", *columns), stamps="end").readings
    assert (high.register, low.register) == (None, None)


def test_a_dial_that_stands_still_is_still_a_dial():
    content = table("time,Import kWh,Export kWh,Last hour kWh", STARTS, dial_of(VALUES)[1:], [12.5] * 48, VALUES)
    rising, still = read(content, "register").readings
    assert (rising.channel, still.channel) == ("Import kWh", "Export kWh")
    assert_array_equal(still.values, 12.5)
