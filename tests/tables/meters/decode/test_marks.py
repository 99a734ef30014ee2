import numpy as np
import pytest
from numpy.testing import assert_equal

from gridseer.errors import InvalidInput
from gridseer.readings import Quality
from tests.tables.files import lines
from tests.tables.meters.exports import read, rows


def last_reading(cells, kind="interval", **options):
    (readings,) = read(lines("time,value,status", rows("{t},{v},OK"), f"2025-01-15,{cells}"), kind, **options).readings
    return readings.values[-1], Quality.MEASURED if readings.quality is None else readings.quality[-1]


@pytest.mark.parametrize(
    ("cells", "value", "quality"),
    [
        ("2,* This data was estimated", 2, Quality.ESTIMATED),
        ("2,Ersatzwert", 2, Quality.ESTIMATED),
        ("2,E", 2, Quality.ESTIMATED),
        ("2,估算", 2, Quality.ESTIMATED),
        ("2,Not estimated", 2, Quality.MEASURED),
        ("2,Not validated", 2, Quality.MEASURED),
        ("2,invalid", 2, Quality.SUSPECT),
        ("2,missing", 2, Quality.SUSPECT),
        ("0,missing", np.nan, Quality.MEASURED),
        (",Geen gegevens", np.nan, Quality.MEASURED),
        (",OK", np.nan, Quality.MEASURED),
        ("no data,", np.nan, Quality.MEASURED),
        (",No consumption", 0, Quality.MEASURED),
    ],
)
def test_common_marks(cells, value, quality):
    assert_equal(last_reading(cells), (value, quality))


def test_a_dial_that_did_not_move_is_not_at_zero():
    assert np.isnan(last_reading(",No consumption", "register")[0])


def test_an_unknown_mark_beside_a_blank_is_asked_about():
    with pytest.raises(InvalidInput, match=r"Row 50.*'Q7'.*`zero_marks`.*`missing_marks`"):
        last_reading(",Q7")
    assert last_reading(",Q7", zero_marks=["q7"])[0] == 0
    assert np.isnan(last_reading(",Q7", missing_marks=["Q7"])[0])


def test_an_unknown_mark_that_also_stands_beside_energy_leaves_a_gap_and_a_finding():
    file = read(lines("time,value,remarks", rows("{t},{v},checked"), "2025-01-15,,checked"))
    assert np.isnan(file.readings[0].values[-1])
    assert "'checked'" in file.findings[-1]["message"]


def test_the_callers_own_marks():
    assert last_reading("2,Q7", estimated_marks=["Q7"]) == (2, Quality.ESTIMATED)
    assert np.isnan(last_reading("-999,OK", missing_marks=["-999"])[0])


def test_words_in_other_columns_are_no_marks():
    (readings,) = read(lines("time,zone,street,kWh", rows("{t},EST,Fault Street,{v}"))).readings
    assert readings.quality is None


def qualities(header, usual, odd, **options):
    body = [f"{line},{odd if number % 8 == 5 else usual}" for number, line in enumerate(rows("{t},{v}"))]
    file = read(lines(f"time,kWh,{header}", body), **options)
    (readings,) = file.readings
    return [0, 0] if readings.quality is None else readings.quality[4:6].tolist(), file.findings[-1]


@pytest.mark.parametrize(("usual", "odd"), [("VAL", "EST"), ("A", "E"), ("Real", "Estimada"), ("", "Ersatzwert")])
def test_marks_are_found_by_their_cells(usual, odd):
    assert qualities("Spalte 3", usual, odd)[0] == [Quality.MEASURED, Quality.ESTIMATED]


@pytest.mark.parametrize(("usual", "odd"), [("EST", "EDT"), ("Normal", "Peak"), ("A", "B")])
def test_zones_and_tariffs_are_no_marks_and_are_named(usual, odd):
    marks, finding = qualities("Spalte 3", usual, odd)
    assert (marks, finding["fields"]) == ([Quality.MEASURED] * 2, ["status_column"])


@pytest.mark.parametrize(
    ("header", "usual", "odd"),
    [("status", "OK", "Q7"), ("status", "", "Q7"), ("status", "G", "Q7"), ("status", "192", "0"), ("x", "VAL", "Q7")],
)
def test_an_unknown_mark_among_others_is_suspect_until_it_is_declared(header, usual, odd):
    marks, finding = qualities(header, usual, odd)
    assert marks == [Quality.MEASURED, Quality.SUSPECT]
    assert repr(odd) in finding["message"]
    assert "measured_marks" in finding["fields"]
    assert qualities(header, usual, odd, measured_marks=[odd])[0] == [Quality.MEASURED] * 2


def test_an_unknown_mark_is_suspect_however_common_where_another_says_measured():
    assert qualities("status", "Q7", "OK")[0] == [Quality.SUSPECT, Quality.MEASURED]


@pytest.mark.parametrize(
    ("form", "cell"), [("{v}", "9999.0"), ("{v}", "9,999.00"), ("{c}", "9999,00"), ("{c}", "9.999")]
)
def test_a_missing_mark_matches_as_a_number(form, cell):
    (readings,) = read(lines("time;kWh", rows("{t};" + form), f"2025-01-15;{cell}"), missing_marks=["9999"]).readings
    assert np.isnan(readings.values).tolist() == [False] * 48 + [True]


def test_a_reading_that_only_looks_like_the_mark_stays():
    assert last_reading("9.999,OK", missing_marks=["9999"])[0] == 9.999


def test_power_cuts_and_final_estimates_are_kept():
    body = rows("{t},{v},A")[:46] + rows("{t},0,Power failure")[46:47] + rows("{t},{v},F")[47:]
    (readings,) = read(lines("time,kWh,Quality", body)).readings
    found = readings.power_cut, readings.final, readings.quality
    assert [np.flatnonzero(marks).tolist() for marks in found] == [[46], [47], [47]]


def test_a_column_of_substitutes_fills_the_blanks_beside_it():
    (readings,) = read(lines("Zeit;Verbrauch;Ersatzwert", rows("{t};{c};")[:47], "2025-01-14 23:00;;0,5")).readings
    assert (readings.values[-1], np.flatnonzero(readings.quality).tolist()) == (0.5, [47])


def test_each_channel_has_the_mark_that_is_named_after_it():
    body = rows("{t},{v},0,OK,OK")[:47] + rows("{t},{v},0,OK,estimated")[47:]
    taken, fed = read(lines("time,Energy A+,Energy A-,Status A+,Status A-", body)).readings
    assert (taken.quality, np.flatnonzero(fed.quality).tolist()) == (None, [47])
