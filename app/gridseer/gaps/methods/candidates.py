"""Fit every candidate of the LOWESS search at once.

A point's windows lie within one another, so the widest one's terms serve them all, and only the weights differ.
"""

from functools import cache

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.local_fits import moment_terms, solve_fits, tricube
from gridseer.timeline.runs import Runs

WINDOWS = np.array([4, 6, 10, 20, 30])  # in measured points, half of them on each side where there are enough
ORDERS = 3
SHAPE = (len(WINDOWS), 2, ORDERS)  # a candidate is a window, plain or robust, and an order
CHUNK_POINTS = 192  # their terms stay in the processor's cache


class Points:
    """A load's known points. A robust fit weighs each by its `trust` too."""

    def __init__(self, load: FloatArray, trust: FloatArray) -> None:
        [self.known] = (~np.isnan(load)).nonzero()
        self._rows = np.array([self.known, load[self.known], np.ones(len(self.known)), trust[self.known]])

    def fits(
        self, at: IntArray, is_long: BoolArray | bool = False, widths: int = len(WINDOWS), leave_out: bool = False
    ) -> FloatArray:
        """Return a row for each candidate of the first `widths` windows.

        With `leave_out`, `at` are known points, and each is fitted from the others.
        """
        count, ranks = len(self.known) - leave_out, self.known.searchsorted(at)
        widest = min(int(WINDOWS[widths - 1]), count)
        firsts = np.minimum(np.maximum(ranks - widest // 2, 0), count - widest)
        places = firsts[:, None] + np.arange(widest + leave_out)
        before, weights = ranks - firsts, _weights(widest, widths, leave_out)
        sums = np.empty((8, 2, len(at), widths))
        for first in range(0, len(at), CHUNK_POINTS):
            chunk = slice(first, first + CHUNK_POINTS)
            near = self._rows.take(places[chunk], axis=1)
            terms = moment_terms(near[0] - at[chunk, None], near[1], near[2:])
            # All but the points near the series' ends lie in mid-window, and so share their weights.
            np.matmul(terms, weights[widest // 2], out=sums[:, :, chunk])
            [off] = (before[chunk] != widest // 2).nonzero()
            if off.size:
                sums[:, :, first + off] = np.vecmat(terms[:, :, off], weights[before[first + off]])
        fits = solve_fits(sums)
        # Far from the readings, or beyond them, a fit stays within what its window saw.
        [far] = ((ranks == 0) | (ranks == count) | is_long).nonzero()
        if far.size:
            gaps = Runs.of_equal(ranks[far])
            one_of_each = far[gaps.starts]
            seen = np.where(weights[before[one_of_each]] > 0, self._rows[1, places[one_of_each], None], np.nan)
            lowest, highest = (end.reduce(seen, axis=1).repeat(gaps.lengths, axis=0) for end in (np.fmin, np.fmax))
            fits[:, :, far] = np.minimum(np.maximum(fits[:, :, far], lowest), highest)
        return fits.transpose(3, 1, 0, 2).reshape(widths * 2 * ORDERS, len(at))


@cache
def _weights(widest: int, widths: int, leave_out: bool) -> FloatArray:
    """Return the weights of the widest window's points in each window, by how many of them lie before the target."""
    before, place, window = np.ix_(np.arange(widest + 1), np.arange(widest), np.minimum(WINDOWS[:widths], widest))
    first = np.clip(before - window // 2, 0, widest - window)
    # Counting distance in measured points keeps both sides of a long gap in view.
    target = before - 0.5
    reach = np.maximum(target - first, first + window - 1 - target) + 0.01
    weights = np.where((first <= place) & (place < first + window), tricube((place - target) / reach), 0)
    return np.array([np.insert(row, at, 0, axis=0) for at, row in enumerate(weights)]) if leave_out else weights
