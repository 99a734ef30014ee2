"""Give each district its threshold and its outlook, and rank them by who needs a crew first."""

import numpy as np

from gridseer.columns.cells import column_key, shown
from gridseer.columns.rows import near_names
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.answers import DistrictForecast, Outlook, RecentCause
from gridseer.online_rate.daily.panel import BORROWING_DAYS, Panel
from gridseer.online_rate.options import EVERY_OTHER, Thresholds
from gridseer.online_rate.outlook.outlook import RECENT_DAYS

MOST_DAYS_BEHIND = 14


def thresholds_by_name(given: Thresholds | None, districts: list[str]) -> dict[str, float]:
    """Return fractions under the districts' own spellings, and under `*` for the fleet and all others."""
    if not isinstance(given, dict):
        given = {} if given is None else {EVERY_OTHER: given}
    spellings = {column_key(name): name for name in districts} | {name: name for name in (*districts, EVERY_OTHER)}
    thresholds = {}
    for name, threshold in given.items():
        if (own := spellings.get(name) or spellings.get(column_key(name))) is None:
            hint = near_names(name, districts).replace("columns", "districts") or " There are no districts."
            raise InvalidInput(
                f"`threshold` names {shown(name)}, which is not a district.{hint}",
                "unknown_district",
                fields=["threshold"],
            )
        thresholds[own] = threshold / 100 if threshold > 1 else threshold
    return thresholds


def fleet_threshold(thresholds: dict[str, float], districts: Panel | None) -> float | None:
    """Without one of its own, the fleet's target is what its districts' targets add up to."""
    if EVERY_OTHER in thresholds or not districts or not thresholds.keys() >= set(districts.names):
        return thresholds.get(EVERY_OTHER)
    sizes = np.nan_to_num(districts.known_sizes[-1])
    return float(np.average([thresholds[name] for name in districts.names], weights=sizes if sizes.any() else None))


def active_districts(panel: Panel) -> tuple[list[int], list[Finding]]:
    """Return the districts that can be forecast, and say what is special about any."""
    active, findings = [], []
    for place, name in enumerate(panel.names):
        days = np.flatnonzero(~np.isnan(panel.rates[:, place]))
        behind = len(panel.rates) - 1 - days.max(initial=-MOST_DAYS_BEHIND - 1)
        if panel.known_sizes[-1, place] == 0 or behind > MOST_DAYS_BEHIND:
            reason = f"it has no meters expected, or no rate in the last {MOST_DAYS_BEHIND} days"
            findings.append(Finding(code="district_left_out", message=f"{name!r} has no forecast: {reason}."))
            continue
        active.append(place)
        if behind:
            last = panel.iso_dates(days[-1:])[0]
            message = f"The last rate of {name!r} is from {last}, so its forecast knows nothing of the days since."
            findings.append(Finding(code="district_behind", message=message, at=last))
        if len(days) < BORROWING_DAYS:
            message = (
                f"{name!r} has only {len(days)} days of history, so its forecast borrows from the other districts."
            )
            findings.append(Finding(code="district_borrows", message=message))
    return active, findings


def absent_districts(history: Panel, trained: Panel) -> list[Finding]:
    """Name the districts that were reporting when the model was trained, and that the history doesn't mention."""
    sent = set(map(column_key, history.names))
    reporting = (trained.names[place] for place in active_districts(trained)[0])
    return [
        Finding(code="district_left_out", message=f"{name!r} has no forecast: `history` has nothing about it.")
        for name in reporting
        if column_key(name) not in sent
    ]


def ranked(
    panel: Panel, outlooks: dict[int, Outlook], fleet_causes: list[RecentCause] | None, full: float, by_loss: bool
) -> list[DistrictForecast]:
    """`fleet_causes` is given for paired districts, and stands in where they have no causes of their own."""
    districts = []
    for place, outlook in outlooks.items():
        rates = panel.rates[~np.isnan(panel.rates[:, place]), place]
        if fleet_causes is not None:
            own = {cause.name for cause in panel.causes if cause.kind == "count"}
            causes = [cause for cause in outlook["causes"] if cause["name"] in own]
            outlook["causes"] = causes or [_offline(panel, place), *fleet_causes]
        latest_rate = round(float(rates[-1] * full), 8)
        districts.append(
            DistrictForecast(
                district=panel.names[place], rank=0, latest_rate=latest_rate, history_days=len(rates), **outlook
            )
        )
    districts.sort(key=_urgency)
    if by_loss:
        districts.sort(key=lambda district: -district.get("expected_meter_days_lost", 0.0))
    for rank, district in enumerate(districts, 1):
        district["rank"] = rank
    return districts


def _offline(panel: Panel, place: int) -> RecentCause:
    rated = ~np.isnan(panel.rates[:, place])
    shares = 1 - panel.rates[rated, place]
    meters = shares * panel.sizes[rated, place]
    return RecentCause(
        name="offline",
        scope="district",
        recent=round(float(meters[-RECENT_DAYS:].mean()), 4),
        usual=round(float(np.median(meters)), 4),
        points_lost=round(100 * float(shares[-RECENT_DAYS:].mean()), 3),
    )


def _urgency(district: DistrictForecast) -> tuple[float, float]:
    """Among equally likely breaches, the deepest shortfall comes first."""
    lowest = min(day["value"] for day in district["forecasts"])
    return -district.get("breach_probability", -1.0), lowest - district.get("threshold", 0.0)
