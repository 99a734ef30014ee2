"""A Gaussian SVR that tunes itself, as a scikit-learn estimator."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold, check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from gridseer.arrays import FloatArray
from gridseer.svr.fit import fit_svr
from gridseer.training import Tuner
from gridseer.tuning.bayes import optimise
from gridseer.tuning.evolution import evolve
from gridseer.tuning.objective import CrossValidatedError, Loss
from gridseer.tuning.search import from_prior

TUNERS = {"de": evolve, "bayes": optimise}
EVALUATIONS = {"de": 36, "bayes": 20}


class TunedSVR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Search C and gamma on a log scale by cross-validation, then fit on all rows.

    Like `SVR`, it takes the inputs as they come, so scale them first. It standardises the target itself: `epsilon`
    and the search's errors are in the target's standard deviations. `cv` is a number of shuffled folds, a splitter,
    or a list of (training rows, test rows). `linear` adds a linear kernel with that weight, or one for each input.
    `narrow_share` of the Gaussian kernel is given 8 times its gamma, and `rounding` makes the loss Huber's.
    With `pull`, the middle of the ranges is a prior: each power of ten from it adds `pull` ÷ √rows to the error's log.

    After `fit`: `kernel_sum_`, `support_` (the rows that are its vectors), `setting_` and `search_`.
    """

    def __init__(
        self,
        tuner: Tuner = "de",
        *,
        c_range: tuple[float, float] = (0.3, 30.0),
        gamma_range: tuple[float, float] = (0.02, 3.0),
        epsilon: float = 0.03,
        linear: FloatArray | float = 0.0,
        narrow_share: float = 0.0,
        rounding: float = 0.0,
        pull: float = 0.0,
        loss: Loss = "absolute",
        cv: Any = 5,
        evaluations: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.tuner = tuner
        self.c_range = c_range
        self.gamma_range = gamma_range
        self.epsilon = epsilon
        self.linear = linear
        self.narrow_share = narrow_share
        self.rounding = rounding
        self.pull = pull
        self.loss = loss
        self.cv = cv
        self.evaluations = evaluations
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        points, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        mean, deviation = float(target.mean()), float(target.std()) or 1.0
        standard = (target.astype(np.float64) - mean) / deviation
        seed = self.random_state
        splitter = self.cv
        if isinstance(splitter, int):
            splitter = KFold(min(splitter, len(points)), shuffle=True, random_state=seed)
        folds = list(check_cv(splitter).split(points, standard, groups))
        error = CrossValidatedError(
            points, standard, folds, self.loss, self.epsilon, self.linear, seed, self.narrow_share, self.rounding
        )
        bounds = np.log10([self.c_range, self.gamma_range])
        tune = partial(
            TUNERS[self.tuner], bounds=bounds, evaluations=self.evaluations or EVALUATIONS[self.tuner], seed=seed
        )
        self.search_ = from_prior(tune, error, bounds, self.pull / len(points) ** 0.5) if self.pull else tune(error)
        self.setting_ = error.setting(self.search_.best)
        kernel_sum, self.support_ = fit_svr(points, standard, self.setting_, seed)
        self.kernel_sum_ = kernel_sum.rescaled(deviation, mean)
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return self.kernel_sum_.predict(validate_data(self, X, dtype=np.float64, reset=False))
