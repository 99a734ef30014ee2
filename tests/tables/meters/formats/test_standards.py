"""Any meter, written in any standard, comes back with the same energy at the same times."""

import gzip
from datetime import UTC, date, timedelta
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gridseer.errors import GridseerError
from gridseer.gaps.result import Status
from gridseer.readings import Quality
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from tests.tables.files import as_file, workbook
from tests.tables.meters.exports import read
from tests.tables.meters.formats import written
from tests.tables.meters.formats.written import AUCKLAND, BERLIN, MARKET, NEW_YORK, generated, known

# The writer, its clock, the days before that clock changes, its steps in minutes, and its readings for a kWh.
STANDARDS = {
    "NEM12": (written.nem12, MARKET, ["2025-10-04"], [5, 15, 30], 1),
    "CMEP": (written.cmep, UTC, ["2025-11-01"], [15, 30, 60], 1),
    "EIEP3": (written.eiep3, AUCKLAND, ["2025-04-05", "2025-09-27"], [30], 1),
    "EIEP13A": (written.eiep13a, AUCKLAND, ["2025-04-05", "2025-09-27"], [15, 30, 60], 1),
    "MSCONS": (written.mscons, BERLIN, ["2025-03-29", "2025-10-25"], [15, 60], 1),
    "Green Button": (written.green_button, NEW_YORK, ["2025-03-08", "2025-11-01"], [15, 30, 60], 1000),
}


def small_file(name):
    write, zone, days, steps, _ = STANDARDS[name]
    return write(generated(days[0], zone, steps[-1:]))


def filled(content, kind="interval"):
    (series,) = fill_file(as_file(content), FileFillOptions(kind=kind, replace_suspect=False)).series
    return series


def hours_of(intervals):
    return pd.DatetimeIndex([one.start for one in intervals]).floor("h").tz_localize(None).as_unit("s")


@pytest.mark.parametrize("name", STANDARDS)
@settings(max_examples=12)
@given(data=st.data())
def test_a_meter_comes_back_with_the_same_energy_at_the_same_times(name, data):
    write, zone, days, steps, per_kwh = STANDARDS[name]
    before, after = data.draw(st.tuples(st.sampled_from(steps), st.sampled_from(steps)))
    days_before = data.draw(st.integers(1, 3))
    day_steps = [before] * days_before + [after] * (4 - days_before)
    places = st.lists(st.integers(2, 90), max_size=4)
    lost, estimated = data.draw(places), data.draw(places)
    intervals = generated(data.draw(st.sampled_from(days)), zone, day_steps, lost, estimated)
    # With two readings lost there, a local clock can't tell the passes of a repeated hour apart.
    assume(name != "EIEP13A" or sum(one.kwh is None and one.start.astimezone(zone).hour == 2 for one in intervals) < 2)
    content = write(intervals)

    (readings,) = read(content).readings
    sent = known(intervals)
    readings = readings.take(np.flatnonzero(~np.isnan(readings.values)))
    readings = readings.take(np.argsort(readings.timestamps - readings.utc_offset_seconds, kind="stable"))
    local = [one.start.astimezone(zone) for one in sent]
    assert readings.timestamps.tolist() == [moment.replace(tzinfo=None) for moment in local]
    assert readings.utc_offset_seconds.tolist() == [moment.utcoffset().total_seconds() for moment in local]
    assert_allclose(readings.values, [one.kwh * per_kwh for one in sent])
    quality = np.zeros(len(sent)) if readings.quality is None else readings.quality
    assert (quality == Quality.ESTIMATED).tolist() == [one.estimated for one in sent]

    series = filled(content)
    hours = pd.DatetimeIndex(series.timestamps - series.utc_offset_seconds).floor("h")
    found = pd.Series(series.values / per_kwh).groupby(hours).sum()
    expected = pd.Series([one.kwh for one in intervals], dtype=float).groupby(hours_of(intervals)).sum(skipna=False)
    assert found.index.tolist() == expected.index.tolist()
    assert_allclose(found[expected.notna()], expected.dropna())
    assert found.between(0.3, 2).all()  # each gap is filled, and once
    assert not (series.status == Status.MISSING).any()


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(20, 100), st.integers(100, 900)), min_size=1, max_size=5))
def test_nem13_periods_keep_their_energy(periods):
    days = [date(2025, 1, 7) + timedelta(days) for days in accumulate((days for days, _ in periods), initial=0)]
    dials = list(accumulate((kwh for _, kwh in periods), initial=1000))
    rows = [
        written.nem13_row(*ends, dial, kwh)
        for ends, dial, (_, kwh) in zip(pairwise(days), dials, periods, strict=False)
    ]
    series = filled(written.nem13_of(rows))
    starts = series.timestamps.astype("datetime64[D]")
    found = [series.values[(starts >= start) & (starts < end)].sum() for start, end in pairwise(days)]
    assert_allclose(found, [kwh for _, kwh in periods])
    assert series.values.sum() == pytest.approx(dials[-1] - dials[0])


@pytest.mark.parametrize("name", STANDARDS)
def test_packing_line_ends_and_encoding_make_no_difference(name):
    content = small_file(name)
    expected = read(content).readings[0].values
    forms = [gzip.compress(content.encode()), "\ufeff" + content.replace("\n", "\r\n"), content.encode("utf-16")]
    if content.startswith(("100", "HDR", "MEP")):  # opened in a spreadsheet and saved, where 05 becomes 5
        rows = [[int(cell) if cell.isdigit() else cell for cell in row.split(",")] for row in content.splitlines()]
        forms += [workbook(data=rows), content.replace(",", ";"), "Usage report\nPrinted,2025-12-01\n" + content]
    for form in forms:
        assert_allclose(read(form).readings[0].values, expected)


@pytest.mark.parametrize("name", STANDARDS)
@settings(max_examples=30)
@given(st.floats(0, 1), st.integers(0, 12), st.sampled_from(["", "x", "9" * 25, ",", "'", "-", "\n"]))
def test_a_damaged_file_is_read_or_refused(name, place, length, replacement):
    content = small_file(name)
    at = int(place * len(content))
    try:
        assert read(content[:at] + replacement + content[at + length :]).readings
    except GridseerError as refusal:
        assert refusal.code != type(refusal).code


@pytest.mark.parametrize("name", ["NEM12", "EIEP3", "EIEP13A", "MSCONS"])
def test_a_file_that_was_cut_short_says_so(name):
    content = small_file(name)
    assert "file_incomplete" not in [finding["code"] for finding in read(content).findings]
    shorter = content[: content.rindex("\n", 0, len(content) - 2) + 1]
    assert "file_incomplete" in [finding["code"] for finding in read(shorter).findings]
