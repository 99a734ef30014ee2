"""Replay the latest mornings of a log, with a prognosis that has seen none of them, beside longest-offline-first."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.worklist.outages import OfflineDays
from gridseer.online_rate.worklist.prognosis import fit_prognosis, outcomes, settled_rows

REPLAYED_SHARE = 0.4
FEWEST_MORNINGS = 14
# Unless the caller says how many visits the crews make, they reach this share of the offline meters each day.
VISITED_SHARE = 0.05
# The trees' weight beside the life table starts here, and moves with the replay as if this much evidence backed it.
USUAL_TREE_WEIGHT, USUAL_WEIGHT_EVIDENCE = 0.7, 2.0
LEAST_TREE_WEIGHT, MOST_TREE_WEIGHT = 0.4, 0.95


@dataclass(frozen=True)
class Replay:
    mornings: int
    visits_a_day: int
    days_saved: int
    days_saved_longest_first: int
    tree_weight: float


def replay(offline: OfflineDays, last_day: int, days_ahead: int, visits: int | None) -> Replay | None:
    """Return None if the log is too short to learn from its start and still leave mornings to try."""
    rows = settled_rows(offline, last_day, days_ahead)
    mornings = np.unique(offline.days[rows])
    mornings = mornings[len(mornings) - int(REPLAYED_SHARE * len(mornings)) :]
    if len(mornings) < FEWEST_MORNINGS:
        return None
    prognosis = fit_prognosis(offline, int(mornings[0]), days_ahead)
    if not prognosis.trees:
        return None
    rows = rows[offline.days[rows] >= mornings[0]]
    by_age, by_trees = prognosis.from_age(offline, rows)[:, 0], prognosis.from_trees(offline, rows)[:, 0]
    lost = outcomes(offline, rows, days_ahead)[:, 0]
    visits = visits or max(1, round(VISITED_SHARE * len(rows) / len(mornings)))
    expected = by_age + USUAL_TREE_WEIGHT * (by_trees - by_age)
    return Replay(
        mornings=len(mornings),
        visits_a_day=visits,
        days_saved=_days_saved(offline, rows, expected, visits, days_ahead),
        days_saved_longest_first=_days_saved(
            offline, rows, offline.days_offline[rows].astype(float), visits, days_ahead
        ),
        tree_weight=_tree_weight(by_trees - by_age, lost - by_age, 1 / offline.together[rows]),
    )


def _tree_weight(moves: FloatArray, needed: FloatArray, weights: FloatArray) -> float:
    """The share of the trees' departure from the life table that came true, by least squares."""
    agreement = weights @ (moves * needed) + USUAL_WEIGHT_EVIDENCE * USUAL_TREE_WEIGHT
    return float(np.clip(agreement / (weights @ moves**2 + USUAL_WEIGHT_EVIDENCE), LEAST_TREE_WEIGHT, MOST_TREE_WEIGHT))


def _days_saved(offline: OfflineDays, rows: IntArray, priority: FloatArray, visits: int, days_ahead: int) -> int:
    """Each morning, mend the first meters that no earlier visit has mended. Ties fall by lot."""
    lots = np.random.default_rng(0).random(len(rows))
    rows = rows[np.lexsort((lots, -priority, offline.days[rows]))]
    mended, saved = np.zeros(offline.outages[-1] + 1, dtype=bool), 0
    for morning in np.split(rows, np.flatnonzero(np.diff(offline.days[rows])) + 1):
        visited = morning[~mended[offline.outages[morning]]][:visits]
        mended[offline.outages[visited]] = True
        saved += int(np.minimum(offline.further_days[visited], days_ahead).sum())
    return saved
