"""What a model expects of a live shift: how long it lasts, and how far the anchor may be left to follow it."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.durations import USUAL_ENDING_CHANCES, lasting_chances
from gridseer.online_rate.forecast.recent import Recent

# A shift is a drop or a rise, fresh or settled, and stark or not.
KINDS = (2, 2, 2)
SETTLED_DAYS = 3
STARK_CLARITY = 15.0
# A drop that has lasted this long, and is this many times as deep as any dip before it, is unlike those dips.
UNLIKE_DAYS, UNLIKE_DEPTH = 2, 2.0


@dataclass(frozen=True)
class ShiftHabits:
    recovery_chances: FloatArray  # that a drop ends overnight, by the class of its age
    relapse_chances: FloatArray  # the same for a rise
    # By kind, the share of a shift that is taken to last or end as a whole. The rest is left to the anchor, which
    # does better in a fleet whose rate often moves so.
    weights: FloatArray

    def shares(self, recent: Recent) -> FloatArray:
        """Return each live shift's weight. What single meters' dropouts taught doesn't hold for a far deeper drop."""
        is_unlike = (recent.shift_age >= UNLIKE_DAYS) & (-recent.shift > UNLIKE_DEPTH * recent.deepest_before)
        return np.where(is_unlike, 1.0, self.weights[shift_kinds(recent)])

    def lasting(self, recent: Recent, horizon_days: int) -> FloatArray:
        """Return origins × horizons: the chance that the live shift is still there."""
        drops, rises = (
            lasting_chances(chances, recent.shift_age, horizon_days)
            for chances in (self.recovery_chances, self.relapse_chances)
        )
        return np.where(recent.shift[:, None] < 0, drops, rises)


# Mended meters mostly stay mended, so a rise ends far less often than a drop does.
USUAL_HABITS = ShiftHabits(USUAL_ENDING_CHANCES, 0.3 * USUAL_ENDING_CHANCES, np.ones(np.prod(KINDS)))


def shift_kinds(recent: Recent) -> IntArray:
    marks = (recent.shift > 0, recent.shift_age >= SETTLED_DAYS, recent.shift_clarity >= STARK_CLARITY)
    return np.asarray(np.ravel_multi_index(marks, KINDS))
