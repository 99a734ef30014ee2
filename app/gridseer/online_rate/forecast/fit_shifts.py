"""Learn from a fleet's past shifts how they go on. With none to learn from, what outages usually do stands."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.online_rate.durations import ending_chances
from gridseer.online_rate.forecast.recent import WINDOW_DAYS, Recent
from gridseer.online_rate.forecast.shift_habits import SETTLED_DAYS, USUAL_HABITS, ShiftHabits, shift_kinds
from gridseer.online_rate.forecast.shifts import SURE_CLARITY

WEIGHTS = np.linspace(1, 0, 11)
PRIOR_SHIFTS = 2.0


def fit_habits(seen: Recent, unshifted: Recent, blend: FloatArray, actual: FloatArray) -> ShiftHabits:
    """The origins are those with a live shift, `seen` as they were and `unshifted` with all of it taken out."""
    sizes, ages = seen.shift, seen.shift_age
    # Districts that shift together are one piece of evidence.
    _, event, together = np.unique(seen.days * WINDOW_DAYS + ages, return_inverse=True, return_counts=True)
    evidence = ~np.isnan(actual[:, 0]) / together[event]
    anchor, course = seen.ingredients @ blend.T, unshifted.ingredients @ blend.T
    ended = (actual[:, 0] - course[:, 0] - sizes / 2) * sizes <= 0
    clear = evidence * (seen.shift_clarity >= SURE_CLARITY)
    habits = ShiftHabits(
        recovery_chances=ending_chances(ages, ended, clear * (sizes < 0), USUAL_HABITS.recovery_chances),
        relapse_chances=ending_chances(ages, ended, clear * (sizes > 0), USUAL_HABITS.relapse_chances),
        weights=USUAL_HABITS.weights.copy(),
    )
    likeliest = course + sizes[:, None] * habits.lasting(seen, actual.shape[1]).round()
    errors = np.nansum(np.abs(anchor + WEIGHTS[:, None, None] * (likeliest - anchor) - actual), axis=2)
    kinds = shift_kinds(seen)
    # Runs of noise would teach a calm fleet to leave its first real outage to the anchor.
    teaches = (clear > 0) | ((evidence > 0) & ((sizes > 0) | (ages < SETTLED_DAYS)))
    for kind in np.unique(kinds[teaches]):
        rows = (kinds == kind) & teaches
        best = WEIGHTS[(errors[:, rows] @ (evidence / np.abs(sizes))[rows]).argmin()]
        shifts = len(np.unique((seen.days - ages)[rows]))
        habits.weights[kind] = (shifts * best + PRIOR_SHIFTS) / (shifts + PRIOR_SHIFTS)
    return habits
