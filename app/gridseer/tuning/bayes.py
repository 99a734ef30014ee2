"""Bayesian optimisation through scikit-optimize, and the Gaussian process's view of any search."""

import warnings

import numpy as np
from scipy.stats import qmc
from skopt import Optimizer
from skopt.learning import GaussianProcessRegressor
from skopt.learning.gaussian_process.kernels import Matern

from gridseer.arrays import FloatArray
from gridseer.tuning.search import Objective, Search

FIRST_POINTS = 6
ACQUISITION_SAMPLES = 300
LENGTH_SCALE = 0.35  # as a share of each range
NOISE = 1e-3


def optimise(objective: Objective, bounds: FloatArray, evaluations: int, seed: int) -> Search:
    """Minimise by expected improvement, and pick the tried point with the lowest upper confidence bound."""
    optimizer = Optimizer(
        [(0.0, 1.0)] * len(bounds),
        _gaussian_process(),
        n_initial_points=0,
        acq_func="EI",
        acq_optimizer="sampling",
        acq_optimizer_kwargs={"n_points": ACQUISITION_SAMPLES},
        model_queue_size=1,
        random_state=seed,
    )
    shares = qmc.LatinHypercube(len(bounds), rng=seed).random(FIRST_POINTS).tolist()
    errors = [objective(point) for point in qmc.scale(shares, *bounds.T)]
    while len(errors) < evaluations:
        told = len(optimizer.Xi)
        optimizer.tell(shares[told:], _log_errors(np.array(errors))[told:].tolist())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The objective has been evaluated")
            shares.append(optimizer.ask())
        errors.append(objective(qmc.scale(shares[-1:], *bounds.T)[0]))
    points = qmc.scale(shares, *bounds.T)
    return Search(bounds, points, np.array(errors), points[_surest(np.array(shares), np.array(errors))[0]])


def estimated_best(search: Search) -> list[float]:
    """Return, after each evaluation, the estimated error of the point that would have been picked then."""
    shares = qmc.scale(search.points, *search.bounds.T, reverse=True)
    return [_surest(shares[:count], search.errors[:count])[1] for count in range(1, len(shares) + 1)]


def estimated_errors(search: Search, points: FloatArray) -> FloatArray:
    """Return the error that the search's evaluations suggest at other points."""
    low, span = search.bounds[:, 0], np.ptp(search.bounds, axis=1)
    process = _gaussian_process().fit((search.points - low) / span, _log_errors(search.errors))
    estimates: FloatArray = np.exp(process.predict((points - low) / span))
    return estimates


def _surest(shares: FloatArray, errors: FloatArray) -> tuple[int, float]:
    """Return the place of the point with the lowest upper confidence bound, and its estimated error."""
    mean, deviation = _gaussian_process().fit(shares, _log_errors(errors)).predict(shares, return_std=True)
    place = int(np.argmin(np.where(np.isfinite(errors), mean + 2 * deviation, np.inf)))
    return place, float(np.exp(mean[place]))


def _gaussian_process() -> GaussianProcessRegressor:
    # Fitting the kernel's own parameters would cost more than the SVR fits that it saves.
    return GaussianProcessRegressor(
        Matern(LENGTH_SCALE, "fixed", nu=2.5), alpha=NOISE, normalize_y=True, optimizer=None
    )


def _log_errors(errors: FloatArray) -> FloatArray:
    """Logs keep one terrible point from flattening the rest. A failed point counts as the worst seen."""
    finite = np.isfinite(errors)
    worst = errors[finite].max() if finite.any() else 1.0
    return np.log(np.where(finite, errors, worst) + 1e-12)
