"""How complete each meter's days are, for the online rate and the work list."""

from datetime import date

import numpy as np
import pandas as pd

from gridseer.error_codes import no_data_codes
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.run.steadiness import UNTOUCHED, Draft
from gridseer.fleets.run.steps import Steps
from gridseer.fleets.run.window import Window
from gridseer.readings import Quality
from gridseer.timeline.units import DAY_SECONDS, day_number


class Attendances:
    """As in `tabulate`, a meter counts by its fullest channel, and only measured readings count."""

    def __init__(self, window: Window) -> None:
        self._window, plan = window, window.part.plan
        self._day_of_step = window.part.days.days_of(window.axis.instants)
        self._end_day = day_number(date.fromisoformat(plan.as_of))
        self._first_new_day = day_number(date.fromisoformat(plan.previous_as_of or plan.first_date))
        self._days_of_meter: dict[str, set[int]] = {}

    def recount(self, meter: str, draft: Draft, merged: Steps, old: Steps) -> None:
        """Note the days of a series that are new, or whose readings or service have changed."""
        days = self._day_of_step[draft.first :]
        is_news = (draft.touched != UNTOUCHED) | (merged["in_service"] != old["in_service"])
        is_news |= (days >= self._first_new_day) & merged["in_service"]
        self._days_of_meter.setdefault(meter, set()).update(np.unique(days[is_news & (days < self._end_day)]).tolist())

    @property
    def first_day(self) -> int:
        return min((min(days) for days in self._days_of_meter.values() if days), default=NEVER)

    def rows(self) -> pd.DataFrame:
        """A complete day needs a row only to take back an earlier one."""
        first_day, rows = int(self._day_of_step[0]), []
        places = self._day_of_step - first_day
        due, channels = np.bincount(places), self._window.series.groupby("meter_id").indices
        for meter, days in self._days_of_meter.items():
            counts = [np.bincount(places, self._measured(int(at))) for at in channels[meter]]
            completeness = np.max(counts, axis=0) / due
            rows += [
                (meter, "", day * DAY_SECONDS, share)
                for day in sorted(days)
                if (share := completeness[day - first_day]) < 1 or day < self._first_new_day
            ]
        return pd.DataFrame(rows, columns=["meter_id", "channel", "instant", "completeness"])

    def _measured(self, at: int) -> np.ndarray:
        values, quality = self._window.values[at], self._window.column("quality", at, Quality.MEASURED)
        measured: np.ndarray = np.isfinite(values) & (quality == Quality.MEASURED) & ~no_data_codes(values)
        return measured
