"""Fill one meter's gaps."""

from collections.abc import Sequence

import numpy as np

from gridseer.gaps.filled import FilledSeries, Method, Status
from gridseer.gaps.options import FillOptions
from gridseer.readings import Readings


def fill_readings(readings: Readings, options: FillOptions, references: Sequence[Readings] = ()) -> FilledSeries:
    """Put the readings on a regular grid and draw straight lines across the gaps."""
    seconds = readings.timestamps.astype("datetime64[s]").astype(np.int64)
    step = readings.step_seconds or int(np.median(np.diff(np.unique(seconds))))
    index = (seconds - seconds.min()) // step
    original = np.full(index.max() + 1, np.nan)
    original[index] = readings.values
    gap, steps = np.isnan(original), np.arange(len(original))
    values = np.interp(steps, steps[~gap], original[~gap])
    bound = np.where(gap, values, np.nan)
    return FilledSeries(
        readings.meter_id,
        readings.channel,
        readings.unit,
        f"PT{step}S",
        (seconds.min() + steps * step).astype("datetime64[s]"),
        None,
        values,
        bound,
        bound,
        original,
        np.where(gap, Status.ESTIMATED, Status.MEASURED).astype(np.uint8),
        np.where(gap, Method.LINEAR, Method.NONE).astype(np.uint8),
        np.zeros(len(gap), np.uint8),
        np.zeros(len(gap), bool),
        np.diff(values, prepend=np.nan) if options.kind == "register" else None,
        list(readings.findings),
    )
