"""Learn from a log how many more days an offline meter will lose, and its chance of coming back by itself.

An outcome has two columns: the further days lost as a share of the days ahead, and 1 if it lasts through them all.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.durations import AGE_CLASS_EDGES, ending_chances, lasting_chances
from gridseer.online_rate.worklist.outages import OfflineDays

TREES = 24
MOST_TRAINING_ROWS = 8_000
LEAST_LEAF_WEIGHT = 10.0
FEWEST_LEAVES = 4


@dataclass(frozen=True)
class Prognosis:
    by_age: FloatArray  # days offline × outcome
    trees: ExtraTreesRegressor | None  # None where the log is too short

    def from_age(self, offline: OfflineDays, rows: IntArray) -> FloatArray:
        return self.by_age.take(offline.days_offline[rows] - 1, axis=0, mode="clip")

    def rising_with_age(self, offline: OfflineDays, rows: IntArray) -> FloatArray:
        """The share of days lost by the life table, never less for a meter that has been offline longer."""
        return np.maximum.accumulate(self.by_age[:, 0]).take(offline.days_offline[rows] - 1, mode="clip")

    def from_trees(self, offline: OfflineDays, rows: IntArray) -> FloatArray:
        return np.asarray(self.trees.predict(offline.inputs(rows))) if self.trees else self.from_age(offline, rows)


def fit_prognosis(offline: OfflineDays, last_day: int, days_ahead: int) -> Prognosis:
    """Learn from what was known by the end of `last_day`."""
    # Meters that fail together are one piece of evidence, or one site's outage would outweigh a year of others.
    weights = 1 / offline.together
    by_age = _outcomes_by_age(offline, weights, last_day, days_ahead)
    rows = settled_rows(offline, last_day, days_ahead)
    rows = np.random.default_rng(0).permutation(rows)[:MOST_TRAINING_ROWS]
    leaf_share = LEAST_LEAF_WEIGHT / max(weights[rows].sum(), 1)
    if leaf_share > 1 / FEWEST_LEAVES:
        return Prognosis(by_age, None)
    trees = ExtraTreesRegressor(TREES, min_weight_fraction_leaf=leaf_share, max_features=0.6, random_state=0)
    return Prognosis(by_age, trees.fit(offline.inputs(rows), outcomes(offline, rows, days_ahead), weights[rows]))


def settled_rows(offline: OfflineDays, last_day: int, days_ahead: int) -> IntArray:
    """The rows whose days ahead were all seen. Taking later ones that have ended would favour short outages."""
    is_known = offline.came_back | (offline.further_days >= days_ahead)
    return np.flatnonzero((offline.days + days_ahead <= last_day) & is_known)


def outcomes(offline: OfflineDays, rows: IntArray, days_ahead: int) -> FloatArray:
    further = offline.further_days[rows]
    return np.column_stack([np.minimum(further, days_ahead) / days_ahead, further >= days_ahead])


def _outcomes_by_age(offline: OfflineDays, weights: FloatArray, last_day: int, days_ahead: int) -> FloatArray:
    """A life table, which also learns from outages that are still going on."""
    seen = (offline.days < last_day) & (offline.came_back | (offline.further_days > 0))
    chances = ending_chances(offline.days_offline[seen], offline.further_days[seen] == 0, weights[seen])
    still_offline = lasting_chances(chances, np.arange(1, AGE_CLASS_EDGES[-1] + 2), days_ahead)
    return np.column_stack([still_offline.mean(axis=1), still_offline[:, -1]])
