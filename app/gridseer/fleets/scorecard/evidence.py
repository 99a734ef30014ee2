"""Tell a lasting fault from a bad week."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

FEWEST_DAYS = 7
CONFIDENCE = 0.99
# Bounds are off when they hold this much less than they promise.
COVERAGE_SHORTFALL = 0.08


def clearly_above(daily: ArrayLike, margin: float) -> bool:
    """Whether a figure's mean exceeds the margin, and is above zero by more than chance.

    A day is one piece of evidence however many meters it has, since they share its weather and its outages.
    """
    values = np.asarray(daily, float)
    if len(values) < FEWEST_DAYS or values.mean() <= margin:
        return False
    centred = values - values.mean()
    # Days that resemble the one before say less than independent ones would.
    persistence = np.clip(centred[1:] @ centred[:-1] / max(centred @ centred, np.finfo(float).tiny), 0, 0.9)
    standard_error = stats.sem(values) * np.sqrt((1 + persistence) / (1 - persistence))
    return bool(values.mean() > stats.t.ppf(CONFIDENCE, len(values) - 1) * standard_error)
