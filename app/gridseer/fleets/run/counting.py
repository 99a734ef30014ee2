"""Count a fleet's online rate and rank its offline meters, from the log that its parts keep."""

from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gridseer.fleets.days import FleetDays
from gridseer.fleets.layers.layout import NEVER, Selection
from gridseer.fleets.layers.reading import Layers
from gridseer.fleets.records.runs import COUNTS, NO_GROUP
from gridseer.fleets.run.plan import RunPlan
from gridseer.online_rate.tabulation.answers import UNASSIGNED
from gridseer.online_rate.tabulation.missed import MissedLog, missed_log
from gridseer.online_rate.tabulation.options import RosterEntry
from gridseer.online_rate.tabulation.tabulate import count_days
from gridseer.online_rate.worklist.answers import Worklist
from gridseer.online_rate.worklist.options import WorklistOptions
from gridseer.online_rate.worklist.worklist import DailyEnergy, worklist
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, date_of, day_number

WORKLIST_LOG_DAYS = 365


class FleetLog:
    """`layers` must list the files of this run too."""

    def __init__(self, plan: RunPlan, layers: Layers) -> None:
        self._plan, self._layers = plan, layers
        self._first_day = date.fromisoformat(plan.first_date)
        self._last_day = date.fromisoformat(plan.as_of) - timedelta(days=1)
        series = layers.latest("series", Selection())
        self._series = series[series["first_step"] < NEVER]
        self._roster = self._stays()

    def changed_counts(self, recount_from: int, stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Return the counts by day and group that differ from the stored ones, from the day numbered `recount_from`."""
        first_day = max(date_of(min(recount_from, day_number(self._last_day))), self._first_day)
        latest = {(row["day"], row["group"]): [row[name] for name in COUNTS] for row in stored}
        counted = {key: [0] * len(COUNTS) for key in latest if key[0] >= first_day.isoformat()}
        for row in count_days(self._log(first_day)):
            group, counts = row.get("group", UNASSIGNED), [row[name] for name in COUNTS]  # type: ignore[literal-required]
            if row["expected"]:
                counted[row["date"], NO_GROUP if group == UNASSIGNED else group] = counts
        return [
            {"day": day, "group": group, "run": self._plan.run, **dict(zip(COUNTS, counts, strict=True))}
            for (day, group), counts in counted.items()
            if counts != latest.get((day, group))
        ]

    @cached_property
    def last_year(self) -> MissedLog:
        return self._log(max(self._last_day - timedelta(days=WORKLIST_LOG_DAYS - 1), self._first_day))

    def worklist(self) -> Worklist:
        known = self._series[self._series["usual_power"] > 0].sort_values("usual_power")
        energy = {
            meter: DailyEnergy(power * DAY_SECONDS / HOUR_SECONDS, unit + "h" if unit.endswith("W") else unit)
            for meter, power, unit in zip(known["meter_id"], known["usual_power"], known["unit"], strict=True)
        }
        return worklist(self.last_year, WorklistOptions(), energy)

    def _log(self, first_day: date) -> MissedLog:
        rows = self._layers.latest("missed", Selection(start=day_number(first_day) * DAY_SECONDS))
        rows = rows[(rows["completeness"] < 1) & rows["meter_id"].isin(self._series["meter_id"])]
        dates = rows["instant"].to_numpy().astype("datetime64[s]")
        missed = pd.DataFrame(
            {"meter_id": rows["meter_id"].astype(object), "date": dates, "completeness": rows["completeness"]}
        )
        return missed_log(self._roster, missed, first_day, self._last_day)

    def _stays(self) -> list[RosterEntry]:
        """Return the roster as it applies: every meter, from its first published step."""
        first_steps = self._series.groupby("meter_id", observed=True)["first_step"].min()
        first_days = FleetDays.of(self._plan.options).days_of(first_steps.to_numpy(np.int64))
        entries = []
        for meter_id, first_day in zip(first_steps.index, map(date_of, first_days), strict=True):
            meter = self._plan.meters.get(meter_id)
            stated = meter["known"].get("roster") if meter and meter["known"] else None
            for stay in map(RosterEntry.model_validate, stated or [{"meter_id": meter_id}]):
                installed = max(stay.installed or first_day, first_day)
                if not stay.removed or stay.removed > installed:
                    group = stay.group or (meter["group"] if meter else None)
                    entries.append(
                        stay.model_copy(update={"meter_id": meter_id, "installed": installed, "group": group})
                    )
        return entries
