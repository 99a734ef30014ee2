"""Fit the same-day trend by least absolute error, keeping only the terms that the rows clearly support."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.online_rate.same_day.estimator import Trend

REWEIGHTINGS = 15
# A stray coefficient does no harm inside the training range, and much harm once the fleet has outgrown it.
LEAST_T = 3.5
REWEIGHTING_OPTIMISM = 2.0  # weights that follow the errors make their variance look about half its size
LEAST_ERROR = 1e-5  # anything finer is the rounding of the rates
SMALLEST_SIZE = 0.2  # of the smallest in training


def fit_trend(inputs: FloatArray, rates: FloatArray, above: BoolArray, below: BoolArray, doubted: BoolArray) -> Trend:
    """`above` and `below` mark the terms on offer to the numerator and the denominator.

    Among terms that the rows can't tell apart, the `doubted` ones go first.
    """
    centre, spread = inputs.mean(axis=0), np.where(np.ptp(inputs, axis=0) > 0, inputs.std(axis=0), np.inf)
    standard = np.column_stack([np.ones(len(inputs)), (inputs - centre) / spread])
    varies = np.isfinite(spread)
    active = np.concatenate([[True], above & varies, [False], below & varies])
    _, jacobian, errors = _reweighted_fit(standard, 1 - rates, active)
    active[active] = _supported(jacobian, errors, np.concatenate([[False], doubted, [False], doubted])[active])
    coefficients, _, _ = _reweighted_fit(standard, 1 - rates, active)
    numerator, denominator = (
        np.append(part[0] - part[1:] @ (centre / spread), part[1:] / spread) for part in np.split(coefficients, 2)
    )
    sizes = denominator[0] + inputs @ denominator[1:]
    return Trend(numerator, denominator, SMALLEST_SIZE * max(float(sizes.min()), 0.01), np.zeros(inputs.shape[1]))


def _reweighted_fit(
    standard: FloatArray, offline: FloatArray, active: BoolArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the coefficients of both sums, and the weighted Jacobian and errors at them.

    offline × size = meters offline is linear in the coefficients, which gives the first step. The others are
    Gauss-Newton steps on the ratio itself.
    """
    width = standard.shape[1]
    coefficients = np.zeros(2 * width)
    coefficients[width] = 1.0
    fitted, errors, sizes, root_weights = offline, offline, np.ones(len(offline)), np.ones(len(offline))
    for _ in range(REWEIGHTINGS):
        slopes = np.hstack([standard[:, active[:width]], -fitted[:, None] * standard[:, active[width:]]])
        jacobian = slopes * (root_weights / sizes)[:, None]
        coefficients[active] += _inverse_gram(jacobian) @ (jacobian.T @ (errors * root_weights))
        sizes = np.maximum(standard @ coefficients[width:], 0.01)
        fitted = (standard @ coefficients[:width] / sizes).clip(-1, 2)
        errors = offline - fitted
        root_weights = np.maximum(np.abs(errors), max(float(np.median(np.abs(errors))), LEAST_ERROR)) ** -0.5
    return coefficients, np.column_stack([jacobian, jacobian @ coefficients[active]]), errors * root_weights


def _inverse_gram(jacobian: FloatArray) -> FloatArray:
    gram = jacobian.T @ jacobian
    return np.asarray(np.linalg.inv(gram + np.diag(1e-10 * gram.diagonal() + 1e-30)))


def _supported(linearised: FloatArray, errors: FloatArray, doubted: BoolArray) -> BoolArray:
    """Drop the least significant coefficient until all are clear. The last column is the fit; the first stays."""
    jacobian, target = linearised[:, :-1], linearised[:, -1] + errors
    inverse = _inverse_gram(jacobian)
    coefficients = inverse @ (jacobian.T @ target)
    variance = max(float(errors @ errors) / max(len(errors) - len(inverse), 1), LEAST_ERROR)
    # Errors that run on from day to day let any drifting column look like a cause.
    carry_over = float(np.clip(errors[1:] @ errors[:-1] / (errors @ errors + len(errors) * LEAST_ERROR), 0, 0.9))
    variance *= REWEIGHTING_OPTIMISM * (1 + carry_over) / (1 - carry_over)
    kept = np.ones(len(inverse), dtype=bool)
    while True:
        t_values = np.abs(coefficients) / np.sqrt(variance * np.maximum(inverse.diagonal(), 1e-300))
        weak = np.flatnonzero(kept & (t_values < LEAST_T) & (np.arange(len(kept)) > 0))
        if not len(weak):
            return kept
        kept[weak[np.lexsort((t_values[weak], ~doubted[weak]))[0]]] = False
        inverse = np.zeros_like(inverse)
        inverse[np.ix_(kept, kept)] = _inverse_gram(jacobian[:, kept])
        coefficients = inverse @ (jacobian.T @ target)
