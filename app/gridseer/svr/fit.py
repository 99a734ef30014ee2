"""Fit one SVR with bounded work: exactly through libsvm, or on Nyström landmarks when the table is large."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, solve
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVR

from gridseer.arrays import FloatArray, IntArray
from gridseer.svr.kernel import KernelSum, gaussian_kernel

MOST_EXACT_ROWS = 2_000
LANDMARKS = 600
REWEIGHTINGS = 12
# libsvm barely converges at a very large C. A search gives up on such a fit; the final one gets far more room.
SEARCH_ITERATIONS_PER_ROW = 60
FINAL_ITERATIONS_PER_ROW = 2_000


@dataclass(frozen=True)
class Setting:
    """The kernel is exp(−gamma |a − b|²) + linear a·b. A linear part lets a trend continue past the training rows."""

    c: float
    gamma: float
    epsilon: float
    linear: FloatArray | float = 0.0  # one weight, or one for each input
    narrow_share: float = 0.0
    rounding: float = 0.0  # the loss is quadratic for `rounding` × C past epsilon, which steadies the fit


@dataclass(frozen=True)
class Dual:
    rows: IntArray
    coefficients: FloatArray
    intercept: float
    converged: bool


def solve_dual(kernel: FloatArray, target: FloatArray, setting: Setting, *, final: bool = False) -> Dual:
    """Run libsvm on a precomputed kernel. A fit that only ranks candidates may be rougher than the `final` one."""
    iterations = len(target) * (FINAL_ITERATIONS_PER_ROW if final else SEARCH_ITERATIONS_PER_ROW)
    tolerance = 1e-3 if final else 2e-2
    svr = SVR(kernel="precomputed", C=setting.c, epsilon=setting.epsilon, tol=tolerance, max_iter=iterations)
    if setting.rounding:
        kernel = kernel + setting.rounding * np.eye(len(target))
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        svr.fit(kernel, target)
    return Dual(svr.support_.astype(np.int64), svr.dual_coef_[0], float(svr.intercept_[0]), svr.fit_status_ == 0)


def fit_svr(points: FloatArray, target: FloatArray, setting: Setting, seed: int = 0) -> tuple[KernelSum, IntArray]:
    """Return the fitted sum, and which rows are its vectors."""
    if len(points) > MOST_EXACT_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(len(points), LANDMARKS, replace=False))
        coefficients, slopes, intercept = _fit_on_landmarks(points, target, points[rows], setting)
    else:
        kernel = (
            gaussian_kernel(points, points, setting.gamma, setting.narrow_share) + (setting.linear * points) @ points.T
        )
        dual = solve_dual(kernel, target, setting, final=True)
        rows, coefficients, intercept = dual.rows, dual.coefficients, dual.intercept
        slopes = setting.linear * (coefficients @ points[rows])
    width = points.shape[1]
    kernel_sum = KernelSum(
        columns=np.arange(width),
        centre=np.zeros(width),
        scale=np.ones(width),
        vectors=points[rows],
        coefficients=coefficients,
        slopes=slopes,
        gamma=setting.gamma,
        intercept=intercept,
        narrow_share=setting.narrow_share,
    )
    return kernel_sum, rows


def _fit_on_landmarks(
    points: FloatArray, target: FloatArray, landmarks: FloatArray, setting: Setting
) -> tuple[FloatArray, FloatArray, float]:
    """Minimise ½|w|² + C Σ|error| over Nyström features, in time that grows in step with the rows.

    Reweighted least squares rounds off the loss within epsilon, where libsvm has its flat tube. Unlike liblinear's,
    its work doesn't grow with C.
    """
    strengths, directions = eigh(gaussian_kernel(landmarks, landmarks, setting.gamma, setting.narrow_share))
    sound = strengths > 1e-9 * strengths[-1]
    whitening = directions[:, sound] / np.sqrt(strengths[sound])
    features = np.column_stack(
        [
            gaussian_kernel(points, landmarks, setting.gamma, setting.narrow_share) @ whitening,
            np.sqrt(setting.linear) * points,
            np.ones(len(points)),
        ]
    )
    penalty = np.diag(np.append(np.ones(features.shape[1] - 1), 0) / setting.c)
    errors = np.ones(len(points))
    for _ in range(REWEIGHTINGS):
        root_weights = np.maximum(np.abs(errors), max(setting.epsilon + setting.rounding * setting.c, 1e-3)) ** -0.5
        weighted = features * root_weights[:, None]
        solution = solve(weighted.T @ weighted + penalty, weighted.T @ (target * root_weights), assume_a="pos")
        errors = target - features @ solution
    rank = whitening.shape[1]
    return whitening @ solution[:rank], np.sqrt(setting.linear) * solution[rank:-1], float(solution[-1])
