import numpy as np
import pytest
from nemreader import NEMFile

from gridseer.errors import InvalidInput
from tests.tables.files import lines
from tests.tables.meters.exports import assert_readings, day_rows, read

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
