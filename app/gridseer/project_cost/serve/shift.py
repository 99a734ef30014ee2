"""Whether a model still holds, judged by a batch of finished projects."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.answers import BatchCheck

LEAST_BATCH = 5
BEYOND_CHANCE = 2.33  # standard errors: one batch in a hundred, on each side
MOST_SCORE = 2.5  # so that one wild cost isn't taken for a shift in all
LEAST_SHIFT = 0.02
HALVINGS = 40
MOST_LOG_SHIFT = 150.0


def check_batch(
    errors: FloatArray, spreads: FloatArray, curve: ErrorCurve, level: float, past_projects: int
) -> tuple[BatchCheck, list[Finding]]:
    """`errors` are log costs less their estimates."""
    count = len(errors)
    # The model's own level and bounds were learned from a sample too.
    sampling = np.sqrt(1 / count + 1 / past_projects)
    lower, bias, upper = np.expm1(_shifts(errors, spreads, curve, BEYOND_CHANCE * sampling * np.array([1, 0, -1])))
    below, above = curve.bounds(level)
    coverage = float(((errors >= below * spreads) & (errors <= above * spreads)).mean())
    findings = []
    if (lower > 0 or upper < 0) and abs(bias) > LEAST_SHIFT:
        message = (
            f"These {count:,} costs run {100 * abs(bias):,.0f} % {'above' if bias > 0 else 'below'} their estimates, "
            "which is beyond chance. Check their unit and price year. If they are right, retrain with them."
        )
        findings.append(Finding(code="costs_shifted", message=message))
    elif coverage + 0.5 / count < level - BEYOND_CHANCE * sampling * np.sqrt(level * (1 - level)):
        message = (
            f"Only {100 * coverage:.0f} % of these {count:,} costs lie inside bounds that should hold "
            f"{100 * level:g} %. They scatter more than past projects did: retrain with them."
        )
        findings.append(Finding(code="bounds_too_narrow", message=message))
    check = BatchCheck(
        projects=count,
        bias=float(bias),
        bias_lower=float(lower),
        bias_upper=float(upper),
        coverage=coverage,
        holds=not findings,
    )
    return check, findings


def _shifts(errors: FloatArray, spreads: FloatArray, curve: ErrorCurve, mean_scores: FloatArray) -> FloatArray:
    """Return the shifts of all errors that would leave them each of these mean normal scores."""
    shifts = np.zeros(len(mean_scores))
    for step in MOST_LOG_SHIFT / 2 ** np.arange(1, HALVINGS + 1):
        scores = curve.scores_of((errors - shifts[:, None]) / spreads).clip(-MOST_SCORE, MOST_SCORE)
        shifts += np.where(scores.mean(axis=1) > mean_scores, step, -step)
    return shifts
