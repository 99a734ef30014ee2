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
