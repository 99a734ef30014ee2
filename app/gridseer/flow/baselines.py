"""The standard learners that a tuned SVR is compared with on held-out rows."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from gridseer.arrays import FloatArray

Baseline = Literal["median", "ridge", "random_forest", "gradient_boosting", "untuned_svr", "knn", "neural_network"]

MOST_ROWS = 2_000

# Each takes a seed and the number of training rows.
_LEARNERS: dict[Baseline, Callable[[int, int], Any]] = {
    "median": lambda seed, rows: DummyRegressor(strategy="median"),
    "ridge": lambda seed, rows: RidgeCV(np.logspace(-3, 3, 13)),
    "random_forest": lambda seed, rows: RandomForestRegressor(40, max_features=0.33, random_state=seed),
    "gradient_boosting": lambda seed, rows: GradientBoostingRegressor(random_state=seed),
    "untuned_svr": lambda seed, rows: SVR(),
    "knn": lambda seed, rows: KNeighborsRegressor(min(5, rows)),
    "neural_network": lambda seed, rows: MLPRegressor(
        hidden_layer_sizes=(16,), activation="tanh", solver="lbfgs", alpha=1.0, max_iter=50, random_state=seed
    ),
}


def baseline_predictions(
    names: Sequence[Baseline], inputs: FloatArray, target: FloatArray, unseen: FloatArray, seed: int = 0
) -> dict[Baseline, FloatArray]:
    """Fit each baseline on at most 2,000 standardised rows, and return what it predicts for the `unseen` ones."""
    rows = np.sort(np.random.default_rng(seed).permutation(len(target))[:MOST_ROWS])
    scaler = StandardScaler().fit(inputs)
    known, unseen = scaler.transform(inputs[rows]), scaler.transform(unseen).clip(-1e6, 1e6)
    mean, deviation = target.mean(), target.std() or 1.0
    standard = (target[rows] - mean) / deviation
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the network's training is cut short on purpose
        return {
            name: _LEARNERS[name](seed, len(rows)).fit(known, standard).predict(unseen) * deviation + mean
            for name in names
        }
