"""Turn rough relevances into kernel weights, by maximising a Gaussian process's evidence.

The process has the SVR's own kernel: a Gaussian part and a linear part, each with one weight for each input. Every
weight has a log-normal prior around its input's relevance, so a small table moves it little and a large one a lot.
The noise follows Student's t, so a few wild rows don't steer the weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit, logit

from gridseer.arrays import FloatArray, IntArray
from gridseer.svr.kernel import NARROWING, gaussian_kernel, narrow_in_place

# The search's steps in each round. Between rounds, the rows that fit badly get more noise.
ROUNDS = (10, 10, 20)
DEGREES_OF_FREEDOM = 6
# Centres of the priors, for a target of variance 1.
GAMMA, SIGNAL, TREND, NOISE, NARROW_SHARE = 0.6, 0.5, 0.2, 0.15, 0.3
# Their deviations, in that order, on a log scale (for the share, of its odds). Each column's weight has 1.
DEVIATIONS = np.array([1.0, 1.0, 1.5, 1.5, 1.0])
# The levels of a category move together, and each by this much on its own.
LEVEL_DEVIATION = 0.5
# The process is only a rough model of a real table, so its evidence counts at this power (a tempered posterior). At 1
# the weights follow single rows, and predict no better for it.
EVIDENCE_POWER = 0.5
LEAST_NOISE = 1e-4
INTERCEPT_VARIANCE = 0.3
FARTHEST_SCORE = 8


@dataclass(frozen=True)
class Weights:
    """The covariance signal × exp(−Σ gaussianⱼ (aⱼ − bⱼ)²) + Σ linearⱼ aⱼ bⱼ, and the variance that it leaves."""

    gaussian: FloatArray
    linear: FloatArray
    signal: float
    narrow_share: float
    noise: float
    row_noise: FloatArray  # what the noise is multiplied by in each row that was learned from

    def kernels(self, inputs: FloatArray, others: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the wide and the narrow Gaussian part of the covariance between two sets of rows."""
        wide = gaussian_kernel(inputs * np.sqrt(self.gaussian), others * np.sqrt(self.gaussian), 1.0)
        narrow = narrow_in_place(wide.copy())
        wide *= self.signal * (1 - self.narrow_share)
        narrow *= self.signal * self.narrow_share
        return wide, narrow

    def covariance(self, inputs: FloatArray, others: FloatArray, wide: FloatArray, narrow: FloatArray) -> FloatArray:
        """Add the linear part and the intercept to the `kernels`."""
        whole = (inputs * self.linear) @ others.T
        whole += wide
        whole += narrow
        whole += INTERCEPT_VARIANCE
        return whole


class Process:
    """The process with given weights, fitted to rows."""

    def __init__(self, weights: Weights, inputs: FloatArray, target: FloatArray) -> None:
        self.weights, self.inputs = weights, inputs
        self.wide, self.narrow = weights.kernels(inputs, inputs)
        covariance = weights.covariance(inputs, inputs, self.wide, self.narrow)
        covariance[np.diag_indices(len(inputs))] += weights.noise * weights.row_noise
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance is not positive definite.")
        self.half_log_determinant = float(np.log(np.diag(factor)).sum())
        lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        self.inverse: FloatArray = lower + lower.T
        self.inverse[np.diag_indices(len(inputs))] /= 2
        self.dual: FloatArray = self.inverse @ target

    def influence(self) -> FloatArray:
        """Return the mean squared slope of the fit along each input: about the variance that it accounts for."""
        pulls = (self.wide + NARROWING * self.narrow) * self.dual
        curves = 2 * self.weights.gaussian * (pulls @ self.inputs - pulls.sum(axis=1)[:, None] * self.inputs)
        return np.asarray(((curves + self.weights.linear * (self.dual @ self.inputs)) ** 2).mean(axis=0))

    def left_out(self) -> tuple[FloatArray, FloatArray]:
        """Return each row's error when it is left out of the fit, and the variance expected of a usual row there."""
        precisions, weights = np.diag(self.inverse), self.weights
        unsure = np.maximum(1 / precisions - weights.noise * weights.row_noise, 0)
        return self.dual / precisions, unsure + weights.noise

    def predict(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mean and the variance at other rows."""
        weights = self.weights
        between = weights.covariance(rows, self.inputs, *weights.kernels(rows, self.inputs))
        prior = weights.signal + rows**2 @ weights.linear + INTERCEPT_VARIANCE
        return between @ self.dual, np.maximum(prior - np.vecdot(between @ self.inverse, between), 0) + weights.noise

    def row_noise(self) -> FloatArray:
        """One step of expectation-maximisation for Student's t."""
        noises = self.weights.noise * self.weights.row_noise
        squared_errors = (noises * self.dual) ** 2 + noises - noises**2 * np.diag(self.inverse)
        return (DEGREES_OF_FREEDOM + squared_errors / self.weights.noise) / (DEGREES_OF_FREEDOM + 1)


def refine_weights(
    standard: FloatArray, target: FloatArray, relevance: FloatArray, columns: IntArray, rounds: tuple[int, ...] = ROUNDS
) -> Process:
    """Take standardised inputs and target, and two rows of positive relevances: the Gaussian part's and the linear.

    Inputs with the same number in `columns` come from one column, as the levels of a category do.
    """
    posterior = Posterior(standard, target, relevance, columns)
    scores = np.zeros(posterior.size)
    for steps in rounds:
        bounds = [(-FARTHEST_SCORE, FARTHEST_SCORE)] * len(scores)
        scores = minimize(posterior, scores, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": steps}).x
        posterior.row_noise = posterior.process(scores).row_noise()
    return posterior.process(scores)


class Posterior:
    """The negative log posterior of the weights, over scores that are standard normal under the priors."""

    def __init__(self, inputs: FloatArray, target: FloatArray, relevance: FloatArray, columns: IntArray) -> None:
        self._inputs, self._target, self._relevance = inputs, target, relevance
        self.row_noise = np.ones(len(target))
        of_column = columns[:, None] == np.unique(columns)
        is_level = of_column @ of_column.sum(axis=0) > 1
        # What each score adds to the log of each input's weight.
        self._loadings = np.hstack([of_column, LEVEL_DEVIATION * np.eye(len(columns))[:, is_level]]).T
        self.size = len(DEVIATIONS) + 2 * len(self._loadings)

    def process(self, scores: FloatArray) -> Process:
        overall, by_input = np.split(scores, [len(DEVIATIONS)])
        *logs, log_odds = overall * DEVIATIONS
        gamma, signal, trend, noise = (np.exp(logs) * [GAMMA, SIGNAL, TREND, NOISE]).tolist()
        gaussian, linear = self._relevance * np.exp(by_input.reshape(2, -1) @ self._loadings)
        narrow_share = float(expit(logit(NARROW_SHARE) + log_odds))
        weights = Weights(
            gamma / 2 * gaussian, trend * linear, signal, narrow_share, noise + LEAST_NOISE, self.row_noise
        )
        return Process(weights, self._inputs, self._target)

    def __call__(self, scores: FloatArray) -> tuple[float, FloatArray]:
        """Return the value and its gradient. scikit-learn's process builds a matrix for each weight; this needs one."""
        try:
            process = self.process(scores)
        except np.linalg.LinAlgError:
            return 1e12, scores
        weights, inputs = process.weights, self._inputs
        points = inputs * np.sqrt(weights.gaussian)
        by_cell = (process.inverse - np.outer(process.dual, process.dual)) / 2  # by each cell of the covariance
        by_wide, by_narrow = np.vdot(by_cell, process.wide), np.vdot(by_cell, process.narrow)
        by_distance = by_cell * (process.wide + NARROWING * process.narrow)
        by_gaussian = 2 * (((by_distance @ points) * points).sum(axis=0) - by_distance.sum(axis=1) @ points**2)
        by_linear = weights.linear * ((by_cell @ inputs) * inputs).sum(axis=0)
        by_noise = (weights.noise - LEAST_NOISE) * np.diag(by_cell) @ self.row_noise
        by_odds = (1 - weights.narrow_share) * by_narrow - weights.narrow_share * by_wide
        overall = DEVIATIONS * [by_gaussian.sum(), by_wide + by_narrow, by_linear.sum(), by_noise, by_odds]
        misfit = self._target @ process.dual / 2 + process.half_log_determinant
        by_score = np.concatenate([overall, self._loadings @ by_gaussian, self._loadings @ by_linear])
        return float(EVIDENCE_POWER * misfit + scores @ scores / 2), EVIDENCE_POWER * by_score + scores
