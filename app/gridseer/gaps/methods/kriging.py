"""Carry a deviation from the profile across gaps, with a covariance fitted to the meter.

The covariance is turned into a long autoregression, whose precision matrix is banded. Every gap's conditional mean
then comes from one banded solve, in time proportional to the readings, whatever the pattern of gaps.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.linalg import solve_toeplitz, solveh_banded
from scipy.optimize import nnls

from gridseer.arrays import FloatArray

MAX_LAG = 120  # a little over a day of quarter-hours
CHUNK_STEPS, CHUNK_MARGIN = 20_000, 2_000
OPEN_END_RATIO = 10
RANGES = np.array([0.7, 1.5, 3, 6, 12, 25, 50, 100, 300])  # in steps


@dataclass(frozen=True)
class Kriging:
    precision: FloatArray  # at lags 0, 1, 2 and so on

    @classmethod
    def fit(cls, deviation: FloatArray, per_day: int) -> Self:
        """Match the deviation's variogram with a non-negative sum of covariances, which is itself a valid one."""
        lags = max(1, min(per_day + per_day // 8 + 2 if per_day > 1 else 22, MAX_LAG, len(deviation) // 3))
        deviation = deviation / (np.sqrt(np.nanmean(deviation**2)) or 1.0)
        variogram, pairs = _variogram(deviation, lags)
        shapes = _covariance_shapes(lags, per_day)
        # The first lags decide a short gap's fill, so their relative error counts most.
        weights = np.sqrt(pairs / max(pairs.max(), 1)) / (variogram + 1e-6) / np.arange(1, lags + 1) ** 0.75
        design = np.vstack([(1 - shapes[1:]) * weights[:, None], np.full(shapes.shape[1], 0.1)])
        covariance = shapes @ nnls(design, np.r_[variogram * weights, 0.1], maxiter=5000)[0]
        covariance[0] = covariance[0] * (1 + 1e-6) + 1e-12
        whitening = np.r_[1, -solve_toeplitz(covariance[:-1], covariance[1:])]
        precision = np.correlate(whitening, whitening, "full")[lags:]
        precision[0] *= 1 + 1e-12
        return cls(precision)

    def fill(self, deviation: FloatArray) -> FloatArray:
        filled = np.empty_like(deviation)
        for first in range(0, len(deviation), CHUNK_STEPS):
            margin = min(first, CHUNK_MARGIN)
            chunk = self._solve(deviation[first - margin : first + CHUNK_STEPS + CHUNK_MARGIN])
            filled[first : first + CHUNK_STEPS] = chunk[margin : margin + CHUNK_STEPS]
        return filled

    def _solve(self, deviation: FloatArray) -> FloatArray:
        lags = len(self.precision) - 1
        before, after = _beyond_end(deviation[::-1], lags)[::-1], _beyond_end(deviation, lags)
        series = np.concatenate([before, deviation, after])
        unknown = np.flatnonzero(np.isnan(series))
        if len(unknown) in (0, len(series)):
            return np.nan_to_num(deviation)
        series[unknown] = 0
        pull = np.convolve(series, np.concatenate([self.precision[:0:-1], self.precision]), "same")[unknown]
        width = (np.searchsorted(unknown, unknown + lags, "right") - np.arange(len(unknown))).max()
        later = sliding_window_view(np.concatenate([unknown, np.full(width - 1, len(series) + lags)]), width)
        band = np.append(self.precision, 0).take(later - unknown[:, None], mode="clip").T
        series[unknown] = solveh_banded(band, -pull, lower=True, overwrite_ab=True, check_finite=False)
        return series[lags:-lags]


def _beyond_end(deviation: FloatArray, lags: int) -> FloatArray:
    """Let the series go on as it ended, so that a gap there is open and not pulled back to zero.

    A short gap goes on only briefly, since the longest run of unknown steps sets the cost of the whole solve.
    """
    gap_steps = int(np.isnan(deviation[::-1]).argmin())
    beyond = np.full(lags, deviation[-1 - gap_steps])
    beyond[: OPEN_END_RATIO * gap_steps] = np.nan
    return beyond


def _variogram(deviation: FloatArray, lags: int) -> tuple[FloatArray, FloatArray]:
    """Return half the mean squared difference of known values at each lag from 1, and the number of such pairs."""
    known, zeroed = ~np.isnan(deviation), np.nan_to_num(deviation)
    size = fft.next_fast_len(len(deviation) + 2 * lags, real=True)
    values, mask, squares = fft.rfft(np.stack([zeroed, known, zeroed**2]), size)
    spectra = np.stack([(squares * mask.conj()).real - np.abs(values) ** 2, np.abs(mask) ** 2])
    differences, pairs = fft.irfft(spectra, size)[:, 1 : lags + 1]
    pairs = np.abs(pairs.round())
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
