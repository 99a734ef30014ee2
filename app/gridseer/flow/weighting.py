"""How much each input counts in the kernel."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from gridseer.arrays import FloatArray, IntArray
from gridseer.selection.evidence import refine_weights

MOST_EVIDENCE_ROWS = 500
MOST_WEIGHTED_INPUTS = 200
MOST_LASSO_STEPS = 40
EVEN_SHARE = 0.3  # of the prior relevance is spread over all inputs, since a small table hides real effects
# An input is dropped if its influence is under CHANCE times what a column of noise would get, and that of all the
# dropped ones together is under the NEGLIGIBLE share of the target's variance.
CHANCE, NEGLIGIBLE = 2.0, 0.003


@dataclass(frozen=True)
class Metric:
    """The kept inputs, most relevant first, and the units in which a plan's C, gamma and epsilon are counted."""

    columns: IntArray
    relevance: FloatArray
    stretch: FloatArray  # brings standardised inputs to a mean squared distance of 1
    linear: FloatArray | float
    c_unit: float = 1.0
    gamma_unit: float = 1.0
    epsilon_unit: float = 1.0


def even_metric(relevance: FloatArray, linear: float) -> Metric:
    """Count every input that has any relevance alike."""
    columns = _strongest_first(relevance)[: np.count_nonzero(relevance)]
    return Metric(columns, shares(relevance[columns]), np.full(len(columns), (2 * len(columns)) ** -0.5), linear)


def weighted_metric(standard: FloatArray, target: FloatArray, relevance: FloatArray, *, prune: bool) -> Metric:
    """Weigh the inputs that have any relevance. The rows must be in random order, as the first ones are used."""
    offered = _strongest_first(relevance)[: np.count_nonzero(relevance)]
    offered = offered[:MOST_WEIGHTED_INPUTS] if prune else offered
    rows = slice(MOST_EVIDENCE_ROWS)
    weights = refine_weights(standard[rows, offered], target[rows], shares(relevance[offered]))
    influence = weights.influence(standard[rows, offered], target[rows]) + 1e-12
    kept = _strongest_first(influence)
    if prune:
        within_chance = influence[kept] < CHANCE * weights.noise / len(target[rows])
        negligible = np.cumsum(influence[kept][::-1])[::-1] < NEGLIGIBLE
        kept = kept[: max(np.count_nonzero(~(within_chance & negligible)), 1)]
    gamma = 2 * float(weights.gaussian[kept].sum())
    stretch = np.sqrt(weights.gaussian[kept] / gamma)
    deviation = weights.noise**0.5
    linear = weights.linear[kept] / weights.signal / stretch**2
    return Metric(offered[kept], shares(influence[kept]), stretch, linear, weights.signal / deviation, gamma, deviation)


def blended_relevance(standard: FloatArray, target: FloatArray, importances: FloatArray) -> FloatArray:
    """Average the forest's view with a lasso's, which tells near copies apart where a forest can't."""
    measured = shares((shares(np.sqrt(importances)) + shares(np.abs(_lasso(standard, target)))) ** 2)
    return (1 - EVEN_SHARE) * measured + EVEN_SHARE * even_relevance(standard)


def _lasso(inputs: FloatArray, target: FloatArray) -> FloatArray:
    """Return the slopes on the lasso's path with the best corrected AIC, which is sound with more columns than rows."""
    inputs, target, rows = inputs - inputs.mean(axis=0), target - target.mean(), len(target)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # copies of a column end the path early
        path: FloatArray = lars_path(inputs, target, method="lasso", max_iter=min(MOST_LASSO_STEPS, rows // 2))[2]
    errors, sizes = ((inputs @ path - target[:, None]) ** 2).mean(axis=0), np.count_nonzero(path, axis=0)
    return path[:, int(np.argmin(np.log(errors + 1e-12) + 2 * sizes / np.maximum(rows - sizes - 2, 1)))]


def even_relevance(standard: FloatArray) -> FloatArray:
    """Equal shares, but less for a rare yes-or-no input, whose few rows standardising has thrown far out."""
    low, high = standard.min(axis=0), standard.max(axis=0)
    two_valued = ((standard == low) | (standard == high)).all(axis=0)
    share_high = (standard == high).mean(axis=0)
    return shares(np.where(two_valued, 4 * share_high * (1 - share_high), 1.0))


def shares(scores: FloatArray) -> FloatArray:
    total = scores.sum()
    return scores / total if total > 0 else np.full(len(scores), 1 / len(scores))


def _strongest_first(scores: FloatArray) -> IntArray:
    return np.argsort(-scores, kind="stable")
