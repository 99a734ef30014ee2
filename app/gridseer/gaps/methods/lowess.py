"""Self-tuning LOWESS (Chen Jun and others): for each missing point, search window, order and robustness.

Unlike the paper, a candidate is judged by how well it predicts measured neighbours that are left out, robustness is
one of the choices, windows go down to 4 points, and the stopping tolerance is relative.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.candidates import ORDERS, SHAPE, WINDOWS, Points
from gridseer.gaps.methods.local_fits import bisquare
from gridseer.gaps.result import PointSearch, SearchStep

START = (3, 0, 1)  # the paper's: 20 points, order 1
# A move is repeated while the error falls, and then gives way to the next.
MOVES = np.array([(-1, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (1, 0, 0)])
MAX_STEPS = 10
SETTLED = 0.01  # a move that lowers the error by less than this share is not repeated
JUDGES = 200  # measured neighbours that judge a candidate; with fewer, a noisy load's choice follows the noise
PANEL = 10  # neighbouring judges that share one search, since they would hear nearly the same evidence
FEWEST_TO_JUDGE = 3
BIAS_PENALTY = 30  # misses on one side add up on a bill, and robust fits leave out a household's real peaks
LONGEST_CURVED_GAP = 8  # leaving single points out says nothing of how a parabola fares over a longer gap
LEAST_WEIGHT = 0.05  # of the best candidate's; lesser ones are dropped
POINTS_AT_ONCE = 8192


@dataclass(frozen=True)
class WindowSearch:
    """One row for each step and one column for each point. Steps not taken have an infinite error."""

    candidates: IntArray
    errors: FloatArray
    kept: BoolArray

    @property
    def weights(self) -> FloatArray:
        weights = np.square(np.square(np.square(self.errors.min(axis=0) / self.errors)))
        weights *= self.kept & (weights >= LEAST_WEIGHT)
        shares: FloatArray = weights / weights.sum(axis=0)
        return shares

    @property
    def weights_by_candidate(self) -> FloatArray:
        size, count = math.prod(SHAPE), self.errors.shape[1]
        cells = self.candidates * count + np.arange(count)
        return np.bincount(cells.ravel(), self.weights.ravel(), size * count).reshape(size, count).astype(float)


class TunedLowess:
    def __init__(self, load: FloatArray) -> None:
        self.load = load
        self.known = np.flatnonzero(~np.isnan(load))
        self.trust = np.ones(len(load))
        self.trust[self.known] = bisquare(load[self.known] - median_filter(load[self.known], 7, mode="mirror"))
        self.points = Points(load, self.trust)
        # On a long series every few points judge. An odd stride doesn't fall in step with the hours.
        self.judges = np.arange(0, len(self.known), min(1 + 2 * (len(self.known) // (5 * JUDGES)), 5))
        self.panel_starts = self.known[self.judges[::PANEL]]
        self.errors = self._judge()

    def predict(self, load: FloatArray, at: IntArray) -> FloatArray:
        """Predict unknown points of this meter's load, which may have further readings hidden."""
        points, panels = self.points if load is self.load else Points(load, self.trust), self._panels_of(at)
        is_long, means = _gap_lengths(points.known, at) > LONGEST_CURVED_GAP, np.empty(len(at))
        for first in range(0, len(at), POINTS_AT_ONCE):
            some = slice(first, first + POINTS_AT_ONCE)
            weights = self._weights.take(2 * panels[some] + is_long[some], axis=1)
            widest_used = weights.reshape(len(WINDOWS), -1).max(axis=1).nonzero()[0][-1]
            fits = points.fits(at[some], is_long[some], widths=int(widest_used) + 1)
            means[some] = np.einsum("cp,cp->p", weights[: len(fits)], fits)
        return means

    def explain(self, at: IntArray, unit: float) -> list[PointSearch]:
        """Return the search for each of these missing points, with values multiplied by `unit`."""
        is_long = _gap_lengths(self.known, at) > LONGEST_CURVED_GAP
        search = _descend(self.errors.take(self._panels_of(at), axis=1), is_long)
        fits = self.points.fits(at, is_long)
        predictions = np.take_along_axis(fits, search.candidates, axis=0)
        width, robust, order = np.unravel_index(search.candidates, SHAPE)
        weights = search.weights
        return [
            PointSearch(
                index=int(index),
                steps=[
                    SearchStep(
                        window=min(int(WINDOWS[width[step, point]]), len(self.known)),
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

    def _judge(self) -> FloatArray:
        """Return each candidate's root mean squared error on the left-out points around each panel, plus bias."""
        if len(self.known) < FEWEST_TO_JUDGE:
            return np.ones((math.prod(SHAPE), len(self.panel_starts)))
        at = self.known[self.judges]
        misses = self.points.fits(at, leave_out=True) - self.load[at]
        sums = np.add.reduceat(np.vstack([misses**2, misses, np.ones(len(at))]), np.arange(0, len(at), PANEL), axis=1)
        nearby = uniform_filter1d(sums, JUDGES // PANEL)
        squares, biases = (nearby[:-1] / nearby[-1]).reshape(2, len(misses), -1)
        errors: FloatArray = np.sqrt(np.maximum(squares + BIAS_PENALTY * biases**2, 1e-20))
        return errors

    def _panels_of(self, at: IntArray) -> IntArray:
        return self.panel_starts[1:].searchsorted(at)

    @cached_property
    def _weights(self) -> FloatArray:
        """Two columns for each panel: for short gaps, and for long ones. The real gaps and all trials share them."""
        is_long = np.tile([False, True], len(self.panel_starts))
        return _descend(self.errors.repeat(2, axis=1), is_long).weights_by_candidate


def _descend(errors: FloatArray, is_long: BoolArray) -> WindowSearch:
    """Walk from the paper's start towards lower errors, for every point (column) at once."""
    points, errors = np.arange(errors.shape[1]), errors.copy()
    np.copyto(errors[ORDERS - 1 :: ORDERS], np.inf, where=is_long)
    best, move = np.full(len(points), np.ravel_multi_index(START, SHAPE)), np.zeros(len(points), np.int64)
    candidates, found, kept = [best], [errors[best, points]], [np.ones(len(points), bool)]
    lowest = found[0]
    for _ in range(MAX_STEPS - 1):
        move = _NEXT_MOVE[best, move]
        if move.min(initial=len(MOVES)) == len(MOVES):
            break
        candidate = _MOVED[best, move]
        error = np.where(move < len(MOVES), errors[candidate, points], np.inf)
        candidates.append(candidate)
        found.append(error)
        kept.append(error < lowest)
        move = np.minimum(move + (error >= lowest * (1 - SETTLED)), len(MOVES))
        best, lowest = np.where(error < lowest, candidate, best), np.minimum(error, lowest)
    return WindowSearch(np.array(candidates), np.array(found), np.array(kept))


def _move_tables() -> tuple[IntArray, IntArray]:
    """For each candidate and move: where the move leads, and the first move from it on that stays in range."""
    targets = np.indices(SHAPE).reshape(3, -1).T[:, None] + np.vstack([MOVES, np.zeros(3, np.int64)])
    possible = ((targets >= 0) & (targets < SHAPE)).all(axis=2)
    numbers = np.where(possible, np.arange(len(MOVES) + 1), len(MOVES))
    moved = np.ravel_multi_index(tuple(targets.transpose(2, 0, 1)), SHAPE, mode="clip")
    return np.asarray(moved), np.minimum.accumulate(numbers[:, ::-1], axis=1)[:, ::-1]


_MOVED, _NEXT_MOVE = _move_tables()


def _gap_lengths(known: IntArray, at: IntArray) -> IntArray:
    """Beyond the first or last known point, the distance from it stands in."""
    rank = np.searchsorted(known, at)
    before, after = known.take(rank - 1, mode="clip"), known.take(rank, mode="clip")
    return np.where(before == after, np.abs(at - after), after - before - 1)
