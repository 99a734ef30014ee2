"""The published cleaning steps, on arrays of rows by columns in which NaN is a missing value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray

WHISKER = 1.5
MAX_PLOTTED_OUTLIERS = 40
MAX_COLUMNS_SEARCHED_FOR_SUMS = 200
LEAST_KNOWN_SHARE = 0.8  # of a column that is a sum or a part of one
FEWEST_ADDENDS = 2
SPARE_ROWS = 2


@dataclass(frozen=True)
class Fences:
    """The bounds of each column outside which a value counts as an outlier; infinite where there are none."""

    low: FloatArray
    high: FloatArray

    def clip(self, values: FloatArray) -> FloatArray:
        return np.clip(values, self.low, self.high)


class BoxPlot(TypedDict):
    """One column's spread, and what cleaning did to it. Whiskers end at the last values inside the fences."""

    column: str
    q1: float
    median: float
    q3: float
    whisker_low: float
    whisker_high: float
    outliers: list[float]  # distinct values, thinned evenly with both extremes kept
    outlier_count: int
    missing: int
    clipped: bool  # whether the outliers were moved to the fences, or only reported


def iqr_fences(values: FloatArray) -> Fences:
    """Return each column's fences. A column whose IQR is 0 gets none, as they would make it a constant."""
    q1, q3 = np.nanquantile(np.where(np.isnan(values).all(axis=0), 0.0, values), [0.25, 0.75], axis=0)
    reach = np.where(q3 > q1, WHISKER * (q3 - q1), np.inf)
    return Fences(low=q1 - reach, high=q3 + reach)


def box_plots(values: FloatArray, names: Sequence[str], clipped: bool = False) -> list[BoxPlot]:
    """Describe each column that has a value. `clipped` says that the caller clips to `iqr_fences`."""
    columns = zip(names, values.T, strict=True)
    return [_box_plot(name, column, clipped) for name, column in columns if not np.isnan(column).all()]


def _box_plot(name: str, column: FloatArray, clipped: bool) -> BoxPlot:
    known = column[~np.isnan(column)]
    q1, median, q3 = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
    inside = (known >= q1 - WHISKER * (q3 - q1)) & (known <= q3 + WHISKER * (q3 - q1))
    outliers = np.unique(known[~inside])
    shown = np.linspace(0, len(outliers) - 1, min(len(outliers), MAX_PLOTTED_OUTLIERS)).round().astype(int)
    return BoxPlot(
        column=name,
        q1=q1,
        median=median,
        q3=q3,
        whisker_low=float(known[inside].min(initial=q1)),
        whisker_high=float(known[inside].max(initial=q3)),
        outliers=outliers[shown].tolist(),
        outlier_count=int((~inside).sum()),
        missing=len(column) - len(known),
        clipped=clipped and q3 > q1 and len(outliers) > 0,
    )


def interpolate(values: FloatArray) -> FloatArray:
    """Fill each column's gaps with straight lines, and its ends with the nearest value."""
    return pd.DataFrame(values).interpolate(limit_direction="both").to_numpy(copy=True)


def moving_average(values: FloatArray, window: int) -> FloatArray:
    """Average each row with the `window - 1` before it. A centred window would show a model its future."""
    columns = pd.DataFrame(values.reshape(len(values), -1))
    return columns.rolling(window, min_periods=1).mean().to_numpy(copy=True).reshape(values.shape)


def sum_columns(values: FloatArray) -> dict[int, list[int]]:
    """Map each column that is the sum of two or more others to those others. Only counts and sizes can be parts."""
    known = ~np.isnan(values)
    usable = (known.mean(axis=0) >= LEAST_KNOWN_SHARE) & ~(values < 0).any(axis=0) & (values > 0).any(axis=0)
    candidates = np.flatnonzero(usable)[:MAX_COLUMNS_SEARCHED_FOR_SUMS]
    complete = values[known[:, candidates].all(axis=1)]
    complete = complete[:: max(1, len(complete) // 500)]
    sums = {}
    for total in candidates:
        others = [int(part) for part in candidates if part != total and (complete[:, part] <= complete[:, total]).all()]
        if parts := _parts_of(complete, int(total), others):
            sums[int(total)] = parts
    return sums


def _parts_of(values: FloatArray, total: int, others: list[int]) -> list[int]:
    # With as many unknowns as rows, some sum would fit by chance.
    if not FEWEST_ADDENDS <= len(others) < len(values) - SPARE_ROWS or not values[:, total].any():
        return []
    unit = values[:, total].max()
    weights, _ = nnls(values[:, others] / unit, values[:, total] / unit, maxiter=50 * len(others))
    parts = [other for other, weight in zip(others, weights, strict=True) if round(weight)]
    adds_up = np.allclose(values[:, parts].sum(axis=1), values[:, total], rtol=1e-6, atol=1e-9 * unit)
    return parts if adds_up and len(parts) >= FEWEST_ADDENDS else []
