"""Turn rough relevances into kernel weights, by maximising a Gaussian process's evidence.

The process has the SVR's own kernel: a Gaussian part and a linear part, each with one weight for each input. Every
weight has a log-normal prior around its input's relevance, so a small table moves it little and a large one a lot.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from gridseer.arrays import FloatArray
from gridseer.svr.kernel import gaussian_kernel

STEPS = 25
# Centres of the priors, for a target of variance 1.
GAMMA, SIGNAL, TREND, NOISE = 0.6, 0.5, 0.2, 0.15
# Their deviations on a log scale: for gamma, signal, trend and noise in that order. Each input's weight has 1.
DEVIATIONS = np.array([1.0, 1.0, 1.5, 1.5])
LEAST_NOISE = 1e-4
INTERCEPT_VARIANCE = 0.3


@dataclass(frozen=True)
class Weights:
    """The covariance signal × exp(−Σ gaussianⱼ (aⱼ − bⱼ)²) + Σ linearⱼ aⱼ bⱼ, and the variance that it leaves."""

    gaussian: FloatArray
    linear: FloatArray
    signal: float
    noise: float

    def covariances(self, inputs: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the Gaussian part of the covariance between rows, and the whole of it."""
        points = inputs * np.sqrt(self.gaussian)
        gaussian = self.signal * gaussian_kernel(points, points, 1.0)
        whole = (inputs * self.linear) @ inputs.T
        whole += gaussian
        whole += INTERCEPT_VARIANCE
        whole[np.diag_indices(len(inputs))] += self.noise
        return gaussian, whole

    def influence(self, inputs: FloatArray, target: FloatArray) -> FloatArray:
        """Return the mean squared slope of the fit along each input: about the variance that it accounts for."""
        gaussian, whole = self.covariances(inputs)
        dual = np.linalg.solve(whole, target)
        pulls = gaussian * dual
        slopes = 2 * self.gaussian * (pulls @ inputs - pulls.sum(axis=1)[:, None] * inputs) + self.linear * (
            dual @ inputs
        )
        return np.asarray((slopes**2).mean(axis=0))


def refine_weights(standard: FloatArray, target: FloatArray, relevance: FloatArray) -> Weights:
    """Take standardised inputs and target, and two rows of positive relevances: the Gaussian part's and the linear."""
    start = np.zeros(relevance.size + len(DEVIATIONS))
    found = minimize(
        _negative_log_posterior,
        start,
        args=(standard, target, relevance),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-8, 8)] * len(start),
        options={"maxfun": STEPS},
    )
    return _weights(found.x, relevance)


def _weights(scores: FloatArray, relevance: FloatArray) -> Weights:
    """`scores` are standard normal under the priors: four overall, then two for each input."""
    gamma, signal, trend, noise = np.exp(scores[:4] * DEVIATIONS) * [GAMMA, SIGNAL, TREND, NOISE]
    gaussian, linear = relevance * np.exp(scores[4:].reshape(2, -1))
    return Weights(gamma / 2 * gaussian, trend * linear, float(signal), float(noise) + LEAST_NOISE)


def _negative_log_posterior(
    scores: FloatArray, inputs: FloatArray, target: FloatArray, relevance: FloatArray
) -> tuple[float, FloatArray]:
    """Return the value and its gradient. scikit-learn's process builds a matrix for each weight; this needs one."""
    weights = _weights(scores, relevance)
    points = inputs * np.sqrt(weights.gaussian)
    gaussian, covariance = weights.covariances(inputs)
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return 1e12, scores
    half_log_determinant = np.log(np.diag(factor)).sum()
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = inverse + inverse.T - np.diag(np.diag(inverse))
    dual = inverse @ target
    by_cell = (inverse - np.outer(dual, dual)) / 2  # the derivative by each cell of the covariance
    by_kernel = by_cell * gaussian
    by_gaussian = 2 * (((by_kernel @ points) * points).sum(axis=0) - by_kernel.sum(axis=1) @ points**2)
    by_linear = weights.linear * ((by_cell @ inputs) * inputs).sum(axis=0)
    by_noise = (weights.noise - LEAST_NOISE) * np.trace(by_cell)
    overall = DEVIATIONS * [by_gaussian.sum(), by_kernel.sum(), by_linear.sum(), by_noise]
    value = target @ dual / 2 + half_log_determinant + scores @ scores / 2
    return float(value), scores + np.concatenate([overall, by_gaussian, by_linear])
