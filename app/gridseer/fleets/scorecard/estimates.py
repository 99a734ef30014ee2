"""Score the estimates that late readings replaced."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridseer.findings import Finding
from gridseer.fleets.run.steps import Steps, has_reading
from gridseer.fleets.scorecard.answers import EstimateScore
from gridseer.fleets.scorecard.evidence import COVERAGE_SHORTFALL, clearly_above
from gridseer.gaps.result import Method, Status

SUMS = ("steps", "inside", "energy", "excess", "distance")
# Estimates are off when they lie this share above or below the readings.
LARGEST_BIAS = 0.1


def replaced_sums(merged: Steps, old: Steps) -> dict[str, float]:
    """Add up what one series' new readings show of the estimates that they replace."""
    was_gap = (old["status"] == Status.ESTIMATED) & (old["method"] != Method.ENTERED) & ~has_reading(old)
    is_replaced = was_gap & (merged["status"] == Status.MEASURED) & ~np.isnan(merged["energy"] + old["energy"])
    read, estimated = merged[is_replaced], old[is_replaced]
    errors = estimated["energy"] - read["energy"]
    is_inside = (estimated["lower"] <= read["value"]) & (read["value"] <= estimated["upper"])
    sums = len(read), is_inside.sum(), np.abs(read["energy"]).sum(), errors.sum(), np.abs(errors).sum()
    return dict(zip(SUMS, map(float, sums), strict=True))


def score_estimates(runs: Sequence[dict[str, Any]], level: float) -> tuple[EstimateScore | None, list[Finding]]:
    """`runs` have their `as_of` and the sums of what they `replaced`."""
    sums = pd.DataFrame([{"as_of": run["as_of"], **run["replaced"]} for run in runs]).groupby("as_of").sum()
    daily = sums[sums["steps"] > 0]
    if daily.empty:
        return None, []
    total = daily.sum()
    coverage = float(total["inside"] / total["steps"])
    error, bias = (float(total[name] / total["energy"]) if total["energy"] else None for name in ("distance", "excess"))
    # Each day's excess is a share of an average day's energy, so that these have the whole bias as their mean.
    excess = daily["excess"] / (daily["energy"].mean() or np.inf)
    faults = []
    if clearly_above((level * daily["steps"] - daily["inside"]) / daily["steps"].mean(), COVERAGE_SHORTFALL):
        faults.append(f"held {coverage:.0%} of them within bounds that should hold {level:.0%}")
    if bias and clearly_above(excess * np.sign(bias), LARGEST_BIAS):
        faults.append(f"were {abs(bias):.0%} too {'high' if bias > 0 else 'low'}")
    counts = {"days": len(daily), "steps": int(total["steps"])}
    score = EstimateScore(**counts, error=error, bias=bias, level=level, coverage=coverage, off=bool(faults))  # type: ignore[typeddict-item]
    message = (
        f"Beside the late readings that replaced them, the estimates {'; and '.join(faults)}. Gaps may come with "
        "power cuts or vacancies; give those as facts."
    )
    return score, [Finding(code="estimates_off", message=message)] if faults else []
