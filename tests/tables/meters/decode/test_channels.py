import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from gridseer.readings import Quality
from tests.tables.files import lines
from tests.tables.meters.exports import HOUR, TIMES, VALUES, assert_grid, assert_readings, gridded, read, rows

BY_DAY = (TIMES.hour >= 7) & (TIMES.hour < 22)


def test_tariffs_in_rows_are_one_channel_and_no_consumption_is_zero():
    body = []
    for line, by_day in zip(rows('{t:%d-%m-%Y;%H:%M:%S};="0541";X T;{c};kWh;S'), BY_DAY, strict=True):
        line = line.replace(" T;", " Dag;" if by_day else " Nacht;")
        stamp_and_register = line.replace("X", "Injectie").rsplit(";", 3)[0]
        body += [
            line.replace("X", "Afname")[:-1] + ("Gevalideerd" if by_day else "Geschat"),
            f"{stamp_and_register};;;Geen verbruik",
        ]
    offtake, injection = read(
        lines("Van datum;Van tijdstip;EAN;Register;Volume;Eenheid;Validatiestatus", body)
    ).readings
    assert (offtake.meter_id, offtake.channel, offtake.unit, injection.channel) == ("0541", "Afname", "kWh", "Injectie")
    assert_readings(offtake)
    assert_readings(injection, values=np.zeros(48))
    assert (offtake.quality == Quality.ESTIMATED).tolist() == (~BY_DAY).tolist()


def test_tariffs_in_columns_are_zero_in_each_others_hours_but_a_real_gap_stays():
    body = [f"{t},{v}," if by_day else f"{t},,{v}" for t, v, by_day in zip(TIMES, VALUES, BY_DAY, strict=True)]
    body[10] = f"{TIMES[10]},,"
    high, low = read(lines("time,HT,NT", body)).readings
    gap = np.where(np.arange(48) == 10, np.nan, 0)
    assert_readings(high, values=VALUES * BY_DAY + gap)
    assert_readings(low, values=VALUES * ~BY_DAY + gap)


def test_meters_that_happen_to_take_turns_keep_their_gaps():
    body = [f"{t},{v}," if by_day else f"{t},,{v}" for t, v, by_day in zip(TIMES, VALUES, BY_DAY, strict=True)]
    assert_readings(read(lines("time,A1,A2", body)).readings[0], values=np.where(BY_DAY, VALUES, np.nan))


def test_blocks_over_the_same_hours_are_separate_channels():
    blocks = [
        lines("=====", "Detailed Usage", "Period,kWh", rows("{t} to {e},{v}", values=VALUES * k)) for k in (1, -2)
    ]
    first, second = read("".join(blocks)).readings
    assert (first.channel, second.channel, second.unit) == ("block 1", "block 2", "kWh")
    assert_readings(second, values=-2 * VALUES)


def test_blocks_that_follow_on_are_one_series_and_titles_name_meters_and_directions():
    def block(title, part, header="Delivered time period,kWh"):
        return lines(title, header, rows("{t},{v}")[part])

    first, rest = slice(24), slice(24, None)
    received = "Received time period,kWh"
    content = block("Meter: 11", first) + block("", first, received) + block("", rest) + block("", rest, received)
    found = read(content + block("Meter: 12", slice(None))).readings
    assert [(one.meter_id, one.channel) for one in found] == [("11", ""), ("11", "Received time period"), ("12", "")]
    for readings in found:
        assert_readings(readings)


def test_each_unit_is_a_series_and_other_kinds_are_left_out():
    file = read(lines("time,value,unit", *(rows("{t},{v}," + unit) for unit in ("kWh", "m³", "kW"))))
    assert [readings.unit for readings in file.readings] == ["kWh", "m3"]
    assert "channels_left_out" in [finding["code"] for finding in file.findings]


def test_an_hourly_sum_among_quarter_hours_has_no_gaps():
    times = pd.date_range(TIMES[0], periods=48, freq="15min")
    body = [f"{t},{'-,-' if t.minute else '4,kWh'},1,Wh" for t in times]
    hourly, quarters = read(lines("Start,Usage,Units,Usage,Units", body)).readings
    assert_readings(hourly, times[::4], [4] * 12)
    assert (hourly.unit, quarters.unit, len(quarters.values)) == ("kWh", "Wh", 48)


def test_a_total_that_spans_the_series_is_dropped_and_a_catch_up_is_spread():
    days = pd.date_range(TIMES[0], periods=20)
    body = rows("{t};{e};{c};", days, [2.5] * 20, 24 * HOUR)
    body[5:7] = [f"{days[5]};{days[7]};5,0;"]
    (grid,) = gridded(lines("Vanaf;Tot;Verbruik;", body, f"{days[0]};{days[-1] + 24 * HOUR};1.050,00;"))
    assert_grid(grid, days, [2.5] * 20)
    assert np.flatnonzero(grid.spread).tolist() == [5, 6]


def test_series_that_nothing_tells_apart_are_refused():
    with pytest.raises(InvalidInput, match="`meter_column`"):
        read(lines("time,value", rows("{t},{v}"), rows("{t},{v}", values=VALUES + 1)))


@pytest.mark.parametrize("other", ["Voltage,", "L1,V", "Outside,°C", "Cost,", "Bill,EUR"])
def test_rows_of_another_quantity_are_left_out_and_named(other):
    file = read(lines("time,channel,unit,value", rows("{t},Import,kWh,{v}"), rows("{t}," + other + ",{v}")))
    assert [readings.channel for readings in file.readings] == ["Import"]
    assert other.split(",")[0] in file.findings[-1]["message"]


def test_a_blank_channel_among_named_ones_at_the_same_times_is_a_channel_of_its_own():
    body = [line for pair in zip(rows("{t},Export,0"), rows("{t},,{v}"), strict=True) for line in pair]
    assert_readings(read(lines("time,channel,kWh", body)).readings[1])
