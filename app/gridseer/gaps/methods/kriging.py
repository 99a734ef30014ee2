"""Carry a deviation from the profile across gaps, with a covariance fitted to the meter.

The covariance is turned into a long autoregression, whose precision matrix is banded. Every gap's conditional mean
then comes from one banded solve, in time proportional to the readings, whatever the pattern of gaps.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.linalg import solve_toeplitz, solveh_banded
from scipy.ndimage import maximum_filter1d
from scipy.optimize import nnls

from gridseer.arrays import FloatArray, IntArray
from gridseer.timeline.runs import Runs

MAX_LAG = 120  # a little over a day of quarter-hours
# Readings further from a gap than a few times its length add nothing to its fill, and much to the time.
FEWEST_LAGS, LAGS_PER_GAP_STEP = 24, 4
CHUNK_STEPS, CHUNK_MARGIN = 20_000, 2_000
OPEN_END_RATIO = 10
DEEPEST_STEPS = 2 * MAX_LAG  # into a gap, from the nearest step that is known or asked for
RANGES = np.array([0.7, 1.5, 3, 6, 12, 25, 50, 100, 300])  # in steps


@dataclass(frozen=True)
class Kriging:
    """It takes several deviations as rows. They have the same gaps, so all that depends on the gaps is done once."""

    precisions: FloatArray  # a row for each deviation, at lags 0, 1, 2 and so on
    _spectra: dict[int, FloatArray] = field(default_factory=dict)  # theirs, by the length of the transform

    @classmethod
    def fit(cls, deviations: FloatArray, per_day: int) -> Self:
        """Match each variogram with a non-negative sum of covariances, which is itself a valid one."""
        useful = LAGS_PER_GAP_STEP * int(Runs.of(np.isnan(deviations[0])).lengths.max(initial=0))
        past_a_cycle = per_day + per_day // 8 + 2 if per_day > 1 else 22
        lags = max(1, min(max(useful, FEWEST_LAGS), past_a_cycle, MAX_LAG, deviations.shape[1] // 3))
        variograms, pairs = _variograms(deviations, lags)
        shapes = _covariance_shapes(lags, per_day)
        # The first lags decide a short gap's fill, so their relative error counts most.
        weights = np.sqrt(pairs / max(pairs.max(), 1)) / (variograms + 1e-6) / np.arange(1, lags + 1) ** 0.75
        return cls(np.array([_precision(*row, shapes) for row in zip(variograms, weights, strict=True)]))

    def fill(self, deviations: FloatArray, at: IntArray) -> FloatArray:
        """Return each row's values at these steps."""
        matters = ~np.isnan(deviations[0])
        matters[at] = True
        # The depth of a long gap that nobody asks about would take most of the time, and says next to nothing.
        kept = np.flatnonzero(maximum_filter1d(matters, 2 * DEEPEST_STEPS + 1))
        deviations, filled = deviations.take(kept, axis=1), np.empty((len(deviations), len(kept)))
        for first in range(0, len(kept), CHUNK_STEPS):
            margin = min(first, CHUNK_MARGIN)
            chunk = self._solve(deviations[:, first - margin : first + CHUNK_STEPS + CHUNK_MARGIN])
            filled[:, first : first + CHUNK_STEPS] = chunk[:, margin : margin + CHUNK_STEPS]
        return filled.take(np.searchsorted(kept, at), axis=1)

    def _solve(self, deviations: FloatArray) -> FloatArray:
        lags = self.precisions.shape[1] - 1
        before, after = _beyond_end(deviations[:, ::-1], lags)[:, ::-1], _beyond_end(deviations, lags)
        rows = np.concatenate([before, deviations, after], axis=1)
        unknown, size = np.flatnonzero(np.isnan(rows[0])), rows.shape[1]
        if len(unknown) in (0, size):
            return np.nan_to_num(deviations)
        width = (np.searchsorted(unknown, unknown + lags, "right") - np.arange(len(unknown))).max()
        later = sliding_window_view(np.append(unknown, np.full(width - 1, size + lags)), width)
        by_distance = np.zeros((len(rows), size + lags + 1))
        rows[:, unknown], by_distance[:, : lags + 1] = 0, self.precisions
        pulls = self._times_precision(rows).take(unknown, axis=1)
        # The rows' systems follow one another in one band.
        band = by_distance.take(later - unknown[:, None], axis=1).reshape(-1, width).T
        solved = solveh_banded(band, -pulls.ravel(), lower=True, overwrite_ab=True, check_finite=False)
        rows[:, unknown] = solved.reshape(len(rows), -1)
        return rows[:, lags:-lags]

    def _times_precision(self, rows: FloatArray) -> FloatArray:
        """A convolution with each row's precisions, mirrored about lag 0. The result runs on past the rows' end."""
        size = fft.next_fast_len(rows.shape[1] + self.precisions.shape[1], real=True)
        if size not in self._spectra:
            self._spectra[size] = 2 * fft.rfft(self.precisions, size).real - self.precisions[:, :1]
        product: FloatArray = fft.irfft(fft.rfft(rows, size) * self._spectra[size], size)
        return product


def _precision(variogram: FloatArray, weights: FloatArray, shapes: FloatArray) -> FloatArray:
    design = np.concatenate([(1 - shapes[1:]) * weights[:, None], np.full((1, shapes.shape[1]), 0.1)])
    covariance = shapes @ nnls(design, np.append(variogram * weights, 0.1), maxiter=5000)[0]
    covariance[0] = covariance[0] * (1 + 1e-6) + 1e-12
    whitening = np.append(1, -solve_toeplitz(covariance[:-1], covariance[1:], check_finite=False))
    precision = np.correlate(whitening, whitening, "full")[len(variogram) :]
    precision[0] *= 1 + 1e-12
    return precision


def _beyond_end(deviations: FloatArray, lags: int) -> FloatArray:
    """Let each row go on as it ended, so that a gap there is open and not pulled back to zero.

    A short gap goes on only briefly, since the longest run of unknown steps sets the cost of the whole solve.
    """
    gap_steps = int(np.isnan(deviations[0, ::-1]).argmin())
    beyond = deviations[:, -1 - gap_steps, None].repeat(lags, axis=1)
    beyond[:, : OPEN_END_RATIO * gap_steps] = np.nan
    return beyond


def _variograms(deviations: FloatArray, lags: int) -> tuple[FloatArray, FloatArray]:
    """Return half the mean squared difference of known values at each lag from 1, and the number of such pairs.

    Each row is in units of its own mean square.
    """
    known = ~np.isnan(deviations[0])
    zeroed = np.where(known, deviations, 0)
    sizes = np.sqrt((zeroed**2).sum(axis=1, keepdims=True) / known.sum())
    zeroed /= np.where(sizes > 0, sizes, 1)
    size = fft.next_fast_len(len(known) + 2 * lags, real=True)
    values, mask, squares = (fft.rfft(series, size) for series in (zeroed, known, zeroed**2))
    differences = fft.irfft((squares * mask.conj()).real - np.abs(values) ** 2, size)[:, 1 : lags + 1]
    pairs = np.abs(fft.irfft(np.abs(mask) ** 2, size)[1 : lags + 1].round())
    return np.maximum(differences, 0) / np.maximum(pairs, 1), pairs


@lru_cache(maxsize=64)
def _covariance_shapes(lags: int, per_day: int) -> FloatArray:
    lag = np.arange(lags + 1.0)[:, None]
    smooth = lag / RANGES[:6]
    shapes = [lag == 0, np.exp(-lag / RANGES), (1 + smooth) * np.exp(-smooth)]
    if per_day > 1:
        from_same_time = np.abs((lag + per_day / 2) % per_day - per_day / 2)
        shapes += [
            np.exp(-from_same_time / np.array([0.3, 1, 3, 8]) - lag / (3 * per_day)),
            np.cos(2 * np.pi * lag / per_day) * np.exp(-lag / per_day / np.array([0.5, 2])),
            np.cos(2 * np.pi * lag / np.array([2, 3, 4, 6])) * np.exp(-lag / 4),  # appliances that cycle
        ]
    return np.hstack(shapes)
