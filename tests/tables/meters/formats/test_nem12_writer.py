from datetime import datetime

import numpy as np
import pytest
from nemreader import NEMFile
from numpy.testing import assert_allclose

from gridseer.errors import InvalidInput
from gridseer.gaps.result import Status
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from tests.tables.files import as_file, lines
from tests.tables.meters.exports import read, rows
from tests.tables.meters.formats.written import BERLIN, MARKET, generated, mscons


def fill(content, **options):
    return fill_file(as_file(content), FileFillOptions(kind="interval", format="nem12", **options))


def test_nemreader_reads_back_the_energy_at_its_times_with_estimates_flagged(tmp_path):
    intervals = generated("2025-10-25", BERLIN, [15] * 3, lost=[30, 31, 200], estimated=[50])
    filled = fill(mscons(intervals), method="linear")
    (tmp_path / "out.csv").write_bytes(filled.to_bytes())
    day_parts = NEMFile(tmp_path / "out.csv", strict=True).nem_data().readings["DE01"]["E1"]
    found = [one for one in day_parts if one.quality_method != "N"]
    assert [one.t_start for one in found] == [one.start.astimezone(MARKET).replace(tzinfo=None) for one in intervals]
    assert_allclose([one.read_value for one in found], filled.series[0].values, atol=1e-6)
    flagged = {at: one.quality_method for at, one in enumerate(found) if one.quality_method != "A"}
    assert flagged == {30: "S17", 31: "S17", 50: "S18", 200: "S17"}
    assert sum(one.read_value for one in day_parts) == pytest.approx(filled.series[0].values.sum())


def test_gaps_that_stay_empty_are_null_and_channels_get_suffixes():
    hours = rows("{t},{v},{v}1")
    filled = fill(lines("time,Import kWh,Export kWh", hours[:10], hours[20:]), max_gap="PT2H")
    assert (filled.series[0].status == Status.MISSING).sum() == 10
    again = read(filled.to_bytes()).readings
    assert [(one.channel, one.unit) for one in again] == [("E1", "kWh"), ("B1", "kWh")]
    for readings, series in zip(again, filled.series, strict=True):
        assert_allclose(readings.values[np.argsort(readings.timestamps)], series.values)
        assert readings.timestamps.min() == datetime(2025, 1, 13)


def test_what_nem12_cannot_hold_is_refused():
    with pytest.raises(InvalidInput, match="NEM12 can't hold intervals other than"):
        fill(lines("date,kWh", [f"2025-01-{day},{day}" for day in range(10, 20)])).to_bytes()
    with pytest.raises(ValueError, match="NEM12 holds intervals"):
        FileFillOptions(kind="register", format="nem12")


def test_no_spreadsheet_runs_a_meter_id():
    assert b'200,"\'=1+1,2",E1' in fill(lines("meter,time,kWh", rows('"=1+1,2",{t},{v}'))).to_bytes()
