"""What is particular to NEM13, CMEP, EIEP, MSCONS and Green Button."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gridseer.errors import InvalidInput
from gridseer.readings import Quality
from tests.tables.files import lines
from tests.tables.meters.exports import read
from tests.tables.meters.formats import written
from tests.tables.meters.formats.written import AUCKLAND, BERLIN, atom_entry, espi, feed, generated, interval_block

HOURS = generated("2025-01-13", UTC, [60])
KWH = [one.kwh for one in HOURS]
CMEP = "MEPMD01,20080501,S,,,,202501200000,M1,OK,E,"


def codes(file):
    return {finding["code"] for finding in file.findings}


def test_nem13_gives_the_dial_with_its_multiplier_or_the_energy():
    days = [date(2025, 1, 7), date(2025, 4, 9), date(2025, 7, 5)]
    rows = [written.nem13_row(*days[:2], 100, 50, multiplier=40), written.nem13_row(*days[1:], 150, 20, "AE", 40)]
    (dial,) = read(written.nem13_of(rows), "register").readings
    assert (sorted(set(dial.values)), dial.multiplier) == ([100, 150, 170], 40)
    assert dial.quality[dial.values == 170].tolist() == [Quality.ESTIMATED]
    assert read(written.nem13_of(rows)).readings[0].values.sum() == pytest.approx(2800)


def test_a_nem13_read_that_is_dated_twice_leaves_no_gap():
    first = written.nem13_row(date(2025, 1, 1), date(2025, 1, 31), 100, 50)
    second = written.nem13_row(date(2025, 2, 1), date(2025, 2, 28), 150, 20)
    assert read(written.nem13_of([first, second])).readings[0].span_seconds.sum() == 58 * 86_400


def test_cmep_applies_its_constant_and_doubts_status_bits():
    usage = CMEP + "KWH,0.5,00000015,3,202501130015,R0,8,,R4,6,,N32,0"
    dial = CMEP + "KWHREG,1,00000100,2,202501130000,R0,100,202501140000,R0,130"
    content = lines(usage, dial, usage.replace("OK", "SUMMARY"))
    file = read(content)
    assert_allclose(file.readings[0].values, [4, 3, np.nan])
    assert file.readings[0].quality[:2].tolist() == [Quality.MEASURED, Quality.SUSPECT]
    assert {"constant_applied", "unknown_status", "rows_skipped"} <= codes(file)
    assert read(content, "register").readings[0].timestamps.tolist() == [datetime(2025, 1, 13), datetime(2025, 1, 14)]


@pytest.mark.parametrize("count", [1, 3])
def test_a_cmep_row_must_hold_what_it_announces(count):
    with pytest.raises(InvalidInput, match="Row 1 is not valid CMEP"):
        read(CMEP + f"KWH,1,00000100,{count},202501130100,,1,202501130200,,2")


def test_eiep_registers_that_take_turns_are_one_channel_and_others_stay_apart():
    half_hours = generated("2025-01-13", AUCKLAND, [30, 30])
    by_night = [one for one in half_hours if one.start.astimezone(AUCKLAND).hour < 7]
    by_day = [one for one in half_hours if one not in by_night]
    rows = written.eiep13a_details(by_day, "D,17") + written.eiep13a_details(by_night, "N,7")
    file = read(written.eiep13a_of(rows + written.eiep13a_details(half_hours, "CN,19", "M2")))
    assert [(one.channel, len(one.values)) for one in file.readings] == [("X M1 D17 + X M1 N7", 96), ("X M2 CN19", 96)]


def test_eiep13a_in_standard_time_names_the_same_instants():
    intervals = generated("2025-04-05", AUCKLAND, [30, 30])
    (readings,) = read(written.eiep13a_of(written.eiep13a_details(intervals, clock="NZST"))).readings
    assert (readings.timestamps - readings.utc_offset_seconds).tolist() == [
        one.start.replace(tzinfo=None) for one in intervals
    ]


def test_eiep3_refuses_a_trading_period_that_the_day_lacks():
    content = written.eiep3(generated("2025-09-28", AUCKLAND, [30]))
    with pytest.raises(InvalidInput, match="'47' is not one of the 46 trading periods"):
        read(content.replace("2025,46,", "2025,47,"))


def test_mscons_takes_the_later_message_and_no_cancellation():
    first, second, third = (generated("2025-01-13", BERLIN, [60], seed=seed) for seed in range(3))
    bodies = [written.mscons_body(second, "202601020900"), written.mscons_body(first)]
    file = read(written.mscons_of(*bodies, written.mscons_body(third, "202601030900", function=1)))
    assert_allclose(file.readings[0].values, [one.kwh for one in second])
    assert "rows_skipped" in codes(file)


@pytest.mark.parametrize(
    "body",
    [
        "LOC+172+::87:CH1'DTM+163:202501130000?+01:303'DTM+672:60:806'LIN+1'PIA+5+1-1?:1.29.0:SRW'QTY+46:1.5'QTY+46:2'",
        "DTM+ZZZ:1:805'LOC+90+CH1::9'LIN+1++9011'MEA+AAZ++KWH'QTY+136:1.5'DTM+324:202501130000202501130100:Z13'"
        "QTY+136:2'DTM+324:202501130100202501130200:Z13'",
    ],
    ids=["stated step", "Ediel"],
)
def test_other_markets_ways_of_dating_mscons(body):
    (readings,) = read(written.mscons_of(body)).readings
    assert (readings.meter_id, readings.unit, readings.values.tolist()) == ("CH1", "kWh", [1.5, 2])
    assert (readings.timestamps - readings.utc_offset_seconds)[1] == datetime(2025, 1, 13)


@pytest.mark.parametrize(("minutes_ahead", "readings"), [(1, 1), (10, 1), (60, 7)])
def test_mscons_from_a_meter_whose_clock_was_set_wrong_and_right_again(minutes_ahead, readings):
    quarters = generated("2025-01-13", BERLIN, [15])
    starts = [
        one.start + timedelta(minutes=minutes_ahead * (50 < at <= 50 + readings)) for at, one in enumerate(quarters)
    ]
    written_so = [
        one._replace(start=start, minutes=(end - start).total_seconds() / 60)
        for one, start, end in zip(quarters, starts, [*starts[1:], quarters[-1].end], strict=True)
    ]
    found, expected = (read(written.mscons(intervals)).readings[0] for intervals in (written_so, quarters))
    assert (found.timestamps.tolist(), found.values.tolist()) == (
        expected.timestamps.tolist(),
        expected.values.tolist(),
    )


def test_mscons_with_other_separators_and_wrapped_lines(monkeypatch):
    monkeypatch.setattr("gridseer.tables.meters.formats.standards._BLOCK_BYTES", 37)
    content = written.mscons(HOURS).replace("\n", "").replace("'", "~").replace("?", "!")
    wrapped = "\r\n".join(content[at : at + 80] for at in range(0, len(content), 80))
    (readings,) = read(wrapped).readings
    assert (readings.channel, readings.values.tolist()) == ("1-1:1.29.0", KWH)


def reading_type(flow, power=-3, **fields):
    return espi("ReadingType", flowDirection=flow, powerOfTenMultiplier=power, uom=72, **fields)


def test_green_button_follows_its_links_whatever_the_order():
    entries = [
        atom_entry(reading_type(flow, power), self=f"/Type/{flow}") for flow, power in ((1, -3), (19, -4), (4, 0))
    ]
    for point in ("A", "B"):
        entries.append(atom_entry(espi("UsagePoint"), self=f"/UsagePoint/{point}"))
        for flow in (19, 1, 4):
            own = f"/UsagePoint/{point}/MeterReading/{flow}"
            entries.append(atom_entry(espi("MeterReading"), self=own, related=f"/Type/{flow}"))
            entries.insert(0, atom_entry(interval_block(HOURS), self=f"{own}/IntervalBlock/1"))
    found = {(one.meter_id, one.channel): one.values.sum() / sum(KWH) for one in read(feed(*entries)).readings}
    expected = {(point, flow): factor for point in "AB" for flow, factor in (("delivered", 1000), ("received", 100))}
    assert found == pytest.approx(expected)


def test_green_button_without_links_goes_by_order_or_is_refused():
    delivered, received, block = (
        atom_entry(part) for part in (reading_type(1), reading_type(19), interval_block(HOURS))
    )
    assert [one.channel for one in read(feed(delivered, block, received, block)).readings] == ["delivered", "received"]
    with pytest.raises(InvalidInput, match="which ReadingType"):
        read(feed(delivered, received, block, block))


def test_a_green_button_summation_is_a_dial_only_if_it_rises():
    summation = atom_entry(reading_type(1, accumulationBehaviour=9))
    assert len(read(feed(summation, atom_entry(interval_block(HOURS)))).readings) == 1
    dial = [one._replace(kwh=total) for one, total in zip(HOURS, np.cumsum(KWH), strict=True)]
    with pytest.raises(InvalidInput, match="Set `kind` to `register`"):
        read(feed(summation, atom_entry(interval_block(dial))))


def test_green_button_that_was_cut_short_is_refused():
    with pytest.raises(InvalidInput, match="damaged or cut short"):
        read(written.green_button(HOURS)[:-300])
