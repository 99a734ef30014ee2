"""The published checks on a table before any model is chosen: correlations, and how far it is from linear."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray, IntArray

MAX_CORRELATED_COLUMNS = 30
MAX_PLOTTED_POINTS = 500
HISTOGRAM_BINS = 30


class Correlations(TypedDict):
    """Pearson correlations between columns. A constant column has 0 with every other."""

    columns: list[str]
    matrix: list[list[float]]


class Residuals(TypedDict):
    """What a least-squares fit leaves unexplained, in the target's unit. Long tables are thinned evenly."""

    fitted: list[float]
    residuals: list[float]
    qq_normal: list[float]  # quantiles of the standard normal distribution
    qq_residuals: list[float]  # the same quantiles of the residuals
    histogram_edges: list[float]
    histogram_counts: list[int]
    standard_deviation: float
    r_squared: float
    normality_p: float  # Jarque-Bera; a small value says that the residuals aren't normal


def correlations(values: FloatArray, names: Sequence[str]) -> Correlations:
    """Correlate the columns. Put the target last: a wide table keeps the columns closest to that one."""
    scores = _standardised(values)
    closeness = np.abs(scores.T @ scores[:, -1])
    closeness[-1] = np.inf
    shown = np.sort(np.argsort(-closeness, kind="stable")[:MAX_CORRELATED_COLUMNS])
    matrix = scores[:, shown].T @ scores[:, shown] / len(scores)
    np.fill_diagonal(matrix, 1.0)
    return Correlations(columns=[names[column] for column in shown], matrix=matrix.round(4).tolist())


def linear_residuals(inputs: FloatArray, target: FloatArray) -> Residuals:
    """Fit the target by least squares, and return the data of a residual scatter, Q-Q plot and histogram."""
    design = np.column_stack([np.ones(len(target)), _standardised(inputs)])
    fitted = design @ np.linalg.lstsq(design, target)[0]
    residuals = target - fitted
    spread = float(residuals.std())
    exact = spread <= 1e-9 * np.abs(target).max()
    if exact:
        residuals, spread = np.zeros_like(residuals), 0.0
    shown = thinned(len(target))
    counts, edges = np.histogram(residuals, bins=min(HISTOGRAM_BINS, max(5, len(target) // 5)))
    return Residuals(
        fitted=plot_values(fitted[shown]),
        residuals=plot_values(residuals[shown]),
        qq_normal=plot_values(stats.norm.ppf((shown + 0.5) / len(target))),
        qq_residuals=plot_values(np.sort(residuals)[shown]),
        histogram_edges=edges.tolist(),
        histogram_counts=counts.tolist(),
        standard_deviation=spread,
        r_squared=1.0 if exact else float(1 - residuals.var() / target.var()),
        normality_p=1.0 if exact else float(stats.jarque_bera(residuals / spread).pvalue),
    )


def thinned(rows: int, limit: int = MAX_PLOTTED_POINTS) -> IntArray:
    """Return at most `limit` evenly spaced row numbers, the first and last among them."""
    return np.linspace(0, rows - 1, min(rows, limit)).round().astype(np.int64)


def plot_values(values: FloatArray) -> list[float]:
    """Round to six significant digits, which keeps a record small and no plot can tell apart."""
    return [float(f"{value:.6g}") for value in values]


def _standardised(values: FloatArray) -> FloatArray:
    """Scale columns to unit variance, with a missing value at its column's mean."""
    known = ~np.isnan(values)
    first = values[known.argmax(axis=0), np.arange(values.shape[1])]
    shifted = np.where(known, values - first, 0.0)  # exactly 0 throughout a constant column
    centred = np.where(known, shifted - shifted.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)
    spread = centred.std(axis=0)
    return np.asarray(centred / np.where(spread > 0, spread, 1.0))
