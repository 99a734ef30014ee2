import numpy as np
import pandas as pd
import pytest
from nemreader import NEMFile

from gridseer.errors import InvalidInput
from gridseer.readings import Quality
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from tests.tables.files import as_file, lines
from tests.tables.meters.exports import assert_readings, day_rows, read
from tests.tables.meters.formats.written import MARKET, generated, nem12, nem12_days, nem12_of

FIRST, SECOND = day_rows("300,{t:%Y%m%d},{v}", 48)
START = ["100,NEM12,202501150000,FROM,TO", "200,NMI0000001,E1B1,E1,E1,N1,1,KWH,30,"]


def test_readings_and_marks_agree_with_nemreader(tmp_path):
    path = tmp_path / "nem12.csv"
    marked = [f"{SECOND},V,,,20250115000000,", "400,1,40,A,,", "400,41,48,S14,1,"]
    export = ["200,NMI0000001,E1B1,B1,B1,N1,1,KWH,30,", f"{FIRST},E52,,,20250115000000,"]
    path.write_text(lines(START, f"{FIRST},A,,,20250115000000,", marked, export, "900"))
    expected = NEMFile(path).nem_data().readings["NMI0000001"]
    found = read(path.read_bytes()).readings
    assert [(one.meter_id, one.channel, one.unit) for one in found] == [("NMI0000001", c, "kWh") for c in expected]
    for readings, reference in zip(found, expected.values(), strict=True):
        assert_readings(readings, [one.t_start for one in reference], [one.read_value for one in reference])
        assert (readings.quality == 0).tolist() == [one.quality_method == "A" for one in reference]
        assert set(readings.utc_offset_seconds) == {36_000}


def test_null_days_are_gaps_not_zeros():
    (readings,) = read(lines(START, f"{FIRST},A,,,,", f"300,20250114,{'0,' * 48}N,,,,", "900")).readings
    assert np.isnan(readings.values).tolist() == [False] * 48 + [True] * 48


@pytest.mark.parametrize("row", [f"{FIRST},1,A,,,,", "300,20250113,1,2,A,,,,", "400,1,48,A,,"])
def test_a_row_of_the_wrong_length_or_place_is_refused(row):
    with pytest.raises(InvalidInput, match="Row 3 is not valid NEM12"):
        read(lines(START, row, "900"))


@pytest.mark.parametrize("span", ["0,48", "1,49", "20,10"])
def test_marks_for_intervals_that_the_day_lacks_are_refused(span):
    with pytest.raises(InvalidInput, match=r"Row 4 .* not among its day's 48"):
        read(lines(START, f"{FIRST},V,,,,", f"400,{span},N,,", "900"))


DAYS = generated("2025-01-13", MARKET, [30] * 6)
ENERGY = sum(one.kwh for one in DAYS)


def only(first, end, whole_days=False):
    """The readings from `first` to `end`, with nulls for the rest of their days or of all days."""
    kept = DAYS if whole_days else DAYS[first // 48 * 48 : -(-end // 48) * 48]
    return [one if one in DAYS[first:end] else one._replace(kwh=None) for one in kept]


def fill(*streams, **options):
    filled = fill_file(as_file(nem12_of(*streams)), FileFillOptions(kind="interval", **options))
    energy = sum(np.nansum(series.values) for series in filled.series)
    return energy, filled.summary["statuses"], filled.summary["finding_counts"]


@pytest.mark.parametrize("whole_days", [False, True])
@pytest.mark.parametrize("new", [("E2", "M2", "E2"), ("E2", "M1", "E1E2"), ("E1", "M2", "E1")])
def test_a_meter_change_counts_its_energy_once(new, whole_days):
    energy, statuses, _ = fill(nem12_days(only(0, 164, whole_days)), nem12_days(only(164, 288, whole_days), *new))
    assert energy == pytest.approx(ENERGY)
    assert (statuses["measured"], statuses["estimated"], statuses["missing"]) == (288, 0, 0)


def test_a_stream_that_ended_is_not_filled_to_the_end_of_the_period():
    streams = nem12_days(only(0, 144)), nem12_days(only(144, 288), "E2", "M2", "E2")
    energy, _, findings = fill(*streams, period_start="2025-01-13T00:00", period_end="2025-01-19T00:00")
    assert energy == pytest.approx(ENERGY)
    assert "meter_changed" in findings


def test_the_hours_between_two_meters_are_filled_once():
    _, statuses, _ = fill(nem12_days(only(0, 164)), nem12_days(only(168, 288), "E2", "M2", "E2"))
    assert statuses["estimated"] == 4


def test_a_configuration_that_changes_and_changes_back():
    energy, _, _ = fill(nem12_days(DAYS[:96] + DAYS[144:]), nem12_days(DAYS[96:144], "E2", "M2", "E2"))
    assert energy == pytest.approx(ENERGY)


@pytest.mark.parametrize("other", [("B1", "M1", "E1B1"), ("E2", "M2", "E1E2"), ("E2", "M2", "E2")])
def test_a_day_absent_from_the_middle_is_a_gap_even_if_another_channel_has_it(other):
    _, statuses, findings = fill(nem12_days(DAYS[:96] + DAYS[144:]), nem12_days(DAYS, *other))
    assert (statuses["estimated"], "meter_changed" in findings) == (48, False)


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_update_wins_wherever_it_stands(order):
    corrected = [one._replace(kwh=1.5 * one.kwh) for one in DAYS[48:96]]
    energy, _, _ = fill(*[nem12_days(DAYS), nem12_days(corrected, updated="20260102000000")][::order])
    assert energy == pytest.approx(ENERGY + sum(one.kwh for one in DAYS[48:96]) / 2)


def test_a_stream_keeps_its_first_unit():
    in_wh = [one._replace(kwh=round(1000 * one.kwh)) for one in DAYS[144:]]
    assert fill(nem12_days(DAYS[:144]), nem12_days(in_wh, serial="M2", unit="WH"))[0] == pytest.approx(ENERGY)


def test_a_finer_step_may_come_far_down_the_file():
    intervals = generated("2024-01-01", MARKET, [30] * 250 + [5])
    assert read(nem12(intervals)).readings[0].values.sum() == pytest.approx(sum(one.kwh for one in intervals))


def test_power_cuts_and_final_substitutes_are_passed_on():
    (readings,) = read(lines(START, f"{FIRST},V,,,,", "400,1,40,A,,", "400,41,44,A,79,", "400,45,48,F14,1,")).readings
    assert np.flatnonzero(readings.power_cut).tolist() == [40, 41, 42, 43]
    assert np.flatnonzero(readings.final).tolist() == [44, 45, 46, 47]


def test_what_the_specification_forbids_gets_a_finding():
    empty = ["200,NMI0000001,E1B1,B1,B1,N1,1,KWH,30,", f"300,20250113,{'0,' * 48}N,,,,"]
    volts = ["200,NMI0000001,E1B1,V1,V1,N1,1,,30,", f"{FIRST},A,,,,"]
    file = read(lines(START, f"{FIRST},V,,,,", empty, volts))
    codes = {finding["code"] for finding in file.findings}
    assert codes == {"layout", "file_incomplete", "quality_unstated", "empty_channel", "channels_left_out"}
    assert set(file.readings[0].quality) == {Quality.SUSPECT}


def test_a_day_that_an_editor_broke_into_lines_is_read():
    broken = FIRST.replace("20250113,", "20250113,\n")
    assert_readings(
        read(lines(START, f"{broken},A,,,,", "900")).readings[0], pd.date_range("2025-01-13", periods=48, freq="30min")
    )
