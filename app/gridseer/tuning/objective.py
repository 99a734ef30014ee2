"""The cross-validated error of an SVR, made cheap enough to call hundreds of times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.svr.fit import Setting, solve_dual
from gridseer.svr.kernel import squared_distances, with_narrow_part

Loss = Literal["absolute", "squared"]
Folds = Sequence[tuple[IntArray, IntArray]]  # the training rows and the test rows of each

MOST_FOLD_ROWS = 400
# A candidate this much worse than the best on the folds so far is not worth its remaining folds.
HOPELESS = 1.1


@dataclass(frozen=True)
class _Fold:
    """Distances and products run from the training rows, then the test rows, to the training rows."""

    distances: FloatArray
    products: FloatArray
    known: FloatArray
    hidden: FloatArray


class CrossValidatedError:
    """An objective over (log10 C, log10 gamma). Large folds are sampled, so one call's work is bounded."""

    def __init__(
        self,
        points: FloatArray,
        target: FloatArray,
        folds: Folds,
        loss: Loss,
        epsilon: float,
        linear: FloatArray | float,
        seed: int,
        narrow_share: float = 0.0,
        rounding: float = 0.0,
    ) -> None:
        self._power = 1 if loss == "absolute" else 2
        self._fixed = Setting(np.nan, np.nan, epsilon, linear, narrow_share, rounding)
        self._best_sums: FloatArray | None = None
        self._folds = []
        rng = np.random.default_rng(seed)
        for fold in folds:
            train, test = (rng.permutation(rows)[:MOST_FOLD_ROWS] for rows in fold)
            both, known = points[np.concatenate([train, test])], points[train]
            self._folds.append(
                _Fold(squared_distances(both, known), (linear * both) @ known.T, target[train], target[test])
            )
        self._test_rows = sum(len(fold.hidden) for fold in self._folds)

    def setting(self, logs: FloatArray) -> Setting:
        return replace(self._fixed, c=float(10 ** logs[0]), gamma=float(10 ** logs[1]))

    def __call__(self, logs: FloatArray) -> float:
        setting, best = self.setting(logs), self._best_sums
        sums = np.zeros(len(self._folds))
        for place, fold in enumerate(self._folds):
            sums[place:] += self._summed_loss(fold, setting)
            if np.isinf(sums[place]):
                return np.inf
            if best is not None and sums[place] > HOPELESS * best[place] > 0:
                return float(best[-1] * sums[place] / best[place] / self._test_rows)
        if best is None or sums[-1] < best[-1]:
            self._best_sums = sums
        return float(sums[-1] / self._test_rows)

    def _summed_loss(self, fold: _Fold, setting: Setting) -> float:
        kernel = with_narrow_part(np.exp(-setting.gamma * fold.distances), setting.narrow_share) + fold.products
        dual = solve_dual(kernel[: len(fold.known)], fold.known, setting)
        if not dual.converged:
            return np.inf  # the error of an unfinished fit would mislead the search
        predicted = kernel[len(fold.known) :, dual.rows] @ dual.coefficients + dual.intercept
        return float((np.abs(predicted - fold.hidden) ** self._power).sum())
