"""Whether a new version may take `production` by itself."""

import math
from typing import Literal

from gridseer.training import Summary

Promote = Literal["auto", "always", "never"]

# New rows seldom move a median this far, and a change of unit always does.
SCALE_FACTOR = 3
# "Clearly worse" is beyond chance (one-sided, 5 %) and large enough to matter.
STANDARD_ERRORS = 1.645
LEAST_LOSS = 0.1


def harms(new: Summary, current: Summary) -> list[str]:
    """Return each way in which callers of the current version would suffer from the new one."""
    found = []
    if needed := sorted(set(new["inputs"]) - set(current["inputs"])):
        found.append(f"it needs other columns ({', '.join(needed)}), which `features` can rule out")
    if lost := sorted(set(current["serves"]) - set(new["serves"])):
        found.append(f"it no longer serves {', '.join(lost[:10])}")
    if new["target"] != current["target"]:
        found.append(f"its target is '{new['target']}', not '{current['target']}'")
    low, high = sorted([abs(new["target_median"]), abs(current["target_median"])])
    if new["scale"] != current["scale"] or high > SCALE_FACTOR * low:
        found.append(f"its target is on another scale ({_scale(new)}, against {_scale(current)})")
    chance = STANDARD_ERRORS * math.hypot(new["error_margin"], current["error_margin"])
    if new["error"] - current["error"] > max(chance, LEAST_LOSS * current["error"]):
        found.append(f"its held-out error is clearly worse ({new['error']:.3g}, against {current['error']:.3g})")
    return found


def _scale(summary: Summary) -> str:
    return f"median {summary['target_median']:.4g}, {summary['scale']}"


def decide_promotion(promote: Promote, new: Summary, current: Summary | None) -> tuple[bool, str]:
    """Return whether the new version takes `production`, and a sentence that says why."""
    if promote != "auto":
        promoted = promote == "always"
        return promoted, f"{'Promoted' if promoted else 'Not promoted'}, since `promote` is '{promote}'."
    if current is None:
        return True, "Promoted: no version held production."
    if reasons := harms(new, current):
        return False, f"Not promoted: {'; '.join(reasons)}. Set its alias to promote it anyway."
    return True, "Promoted: it needs no new column, keeps the scale, and is not clearly less accurate."
