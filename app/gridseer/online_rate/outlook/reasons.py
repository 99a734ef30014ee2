"""Say in a dispatcher's words what is going on in a district, or in the fleet."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.online_rate.answers import Outlook
from gridseer.online_rate.durations import counted_days
from gridseer.online_rate.forecast.recent import USUAL_DAYS

RISEN_FACTOR = 2.0


def outlook_reason(outlook: Outlook, shift: float, age: int, full: float) -> str:
    rates = np.array([day["value"] for day in outlook["past"]])
    misses = int((rates < outlook.get("threshold", 0)).sum())
    if shift < 0:
        facts = [f"Down {-100 * shift:.1f} points for {counted_days(age)}"]
    elif shift > 0:
        facts = [f"Back up {100 * shift:.1f} points for {counted_days(age)}"]
    else:
        facts = [f"Usually at {100 * np.median(rates) / full:.1f} %"]
    for cause in outlook["causes"]:
        if cause["points_lost"] > 0 and cause["recent"] > RISEN_FACTOR * cause["usual"] >= 0 and shift < 0:
            facts.append(f"{cause['name']} is at {cause['recent']:.4g}, against a usual {cause['usual']:.4g}")
            break
    if misses:
        facts.append(f"under its target on {misses} of the last {counted_days(len(rates))}")
    return "; ".join(facts) + "."


def outage_finding(subject: str, rates: FloatArray, age: int, lasting: float, origin: str) -> Finding:
    """`rates` end on the origin."""
    latest, usual = rates[~np.isnan(rates)][-1], np.nanmedian(rates[-age - USUAL_DAYS : -age])
    message = (
        f"{subject} is at {100 * latest:.1f} %, against a usual {100 * usual:.1f} %, and has been "
        f"down for {counted_days(age)}. The chance that this goes on for another day is about {100 * lasting:.0f} %."
    )
    if age > 1:
        return Finding(code="outage_in_progress", message=message, at=origin)
    message += " If the day is only half collected, send today's date in `as_of`."
    return Finding(code="outage_in_progress", message=message, at=origin, fields=["as_of"])
