"""Locally weighted polynomials, many at once, solved in closed form."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridseer.arrays import FloatArray


def local_fits(offsets: FloatArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Fit weighted polynomials of order 0, 1 and 2 to each column, and return their values at offset 0."""
    return solve_fits(moment_terms(offsets, values, weights).sum(axis=1))


def moment_terms(offsets: FloatArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weights times offsets to the powers 0 to 4, and times values and the powers 0 to 2."""
    terms = np.empty((8, *weights.shape))
    terms[0] = weights
    np.multiply(weights, values, out=terms[5])
    for row in (1, 2, 3, 4, 6, 7):
        np.multiply(terms[row - 1], offsets, out=terms[row])
    return terms


def solve_fits(sums: FloatArray) -> FloatArray:
    s0, s1, s2, s3, s4, t0, t1, t2 = sums
    mean = t0 / s0
    line = _ratio(s2 * t0 - s1 * t1, s0 * s2 - s1 * s1, s0 * s2, mean)
    c0, c1, c2 = s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2
    return np.array([mean, line, _ratio(c0 * t0 + c1 * t1 + c2 * t2, c0 * s0 + c1 * s1 + c2 * s2, s0 * s2 * s4, line)])


def tricube(offsets: FloatArray) -> FloatArray:
    inside = 1 - np.abs(offsets * offsets * offsets)
    weights: FloatArray = inside * inside * inside + 1e-12
    return weights


def bisquare(residuals: FloatArray) -> FloatArray:
    """Cleveland's robustness weights, kept above zero so that no window is ever empty."""
    scaled = residuals / (6 * np.median(np.abs(residuals)) + 1e-12)
    weights: FloatArray = np.maximum(1 - scaled**2, 1e-3) ** 2
    return weights


def fixed_lowess(load: FloatArray, span: float) -> FloatArray:
    """Fill with ordinary LOWESS: a line through the share `span` of the known points that lie nearest."""
    known, unknown = np.flatnonzero(~np.isnan(load)), np.flatnonzero(np.isnan(load))
    window = min(max(int(span * len(known) + 1e-10), 2), len(known))
    filled = load.copy()
    for at in np.array_split(unknown, 1 + len(unknown) * window // 100_000):
        first = np.searchsorted((known[:-window] + known[window:]) / 2, at)
        nearest = sliding_window_view(known, window)[first].T
        offsets = (nearest - at) / np.abs(nearest - at).max(axis=0, initial=1)
        filled[at] = local_fits(offsets, load[nearest], tricube(offsets))[1]
    return filled


def _ratio(numerator: FloatArray, determinant: FloatArray, size: FloatArray, fallback: FloatArray) -> FloatArray:
    """Divide, or fall back on the next lower order where too few points carry weight."""
    ratio: FloatArray = numerator / np.maximum(determinant, 1e-200)
    np.copyto(ratio, fallback, where=determinant <= 1e-7 * size)
    return ratio
