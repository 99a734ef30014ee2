"""Whether a new version may take `production` by itself."""

import math
from typing import Literal

from gridseer.findings import CANNOT_PREDICT
from gridseer.training import Comparison, Summary

Promote = Literal["auto", "always", "never"]

# New rows seldom move a median this far, and a change of unit always does.
SCALE_FACTOR = 3
# "Clearly worse" is beyond chance (one-sided, 5 %) and large enough to matter.
STANDARD_ERRORS = 1.645
LEAST_LOSS = 0.1


def harms(new: Summary, current: Summary, current_version: int | None = None) -> list[str]:
    """Return each way in which callers of the current version would suffer from the new one."""
    found = []
    if needed := sorted(set(new["inputs"]) - set(current["inputs"])):
        found.append(f"it needs other columns ({', '.join(needed)}), which `features` can rule out")
    if lost := sorted(set(current["serves"]) - set(new["serves"])):
        found.append(f"it no longer serves {', '.join(lost[:10])}")
    if new["target"] != current["target"]:
        found.append(f"its target is '{new['target']}', not '{current['target']}'")
    comparison = new.get("comparison")
    if comparison and comparison["version"] == current_version:
        return found + _harms_on_the_same_rows(new, current, comparison)
    low, high = sorted([abs(new["target_median"]), abs(current["target_median"])])
    if new["scale"] != current["scale"] or high > SCALE_FACTOR * low:
        found.append(_other_scale(new, current))
    if _worse_on_its_own_rows(new, current):
        found.append(f"its held-out error is clearly worse ({new['error']:.3g}, against {current['error']:.3g})")
    return found


def _harms_on_the_same_rows(new: Summary, current: Summary, comparison: Comparison) -> list[str]:
    found = []
    if not comparison["same_unit"] or not 1 / SCALE_FACTOR <= comparison["scale_ratio"] <= SCALE_FACTOR:
        found.append(_other_scale(new, current))
    error, earlier_error = comparison["error"], comparison["earlier_error"]
    if _clearly_worse(error, earlier_error, comparison["margin"]):
        found.append(
            f"its held-out error is clearly worse on the same {comparison['rows']:,} rows "
            f"({error:.3g}, against {earlier_error:.3g})"
        )
    # On a table whose rows were scrambled, a good model does even worse than one that has learned nothing.
    elif not _predicts(new) and _predicts(current) and _worse_on_its_own_rows(new, current):
        found.append("it can't predict its table, so it is clearly worse than the current version was on its own")
    return found


def _worse_on_its_own_rows(new: Summary, current: Summary) -> bool:
    return _clearly_worse(new["error"], current["error"], math.hypot(new["error_margin"], current["error_margin"]))


def _clearly_worse(error: float, other: float, margin: float) -> bool:
    return error - other > max(STANDARD_ERRORS * margin, LEAST_LOSS * other)


def _predicts(summary: Summary) -> bool:
    return all(finding["code"] != CANNOT_PREDICT for finding in summary["findings"])


def _other_scale(new: Summary, current: Summary) -> str:
    new_scale, scale = (f"median {one['target_median']:.4g}, {one['scale']}" for one in (new, current))
    return f"its target is on another scale ({new_scale}, against {scale})"


def decide_promotion(
    promote: Promote, new: Summary, current: Summary | None, current_version: int | None = None
) -> tuple[bool, str]:
    """Return whether the new version takes `production`, and a sentence that says why."""
    if promote == "never":
        return False, "Not promoted, since `promote` is 'never'."
    if promote == "always":
        reason = "`promote` is 'always'"
    elif current is None:
        reason = "no version held production"
    elif reasons := harms(new, current, current_version):
        return False, f"Not promoted: {'; '.join(reasons)}. Promote it yourself if that is acceptable."
    else:
        reason = "it needs no new column, keeps the scale, and is not clearly less accurate"
    if not _predicts(new):
        return True, f"This version can't predict, so don't rely on it. It is in production only because {reason}."
    return True, f"Promoted: {reason}."
