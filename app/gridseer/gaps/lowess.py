"""Self-tuning LOWESS (Chen Jun and others): for each missing point, search window, order and robustness.

Unlike the paper, a candidate is judged by how well it predicts measured neighbours that are left out, robustness is
one of the choices, windows go down to 4 points, and the stopping tolerance is relative.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.filled import PointSearch, SearchStep

WINDOWS = np.array([4, 6, 10, 20, 30])  # in measured points
ORDERS = 3
SHAPE = (len(WINDOWS), 2, ORDERS)  # a candidate is a window, plain or robust, and an order
START = (3, 0, 1)  # the paper's: 20 points, order 1
# A move is repeated while the error falls, and then gives way to the next.
MOVES = np.array([(-1, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (1, 0, 0)])
MAX_STEPS = 10
SETTLED = 0.01  # a move that lowers the error by less than this share is not repeated
JUDGES = 300  # measured neighbours that judge a candidate; with fewer, a noisy load's choice follows the noise
BIAS_PENALTY = 30  # misses on one side add up on a bill, and robust fits leave out a household's real peaks
LONGEST_CURVED_GAP = 3  # leaving single points out says nothing of how a parabola fares over a longer gap
CHUNK_POINTS = 1024


def local_fits(offsets: FloatArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Fit weighted polynomials of order 0, 1 and 2 to each column, and return their values at offset 0."""
    w0, w1 = weights, weights * offsets
    w2 = w1 * offsets
    s0, s1, s2 = w0.sum(axis=0), w1.sum(axis=0), w2.sum(axis=0)
    s3, s4, t0, t1, t2 = (
        np.einsum("ij,ij->j", a, b)
        for a, b in ((w2, offsets), (w2, offsets**2), (w0, values), (w1, values), (w2, values))
    )
    mean = t0 / s0
    line = _ratio(s2 * t0 - s1 * t1, s0 * s2 - s1**2, s0 * s2, mean)
    c0, c1, c2 = s2 * s4 - s3**2, s2 * s3 - s1 * s4, s1 * s3 - s2**2
    return np.stack([mean, line, _ratio(c0 * t0 + c1 * t1 + c2 * t2, c0 * s0 + c1 * s1 + c2 * s2, s0 * s2 * s4, line)])


def tricube(offsets: FloatArray) -> FloatArray:
    inside = 1 - np.abs(offsets * offsets * offsets)
    return inside * inside * inside + 1e-12


def bisquare(residuals: FloatArray) -> FloatArray:
    """Cleveland's robustness weights, kept above zero so that no window is ever empty."""
    scaled = residuals / (6 * np.median(np.abs(residuals)) + 1e-12)
    return np.maximum(1 - scaled**2, 1e-3) ** 2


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


@dataclass(frozen=True)
class Search:
    """One row for each step and one column for each point. Steps not taken have an infinite error."""

    candidates: IntArray
    errors: FloatArray
    kept: BoolArray

    @property
    def weights(self) -> FloatArray:
        weights = np.where(self.kept, (self.errors.min(axis=0) / self.errors) ** 8, 0)
        shares: FloatArray = weights / weights.sum(axis=0)
        return shares


class TunedLowess:
    def __init__(self, load: FloatArray) -> None:
        self.load = load
        self.known = np.flatnonzero(~np.isnan(load))
        self.trust = np.ones(len(load))
        if len(self.known) > 2:
            self.trust[self.known] = bisquare(self._left_out(2)[0, 1] - load[self.known])

    def fill(self, load: FloatArray) -> FloatArray:
        """Fill this meter's load, which may have further readings hidden."""
        filled, at = load.copy(), np.flatnonzero(np.isnan(load))
        search, predictions = self._search(load, at)
        filled[at] = (search.weights * predictions).sum(axis=0)
        return filled

    def explain(self, at: IntArray, unit: float) -> list[PointSearch]:
        """Return the search for each of these missing points, with values multiplied by `unit`."""
        search, predictions = self._search(self.load, at)
        rung, robust, order = np.unravel_index(search.candidates, SHAPE)
        weights = search.weights
        return [
            PointSearch(
                index=int(index),
                steps=[
                    SearchStep(
                        window=min(int(WINDOWS[rung[step, point]]), len(self.known)),
                        order=int(order[step, point]),
                        robust=bool(robust[step, point]),
                        error=float(search.errors[step, point] * unit),
                        prediction=float(predictions[step, point] * unit),
                        weight=float(weights[step, point]),
                    )
                    for step in np.flatnonzero(np.isfinite(search.errors[:, point]))
                ],
            )
            for point, index in enumerate(at)
        ]

    @cached_property
    def _errors(self) -> FloatArray:
        """Each candidate's root mean squared error on the left-out points around each known point, plus bias."""
        if len(self.known) < 3:
            return np.ones((np.prod(SHAPE), len(self.known)))
        misses = np.vstack([self._left_out(rung).reshape(-1, len(self.known)) for rung in range(len(WINDOWS))])
        misses -= self.load[self.known]
        squares = uniform_filter1d(misses**2, JUDGES) + BIAS_PENALTY * uniform_filter1d(misses, JUDGES) ** 2
        errors: FloatArray = np.sqrt(np.maximum(squares, 1e-20))
        return errors

    def _left_out(self, rung: int) -> FloatArray:
        rank = np.arange(len(self.known))
        return self._fits(self.load, self.known, self.known, rank, rung, skip=1)

    def _fits(
        self, load: FloatArray, known: IntArray, at: IntArray, rank: IntArray, rung: int, skip: int
    ) -> FloatArray:
        """Predict from a window with half its points on each side, plain and robust, at every order."""
        window, fits = min(WINDOWS[rung], len(known) - skip), np.empty((2, ORDERS, len(at)))
        for first in range(0, len(at), CHUNK_POINTS):
            chunk = slice(first, first + CHUNK_POINTS)
            ranks = np.clip(rank[chunk] - window // 2, 0, len(known) - skip - window) + np.arange(window)[:, None]
            near = known[ranks + (ranks >= rank[chunk]) if skip else ranks]
            distance, values = near - at[chunk], load[near]
            # Widening the kernel by the gap's length keeps both of its sides in view.
            slack = 0 if skip else _gap_lengths(known, at[chunk], rank[chunk]) - 1
            offsets = distance / (np.maximum(-distance[0], distance[-1]) + slack + 0.01)
            weights = tricube(offsets)
            fits[0, :, chunk] = local_fits(offsets, values, weights)
            fits[1, :, chunk] = local_fits(offsets, values, weights * self.trust[near])
            if not skip:
                far = (slack >= LONGEST_CURVED_GAP) | (distance[0] > 0) | (distance[-1] < 0)
                fits[..., chunk] = np.where(
                    far, fits[..., chunk].clip(values.min(axis=0), values.max(axis=0)), fits[..., chunk]
                )
        return fits

    def _search(self, load: FloatArray, at: IntArray) -> tuple[Search, FloatArray]:
        known = np.flatnonzero(~np.isnan(load))
        rank = np.searchsorted(known, at)
        errors = self._errors.take(np.searchsorted(self.known, at), axis=1, mode="clip")
        errors[ORDERS - 1 :: ORDERS, _gap_lengths(known, at, rank) > LONGEST_CURVED_GAP] = np.inf
        search = _descend(errors)
        fits = np.stack([self._fits(load, known, at, rank, rung, skip=0) for rung in range(len(WINDOWS))])
        return search, np.take_along_axis(fits.reshape(len(errors), -1), search.candidates, axis=0)


def _descend(errors: FloatArray) -> Search:
    """Walk from the paper's start towards lower errors, for every point (column) at once."""
    points = np.arange(errors.shape[1])
    best, move = np.full(len(points), np.ravel_multi_index(START, SHAPE)), np.zeros(len(points), np.int64)
    candidates, found, kept = [best], [errors[best, points]], [np.ones(len(points), bool)]
    lowest = found[0]
    for _ in range(MAX_STEPS - 1):
        move = _NEXT_MOVE[best, move]
        candidate = _MOVED[best, move]
        error = np.where(move < len(MOVES), errors[candidate, points], np.inf)
        candidates.append(candidate)
        found.append(error)
        kept.append(error < lowest)
        move = np.minimum(move + (error >= lowest * (1 - SETTLED)), len(MOVES))
        best, lowest = np.where(error < lowest, candidate, best), np.minimum(error, lowest)
    return Search(np.stack(candidates), np.stack(found), np.stack(kept))


def _move_tables() -> tuple[IntArray, IntArray]:
    """For each candidate and move: where the move leads, and the first move from it on that stays in range."""
    targets = np.indices(SHAPE).reshape(3, -1).T[:, None] + np.vstack([MOVES, np.zeros(3, np.int64)])
    possible = ((targets >= 0) & (targets < SHAPE)).all(axis=2)
    numbers = np.where(possible, np.arange(len(MOVES) + 1), len(MOVES))
    moved = np.ravel_multi_index(tuple(targets.transpose(2, 0, 1)), SHAPE, mode="clip")
    return np.asarray(moved), np.minimum.accumulate(numbers[:, ::-1], axis=1)[:, ::-1]


_MOVED, _NEXT_MOVE = _move_tables()


def _gap_lengths(known: IntArray, at: IntArray, rank: IntArray) -> IntArray:
    """Beyond the first or last known point, the distance from it stands in."""
    before, after = known.take(rank - 1, mode="clip"), known.take(rank, mode="clip")
    return np.where(before == after, np.abs(at - after), after - before - 1)


def _ratio(numerator: FloatArray, determinant: FloatArray, size: FloatArray, fallback: FloatArray) -> FloatArray:
    """Divide, or fall back on the next lower order where too few points carry weight."""
    ratio: FloatArray = np.divide(numerator, determinant, out=fallback.copy(), where=determinant > 1e-7 * size)
    return ratio
