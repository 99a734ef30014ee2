"""Keep the fleet's forecast in agreement with its districts', which come from a model of their own."""

import numpy as np

from gridseer.online_rate.answers import DistrictForecast, Outlook

# Medians don't quite add up, so the fleet's may lie this far from its districts' mean.
MOST_GAP = 0.002
MOST_SIZE_GAP = 0.02
EVEN_CHANCE = 0.5


def reconcile(fleet: Outlook, districts: list[DistrictForecast], full: float) -> None:
    """Move the fleet's figures to its districts', unless yesterday's rates show that they are only a part of it."""
    if not districts:
        return
    sizes = [district.get("meters_expected", 0) for district in districts]
    weights = sizes if any(sizes) else None
    latest = np.average([district["latest_rate"] for district in districts], weights=weights)
    is_whole = abs(sum(sizes) - fleet.get("meters_expected", 0)) <= MOST_SIZE_GAP * sum(sizes)
    if not is_whole or abs(latest - fleet["past"][-1]["value"]) > MOST_GAP * full:
        return
    means = np.average([[day["value"] for day in one["forecasts"]] for one in districts], axis=0, weights=weights)
    for day, mean in zip(fleet["forecasts"], means.tolist(), strict=True):
        value = round(min(max(day["value"], mean - MOST_GAP * full), mean + MOST_GAP * full), 8)
        if value == day["value"]:
            continue
        day["value"], day["lower"], day["upper"] = value, min(day["lower"], value), max(day["upper"], value)
        if "meters_expected" in fleet:
            day["meters_offline"] = round(fleet["meters_expected"] * (1 - value / full))
        if "threshold" in fleet:
            side = max if value < fleet["threshold"] else min
            day["breach_probability"] = side(day["breach_probability"], EVEN_CHANCE)
            fleet["breach_probability"] = max(fleet["breach_probability"], day["breach_probability"])
    if all("expected_meter_days_lost" in district for district in districts):
        fleet["expected_meter_days_lost"] = round(sum(one["expected_meter_days_lost"] for one in districts), 1)
