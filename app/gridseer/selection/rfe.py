"""Recursive feature elimination by the size of linear coefficients, repeated on resampled rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from sklearn.preprocessing import scale
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.selection.base import SupervisedSelector

# Wider tables lose a third of their columns a step until this many are left.
ONE_BY_ONE_COLUMNS = 64
ROWS_PER_COLUMN_FOR_LEAST_SQUARES = 3


class StableRFE(SupervisedSelector):
    """Keep the columns that survive elimination most often over bootstrap samples of the rows.

    Columns are standardised first, so that a coefficient's size doesn't depend on its unit. With `n_repeats=1`
    the rows are used as they are, which is plain RFE.

    After `fit`, `support_` marks the kept columns, `counts_` says in how many repeats each survived, and
    `ranking_` orders all columns from 1, the best.
    """

    def __init__(self, n_features_to_select: int = 5, n_repeats: int = 100, random_state: int | None = 0) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_repeats = n_repeats
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.n_features_to_select < 1 or self.n_repeats < 1:
            raise ValueError("n_features_to_select and n_repeats must be at least 1.")
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        inputs, target = scale(inputs), scale(target.astype(float))
        rows, columns = inputs.shape
        random = check_random_state(self.random_state)
        samples = (random.randint(rows, size=rows) for _ in range(self.n_repeats))
        orders = [
            _elimination_order(inputs[sample], target[sample], self.n_features_to_select)
            for sample in (samples if self.n_repeats > 1 else [np.arange(rows)])
        ]
        places = np.argsort(orders, axis=1)
        self.counts_: IntArray = (places < self.n_features_to_select).sum(axis=0)
        self.ranking_: IntArray = np.argsort(np.lexsort((places.mean(axis=0), -self.counts_))) + 1
        self.support_: BoolArray = self.ranking_ <= min(self.n_features_to_select, columns)
        return self


def _elimination_order(inputs: FloatArray, target: FloatArray, keep: int) -> IntArray:
    """Return the columns from the last one standing to the first one dropped."""
    inputs, target = inputs - inputs.mean(axis=0), target - target.mean()
    rows, columns = inputs.shape
    # Least squares fits noise exactly when rows are scarce, so those tables get a real ridge penalty.
    # The others get just enough to make copies of a column share its coefficient.
    penalty = 1e-8 * rows if rows >= ROWS_PER_COLUMN_FOR_LEAST_SQUARES * columns else 0.1 * min(rows, columns)
    left = np.arange(columns)
    dropped: list[int] = []
    while len(left) > (floor := max(ONE_BY_ONE_COLUMNS, keep)):
        weakest_first = left[np.argsort(np.abs(_ridge(inputs[:, left], target, penalty)))]
        cut = min(len(left) // 3, len(left) - floor)
        dropped += weakest_first[:cut].tolist()
        left = np.sort(weakest_first[cut:])
    order = _drop_one_by_one(inputs[:, left], target, penalty, keep)
    return np.concatenate([left[order], np.array(dropped[::-1], dtype=np.int64)])


def _ridge(inputs: FloatArray, target: FloatArray, penalty: float) -> FloatArray:
    rows, columns = inputs.shape
    if rows < columns:
        return np.asarray(inputs.T @ solve(inputs @ inputs.T + penalty * np.eye(rows), target, assume_a="pos"))
    return np.asarray(solve(inputs.T @ inputs + penalty * np.eye(columns), inputs.T @ target, assume_a="pos"))


def _drop_one_by_one(inputs: FloatArray, target: FloatArray, penalty: float, keep: int) -> IntArray:
    """Dropping a column is a rank-one change to the inverse Gram matrix, so no step refits."""
    columns = inputs.shape[1]
    inverse = np.linalg.inv(inputs.T @ inputs + penalty * np.eye(columns))
    coefficients = inverse @ (inputs.T @ target)
    gone = np.zeros(columns)
    dropped = []
    for _ in range(columns - keep):
        weakest = int((np.abs(coefficients) + gone).argmin())
        pivot = inverse[weakest] / inverse[weakest, weakest]
        coefficients -= coefficients[weakest] * pivot
        inverse -= inverse[:, weakest, None] * pivot
        gone[weakest] = np.inf
        dropped.append(weakest)
    kept = np.flatnonzero(gone == 0)
    strongest_first = kept[np.argsort(-np.abs(coefficients[kept]), kind="stable")]
    return np.concatenate([strongest_first, np.array(dropped[::-1], dtype=np.int64)])
