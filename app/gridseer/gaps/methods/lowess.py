"""Self-tuning LOWESS (Chen Jun and others): for each missing point, search window, order and robustness.

Unlike the paper, a candidate is judged by how well it predicts measured neighbours that are left out, robustness is
one of the choices, windows go down to 4 points, and the stopping tolerance is relative.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.local_fits import bisquare, solve_fits, tricube, weighted_sums
from gridseer.gaps.result import PointSearch, SearchStep

WINDOWS = np.array([4, 6, 10, 20, 30])  # in measured points
ORDERS = 3
SHAPE = (len(WINDOWS), 2, ORDERS)  # a candidate is a window, plain or robust, and an order
START = (3, 0, 1)  # the paper's: 20 points, order 1
# A move is repeated while the error falls, and then gives way to the next.
MOVES = np.array([(-1, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (1, 0, 0)])
MAX_STEPS = 10
SETTLED = 0.01  # a move that lowers the error by less than this share is not repeated
JUDGES = 200  # measured neighbours that judge a candidate; with fewer, a noisy load's choice follows the noise
FEWEST_TO_JUDGE = 3
BIAS_PENALTY = 30  # misses on one side add up on a bill, and robust fits leave out a household's real peaks
LONGEST_CURVED_GAP = 8  # leaving single points out says nothing of how a parabola fares over a longer gap
LEAST_WEIGHT = 0.05  # of the best candidate's; lesser ones are dropped
CHUNK_CELLS = 8192  # small enough to stay in the processor's cache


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
        size, count = int(np.prod(SHAPE)), self.errors.shape[1]
        cells = self.candidates * count + np.arange(count)
        return np.bincount(cells.ravel(), self.weights.ravel(), size * count).reshape(size, count).astype(float)


class TunedLowess:
    def __init__(self, load: FloatArray) -> None:
        self.load = load
        self.known = np.flatnonzero(~np.isnan(load))
        self.trust = np.ones(len(load))
        self.trust[self.known] = bisquare(load[self.known] - median_filter(load[self.known], 7, mode="mirror"))
        # On a long series every few points judge. An odd stride doesn't fall in step with the hours.
        self.judges = np.arange(0, len(self.known), min(1 + 2 * (len(self.known) // (5 * JUDGES)), 5))
        self.errors = self._judge()

    def predict(self, load: FloatArray, at: IntArray) -> FloatArray:
        """Predict unknown points of this meter's load, which may have further readings hidden."""
        known, judges = np.flatnonzero(~np.isnan(load)), self._judges_of(at)
        is_long = _gap_lengths(known, at) > LONGEST_CURVED_GAP
        weights = np.empty((len(self.errors), len(at)))
        if not is_long.all():
            weights = self._weights.take(judges, axis=1)
        if is_long.any():
            weights[:, is_long] = self._long_gap_weights.take(judges[is_long], axis=1)
        mean: FloatArray = np.einsum("cp,cp->p", weights, self._fits(load, known, at, is_long, weights > 0))
        return mean

    def explain(self, at: IntArray, unit: float) -> list[PointSearch]:
        """Return the search for each of these missing points, with values multiplied by `unit`."""
        is_long = _gap_lengths(self.known, at) > LONGEST_CURVED_GAP
        search = _descend(self.errors.take(self._judges_of(at), axis=1), is_long)
        fits = self._fits(self.load, self.known, at, is_long, np.ones((len(self.errors), len(at)), bool))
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
        """Return each candidate's root mean squared error on the left-out points around each judge, plus bias."""
        if len(self.known) < FEWEST_TO_JUDGE:
            return np.ones((np.prod(SHAPE), len(self.judges)))
        at = self.known[self.judges]
        sums = [
            self._sums(self.load, self.known, self.judges, at, window, leave_out=True) for window in WINDOWS.tolist()
        ]
        fits = solve_fits(np.stack(sums, axis=1)).transpose(1, 2, 0, 3)
        for end in (0, -1):  # the first and last judge may have neighbours on one side only
            if self.judges[end] in (0, len(self.known) - 1):
                others = self.load[self.known[1:] if end == 0 else self.known[-2::-1]][: WINDOWS[-1]]
                last = np.minimum(WINDOWS, len(others))[:, None, None] - 1
                fits[..., end] = fits[..., end].clip(
                    np.minimum.accumulate(others)[last], np.maximum.accumulate(others)[last]
                )
        misses = fits.reshape(-1, len(at)) - self.load[at]
        squares = uniform_filter1d(misses**2, JUDGES) + BIAS_PENALTY * uniform_filter1d(misses, JUDGES) ** 2
        errors: FloatArray = np.sqrt(np.maximum(squares, 1e-20))
        return errors

    def _judges_of(self, at: IntArray) -> IntArray:
        return np.minimum(np.searchsorted(self.known[self.judges], at), len(self.judges) - 1)

    @cached_property
    def _weights(self) -> FloatArray:
        """Points near one judge search alike, so the real gaps and all trials share one search."""
        return _descend(self.errors, False).weights_by_candidate

    @cached_property
    def _long_gap_weights(self) -> FloatArray:
        return _descend(self.errors, True).weights_by_candidate

    def _fits(
        self, load: FloatArray, known: IntArray, at: IntArray, is_long: BoolArray, needed: BoolArray
    ) -> FloatArray:
        """Return each candidate's predictions, fitting each point only with the windows that it needs."""
        is_tried = np.logical_or.reduce(needed.reshape(len(WINDOWS), 2 * ORDERS, len(at)), axis=1)
        (widths, points), ranks = np.nonzero(is_tried), np.searchsorted(known, at)
        sums = [
            self._sums(load, known, ranks[tried], at[tried], window, leave_out=False)
            for window, tried in zip(WINDOWS.tolist(), is_tried, strict=True)
        ]
        fitted = solve_fits(np.concatenate(sums, axis=-1))
        # Far from the readings, or beyond them, a fit stays within what its window saw.
        is_far = (ranks == 0) | (ranks == len(known)) | is_long
        for width in set(widths[is_far[points]].tolist()):
            far, window = np.flatnonzero(is_far[points] & (widths == width)), min(int(WINDOWS[width]), len(known))
            seen = load[known[_first_ranks(ranks[points[far]], window, len(known)) + np.arange(window)[:, None]]]
            fitted[..., far] = fitted[..., far].clip(seen.min(axis=0), seen.max(axis=0))
        fits = np.zeros((*SHAPE, len(at)))
        fits[widths, :, :, points] = fitted.T
        return fits.reshape(len(self.errors), len(at))

    def _sums(
        self, load: FloatArray, known: IntArray, ranks: IntArray, at: IntArray, window: int, leave_out: bool
    ) -> FloatArray:
        """Return the plain and robust sums of windows with half their points on each side. `ranks` index `known`."""
        window, sums = min(window, len(known) - leave_out), np.empty((8, 2, len(at)))
        places, weights = _window_tables(window, leave_out)
        for first in range(0, len(at), CHUNK_CELLS // window):
            chunk = slice(first, first + CHUNK_CELLS // window)
            firsts = _first_ranks(ranks[chunk], window, len(known) - leave_out)
            before = ranks[chunk] - firsts
            near = known.take(places.take(before, axis=1) + firsts)
            offsets = np.subtract(near, at[chunk], dtype=float)
            offsets *= 1 / np.maximum(-offsets[0], offsets[-1])
            both = np.empty((2, *near.shape))
            both[0] = weights.take(before, axis=1)
            np.multiply(both[0], self.trust.take(near), out=both[1])
            sums[..., chunk] = weighted_sums(offsets, load.take(near), both)
        return sums


def _first_ranks(ranks: IntArray, window: int, count: int) -> IntArray:
    return np.minimum(np.maximum(ranks - window // 2, 0), count - window)


@cache
def _window_tables(window: int, leave_out: bool) -> tuple[IntArray, FloatArray]:
    """Return a window's places among the known points and their weights, by how many of them lie before the target."""
    place, before = np.indices((window, window + 1))
    # Counting distance in measured points keeps both sides of a long gap in view.
    points_away = place - (before - 0.5)
    weights = tricube(points_away / (np.maximum(-points_away[0], points_away[-1]) + 0.01))
    return place + (leave_out & (place >= before)), weights


def _descend(errors: FloatArray, is_long: BoolArray | bool) -> WindowSearch:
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
