"""How long an outage goes on, by how long it has lasted: a life table that starts from what outages usually do."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray

# Days so far are classed as 1, 2, 3 to 4, 5 to 8 and so on; the last class is open.
AGE_CLASS_EDGES = 2 ** np.arange(7)
_TYPICAL_AGES = np.r_[1, (AGE_CLASS_EDGES[:-1] + 1 + AGE_CLASS_EDGES[1:]) / 2, 2 * AGE_CLASS_EDGES[-1]]
# The chance of ending overnight in each class, with no record to go by: a half after one day, a tenth after six.
USUAL_ENDING_CHANCES = 0.6 / (_TYPICAL_AGES + 0.2)
# In each class, that counts for as much as this many days of a fleet's own record.
PRIOR_DAYS = 4.0


def ending_chances(
    ages: IntArray, ended: BoolArray, weights: FloatArray, usual: FloatArray = USUAL_ENDING_CHANCES
) -> FloatArray:
    """Each entry is a day of an outage that had lasted `ages` days, and `ended` says whether it was the last."""
    classes = np.searchsorted(AGE_CLASS_EDGES, ages)
    endings, days = np.bincount(classes, weights * ended, len(usual)), np.bincount(classes, weights, len(usual))
    return np.asarray((endings + PRIOR_DAYS * usual) / (days + PRIOR_DAYS))


def lasting_chances(chances: FloatArray, ages: IntArray, days_ahead: int) -> FloatArray:
    """Return outages × days ahead: the chance that each is still going on."""
    classes = np.searchsorted(AGE_CLASS_EDGES, ages[:, None] + np.arange(days_ahead))
    return np.asarray(np.cumprod(1 - chances[classes], axis=1))


def counted_days(count: int) -> str:
    return "1 day" if count == 1 else f"{count:,} days"
