import numpy as np
import pytest

from gridseer.errors import InvalidInput
from tests.tables.files import lines
from tests.tables.meters.exports import VALUES, assert_readings, codes, read, rows


def named_once(name):
    return [name + line if number == 0 else line for number, line in enumerate(rows(",{t},{v}"))]


@pytest.mark.parametrize("header", ["meter_id", "Liegenschaft"])
def test_a_name_in_the_first_of_its_rows_holds_for_the_others(header):
    file = read(lines(f"{header},time,kWh", named_once("A"), named_once("B")))
    assert [one.meter_id for one in file.readings] == ["A", "B"]
    assert_readings(file.readings[1])
    assert "names_filled_down" in codes(file.findings)


def test_a_row_with_no_name_among_meters_that_take_turns_is_refused():
    body = [line for pair in zip(rows("A,{t},{v}"), rows("B,{t},{v}"), strict=True) for line in pair]
    body[7] = body[7][1:]
    with pytest.raises(InvalidInput, match="row 9 names no meter"):
        read(lines("meter_id,time,kWh", body))


def test_names_that_differ_only_in_case_or_width_are_one_meter():
    body = rows("ab1,{t},{v}")[:20] + rows("AB1,{t},{v}")[20:30] + rows("ＡＢ１,{t},{v}")[30:]
    (readings,) = read(lines("meter_id,time,kWh", body)).readings
    assert (readings.meter_id, codes(readings.findings)) == ("ab1", ["meter_ids_joined"])
    assert_readings(readings)


def test_such_names_are_two_meters_if_they_read_differently_at_the_same_times():
    lower, upper = read(lines("meter_id,time,kWh", rows("aB,{t},{v}"), rows("Ab,{t},{v}", values=VALUES + 1))).readings
    assert (lower.meter_id, upper.meter_id) == ("aB", "Ab")
    assert_readings(upper, values=VALUES + 1)


@pytest.mark.parametrize("column", ["meter_id", "channel", "district"])
def test_a_very_long_name_is_refused(column):
    with pytest.raises(InvalidInput, match="5,000 characters, and the limit is 200"):
        read(lines(f"{column},time,kWh", rows("x" * 5000 + ",{t},{v}")))


def test_a_row_of_totals_is_no_meter():
    content = lines("meter_id,time,kWh", rows("A,{t},{v}"), rows("Total,{t},{v}"))
    assert [len(read(content, keep_totals=keep).readings) for keep in (False, True)] == [1, 2]


@pytest.mark.parametrize(("header", "options"), [("District", {}), ("供电所", {}), ("Ort", {"group_column": "Ort"})])
def test_each_meter_has_its_district_and_multiplier(header, options):
    body = rows("A,north,1,{t},{v}") + rows("B,south,200/5,{t},{v}")
    found = read(lines(f"meter_id,{header},CT ratio,time,kWh", body), **options).readings
    assert [(one.group, one.multiplier, one.channel) for one in found] == [("north", None, ""), ("south", 40, "")]


def test_a_multiplier_may_stand_in_a_title():
    assert read(lines("Meter: 17", "Multiplier: 80", "time,kWh", rows("{t},{v}"))).readings[0].multiplier == 80


def test_the_latest_revision_counts_and_its_time_is_kept():
    first, later = rows("{t},{v},2025-01-15 06:00", values=VALUES + 1), rows("{t},{v},2025-01-16 06:00")
    (readings,) = read(lines("time,kWh,Revision date", later, first), timezone="Europe/Paris").readings
    assert_readings(readings)
    assert set(readings.updated) == {np.datetime64("2025-01-16T05:00:00")}


def test_a_block_under_its_own_wider_title_is_named_by_its_code():
    def block(code, values):
        title = ["Zählpunktbezeichnung;Kennzahl;Von;Bis", f"AT00900000000017;{code} P.01;13.01.2025;15.01.2025"]
        return lines(title, "Zeit;kWh", rows("{t};{c}", values=values))

    taken, fed = read(block("1-1:1.9.0", VALUES) + block("1-1:2.9.0", VALUES * 0)).readings
    assert (taken.meter_id, fed.meter_id, fed.channel) == ("AT00900000000017", "AT00900000000017", "1-1:2.9.0")
    assert_readings(taken)
