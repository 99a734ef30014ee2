"""Score past outlooks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridseer.findings import Finding
from gridseer.fleets.scorecard.answers import ForecastScore
from gridseer.fleets.scorecard.evidence import COVERAGE_SHORTFALL, clearly_above
from gridseer.online_rate.forecast.recent import NAIVE_METHODS
from gridseer.online_rate.options import EVERY_OTHER, ForecastOptions
from gridseer.online_rate.tabulation.answers import UNASSIGNED

WEEK_DAYS, RECENT_DAYS = 7, 28
# A forecast is off when its error exceeds that of the best naive method by this share.
WORSE_BY = 0.2
POINTS = 100


def score_forecasts(
    outlooks: Sequence[dict[str, Any]], rates: Sequence[Any]
) -> tuple[ForecastScore | None, list[Finding]]:
    cases = _cases(outlooks, rates) if outlooks and rates else pd.DataFrame()
    if cases.empty:
        return None, []
    level = ForecastOptions.model_fields["level"].default
    errors = cases[["value", *NAIVE_METHODS]].sub(cases["actual"], axis=0).abs() * POINTS
    best = errors[NAIVE_METHODS].mean().idxmin()
    is_inside = cases["actual"].between(cases["lower"], cases["upper"])
    targeted = cases.dropna(subset="breach_probability")
    briers = (
        targeted[["breach_probability", "recent_share"]].sub(targeted["actual"] < targeted["threshold"], axis=0) ** 2
    )
    brier, naive_brier = briers["breach_probability"], briers["recent_share"]

    def daily(figures: pd.Series) -> pd.Series:
        return figures.groupby(cases["date"]).mean()

    faults = []
    if clearly_above(daily(errors["value"] - errors[best]), WORSE_BY * errors[best].mean()):
        faults.append(f"missed by {errors['value'].mean():.2f} points, and the {best} by {errors[best].mean():.2f}")
    if clearly_above(level - daily(is_inside), COVERAGE_SHORTFALL):
        faults.append(f"held {is_inside.mean():.0%} of the rates within bounds that should hold {level:.0%}")
    if len(targeted) and clearly_above(daily(brier - naive_brier), WORSE_BY * max(naive_brier.mean(), 0.01)):
        faults.append("told a miss of the target worse than the recent share of bad days did")
    score = ForecastScore(
        days=cases["date"].nunique(),
        forecasts=len(cases),
        error=float(errors["value"].mean()),
        naive_errors={name: float(errors[name].mean()) for name in NAIVE_METHODS},
        level=level,
        coverage=float(is_inside.mean()),
        brier=float(brier.mean()) if len(targeted) else None,
        naive_brier=float(naive_brier.mean()) if len(targeted) else None,
        off=bool(faults),
    )
    message = f"The outlooks {'; and '.join(faults)}. Look for a change in the fleet, and trust them less for now."
    return score, [Finding(code="forecasts_off", message=message.replace("_", " "))] if faults else []


def _cases(outlooks: Sequence[dict[str, Any]], rates: Sequence[Any]) -> pd.DataFrame:
    """Return a row for each forecast of a day that has been counted since, with what the naive methods said."""
    table = pd.DataFrame(rates)
    counts = table.assign(date=pd.to_datetime(table["date"]), group=table.get("group", UNASSIGNED))
    online, expected = (counts.pivot(index="date", columns="group", values=name) for name in ("online", "expected"))
    actual = (online / expected).assign(**{EVERY_OTHER: online.sum(axis=1) / expected.sum(axis=1)}).asfreq("D")
    first_day, by_name = actual.index[0], {name: column.to_numpy() for name, column in actual.items()}
    rows = []
    for outlook in outlooks:
        origin = (pd.Timestamp(outlook["origin"]) - first_day).days
        for one in outlook["districts"] or [outlook]:
            own = by_name.get(one.get("district", EVERY_OTHER))
            if own is not None and 0 <= origin < len(own):
                rows += _own_cases(one, own[: origin + 1], own[origin + 1 :])
    return pd.DataFrame(rows)


def _own_cases(outlook: dict[str, Any], past: np.ndarray, later: np.ndarray) -> list[dict[str, Any]]:
    known, threshold = past[~np.isnan(past)], outlook.get("threshold", np.nan)
    if len(known) < WEEK_DAYS:
        return []
    week = np.where(np.isnan(past[-WEEK_DAYS:]), known[-1], past[-WEEK_DAYS:])
    naive = {"last_value": known[-1], "week_median": np.median(known[-WEEK_DAYS:]), "threshold": threshold}
    naive["recent_share"] = (known[-RECENT_DAYS:] < threshold).mean()
    return [
        {"breach_probability": np.nan, **day, **naive, "same_weekday": week[ahead % WEEK_DAYS], "actual": actual}
        for ahead, (day, actual) in enumerate(zip(outlook["forecasts"], later, strict=False))
        if not np.isnan(actual)
    ]
