"""Generated readings, and ways to write and read them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from gridseer.gaps.grid import grid_from_stamps
from gridseer.gaps.options import MeterOptions
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.read import read_meters
from tests.tables.files import as_file

HOUR = pd.Timedelta(hours=1)
TIMES = pd.date_range("2025-01-13", periods=48, freq="h")
VALUES = np.random.default_rng(0).integers(1, 300, 48) / 100


def rows(form, times=TIMES, values=VALUES, step=HOUR):
    """A line for each reading. The form can use t (start), e (end), v (value), c (with a comma) and n (hour from 1)."""
    return [
        form.format(t=t, e=t + step, v=v, c=str(v).replace(".", ","), n=t.hour + 1)
        for t, v in zip(times, values, strict=False)
    ]


def day_rows(form, per_day=24, separator=","):
    return [
        form.format(t=TIMES[0] + pd.Timedelta(days=day), v=separator.join(map(str, values)))
        for day, values in enumerate(np.resize(VALUES, (2, per_day)))
    ]


def read(content, kind="interval", timezone=None, **options):
    return read_meters(as_file(content), MeterFileOptions(**options), kind, timezone)


def gridded(content, kind="interval", timezone=None, **options):
    """Each channel on its grid, before any gap is filled."""
    meter_options = MeterOptions(kind=kind, timezone=timezone)
    return [grid_from_stamps(one, meter_options) for one in read(content, kind, timezone, **options).readings]


def assert_grid(grid, times=TIMES, values=VALUES):
    wall = grid.axis.instants + grid.axis.clock.offsets(grid.axis.instants)
    assert_array_equal(wall.astype("datetime64[s]"), np.array(times, "datetime64[s]"))
    assert_allclose(grid.values, values, atol=1e-9)


def codes(findings):
    return [finding["code"] for finding in findings]


def assert_readings(readings, times=TIMES, values=VALUES):
    order = np.argsort(readings.timestamps, kind="stable")
    assert_array_equal(readings.timestamps[order], np.array(times, "datetime64[s]"))
    assert_array_equal(readings.values[order], values)
