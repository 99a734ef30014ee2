"""The work list: yesterday's offline meters, grouped into visits and ranked by what a visit would save."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.online_rate.durations import counted_days
from gridseer.online_rate.tabulation.answers import UNASSIGNED
from gridseer.online_rate.tabulation.missed import MissedLog
from gridseer.online_rate.worklist.answers import Incident, OfflineMeter, Worklist
from gridseer.online_rate.worklist.incidents import find_incidents
from gridseer.online_rate.worklist.options import WorklistOptions
from gridseer.online_rate.worklist.outages import OfflineDays, offline_days
from gridseer.online_rate.worklist.prognosis import fit_prognosis
from gridseer.online_rate.worklist.reasons import meter_reason, ranking_of
from gridseer.online_rate.worklist.trial import LEAST_TREE_WEIGHT, replay
from gridseer.timeline.units import date_of


class DailyEnergy(NamedTuple):
    amount: float
    unit: str = ""


def worklist(log: MissedLog, options: WorklistOptions, energy: Mapping[str, DailyEnergy] | None = None) -> Worklist:
    """List the meters that are offline on the log's last day. `energy` is what each usually measures."""
    answer = Worklist(
        as_of=date_of(log.last_day + 1).isoformat(),
        days=options.days,
        meters_offline=int((log.days == log.last_day).sum()),
        meters=[],
        incidents=[],
        ranking=ranking_of(None),
        findings=log.findings + _empty_day(log),
    )
    if not len(log.days):
        return answer
    offline = offline_days(log)
    replayed = replay(offline, log.last_day, options.days, options.visits)
    answer["ranking"] = ranking_of(replayed)
    rows = np.flatnonzero(log.days == log.last_day)
    if not len(rows):
        return answer

    prognosis = fit_prognosis(offline, log.last_day, options.days)
    by_age = prognosis.from_age(offline, rows)
    weight = replayed.tree_weight if replayed else LEAST_TREE_WEIGHT
    outcomes = by_age + weight * (prognosis.from_trees(offline, rows) - by_age)
    meters = [
        _meter(log, offline, int(row), outcome, options.days) for row, outcome in zip(rows, outcomes, strict=True)
    ]
    for row, meter in zip(rows, meters, strict=True):
        if usual := (energy or {}).get(meter["meter_id"]):
            _add_energy(meter, usual, offline.completeness[row + 1 - meter["days_offline"] : row + 1])
    worth = outcomes[:, 0]
    if answer["ranking"]["rule"] == "longest_first":
        worth = prognosis.rising_with_age(offline, rows)
    incidents = [np.searchsorted(rows, members) for members in find_incidents(log, offline)]
    for rank, visit in enumerate(_visits(meters, worth, incidents)[: options.visits], 1):
        for place in visit:
            meter = meters[place]
            meter["rank"], meter["incident"] = rank, len(visit) > 1
            meter["reason"] = meter_reason(log, offline, rows[place], meter["return_probability"], len(visit) - 1)
            answer["meters"].append(meter)
        if len(visit) > 1:
            answer["incidents"].append(_incident([meters[place] for place in visit]))
    return answer


def _visits(meters: list[OfflineMeter], worth: FloatArray, incidents: list[IntArray]) -> list[list[int]]:
    """Return each visit's places in `meters`. An incident is worth all its meters, since one visit may mend them."""
    in_incident = {int(place) for members in incidents for place in members}
    visits = [sorted(members.tolist(), key=lambda place: -meters[place]["expected_days_lost"]) for members in incidents]
    visits += [[place] for place in range(len(meters)) if place not in in_incident]

    def priority(visit: list[int]) -> tuple[float, int, float, float]:
        first = meters[visit[0]]
        return worth[visit].sum(), first["days_offline"], first["expected_days_lost"], first.get("daily_energy", 0.0)

    return sorted(visits, key=priority, reverse=True)


def _meter(log: MissedLog, offline: OfflineDays, row: int, outcome: FloatArray, days_ahead: int) -> OfflineMeter:
    group, age = log.group_names[offline.groups[row]], int(offline.days_offline[row])
    return OfflineMeter(
        meter_id=log.meter_ids[offline.meters[row]],
        group=None if group == UNASSIGNED else group,
        rank=0,
        incident=False,
        offline_since=date_of(log.last_day + 1 - age).isoformat(),
        days_offline=age,
        completeness=round(float(offline.completeness[row]), 4),
        expected_days_lost=round(float(days_ahead * outcome[0]), 3),
        return_probability=round(float(1 - outcome[1]), 3),
        reason="",
    )


def _add_energy(meter: OfflineMeter, usual: DailyEnergy, completeness: FloatArray) -> None:
    meter["daily_energy"] = round(usual.amount, 4)
    meter["energy_unmeasured"] = round(usual.amount * float((1 - completeness).sum()), 4)
    meter["expected_energy_lost"] = round(usual.amount * float(1 - completeness[-1]) * meter["expected_days_lost"], 4)
    if usual.unit:
        meter["energy_unit"] = usual.unit


def _incident(meters: list[OfflineMeter]) -> Incident:
    first = meters[0]
    return Incident(
        rank=first["rank"],
        group=first["group"] or UNASSIGNED,
        offline_since=first["offline_since"],
        meter_ids=[meter["meter_id"] for meter in meters],
        expected_days_lost=round(sum(meter["expected_days_lost"] for meter in meters), 3),
        reason=f"{len(meters):,} meters failed together and have been offline for "
        f"{counted_days(first['days_offline'])}. One visit may mend them all.",
    )


def _empty_day(log: MissedLog) -> list[Finding]:
    """An empty list is good news, unless the log stops short of `as_of`."""
    if not len(log.days) or log.days.max() == log.last_day:
        return []
    yesterday, latest = date_of(log.last_day), date_of(log.days.max())
    message = f"No meter lacked readings on {yesterday}. The last day on which one did is {latest}."
    return [Finding(code="none_offline", message=message, at=latest.isoformat(), fields=["as_of"])]
