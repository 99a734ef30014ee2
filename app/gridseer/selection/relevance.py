"""Rough measures of how much each standardised input matters, from which the kernel's weights start."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from gridseer.arrays import FloatArray
from gridseer.selection.bits_forest import RandomBitsForestSelector

MOST_LASSO_STEPS = 40
AIC_TEMPERATURE = 6.0  # 2 gives Akaike's weights; more spreads them over more of the path
EVEN_SHARE = 0.5  # of the relevance is spread over all inputs, since a small table hides real effects
MOST_CURVED_SHARE = 0.3
CHANCE_IMPORTANCE = 0.1  # a forest gives noise up to about this much


def blended_relevance(standard: FloatArray, target: FloatArray, importances: FloatArray) -> FloatArray:
    """Average the forest's view with a lasso's, which tells near copies apart where a forest can't."""
    measured = shares((shares(np.sqrt(importances)) + shares(np.abs(_lasso(standard, target)))) ** 2)
    return (1 - EVEN_SHARE) * measured + EVEN_SHARE * even_relevance(standard)


def straight_relevance(standard: FloatArray, target: FloatArray) -> FloatArray:
    """A lasso's view alone, which is quick and has no randomness."""
    return (1 - EVEN_SHARE) * shares(_lasso(standard, target) ** 2) + EVEN_SHARE * even_relevance(standard)


def curved_relevance(
    standard: FloatArray, target: FloatArray, relevance: FloatArray, trees: int, seed: int
) -> FloatArray:
    """Shift relevance to the inputs that explain what a straight line leaves, which strong slopes would drown."""
    residuals = target - standard @ _lasso(standard, target)
    forest = RandomBitsForestSelector(n_trees=trees // 2, random_state=seed).fit(standard, residuals)
    curves = np.maximum(forest.weights_ - CHANCE_IMPORTANCE, 0) + 2 * _interactions(standard, residuals)
    share = min(float(curves.sum()), MOST_CURVED_SHARE)
    return (1 - share) * shares(relevance) + share * shares(curves)


def _interactions(standard: FloatArray, residuals: FloatArray) -> FloatArray:
    """Return the share of the residuals that each input's best product explains, where that is beyond chance.

    A wide table has more pairs than a forest can try.
    """
    terms = standard * (residuals - residuals.mean())[:, None]
    squared_scores = (terms.T @ standard) ** 2 / ((terms**2).T @ standard**2 + 1e-12)
    best: FloatArray = squared_scores.max(axis=1)
    chance = 4 * np.log(len(best)) + 4
    return np.asarray(np.clip(2 * (best - chance), 0, best) / len(residuals))


def _lasso(inputs: FloatArray, target: FloatArray) -> FloatArray:
    """Return the slopes along the lasso's path, averaged by their corrected AIC.

    That is sound with more columns than rows, and unlike the single best step it doesn't jump when a row is added.
    """
    inputs, target, rows = inputs - inputs.mean(axis=0), target - target.mean(), len(target)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # copies of a column end the path early
        path: FloatArray = lars_path(inputs, target, method="lasso", max_iter=min(MOST_LASSO_STEPS, rows // 2))[2]
    errors, sizes = ((inputs @ path - target[:, None]) ** 2).mean(axis=0), np.count_nonzero(path, axis=0)
    criteria = rows * (np.log(errors + 1e-12) + 2 * sizes / np.maximum(rows - sizes - 2, 1))
    return path @ shares(np.exp((criteria.min() - criteria) / AIC_TEMPERATURE))


def even_relevance(standard: FloatArray) -> FloatArray:
    """Equal shares, but less for an input that is the same in most rows: standardising throws the others far out.

    A rare yes-or-no is one, and so is a size that few projects have.
    """
    same = (standard == np.median(standard, axis=0)).mean(axis=0).clip(min=0.5)
    return shares(4 * same * (1 - same))


def shares(scores: FloatArray) -> FloatArray:
    total = scores.sum()
    return scores / total if total > 0 else np.full(len(scores), 1 / len(scores))
