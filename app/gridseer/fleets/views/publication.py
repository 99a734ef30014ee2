"""A fleet as one run left it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput, NotFound
from gridseer.fleets.days import FleetDays
from gridseer.fleets.layers.layout import NEVER, Layer, Selection, parts_for, slot_of, slots_of
from gridseer.fleets.layers.reading import Layers, series_places
from gridseer.fleets.records.files import listed_files
from gridseer.fleets.records.fleets import fleet_row, options_of
from gridseer.fleets.records.runs import run_row
from gridseer.storage.store import Store
from gridseer.timeline.periods import CalendarDay
from gridseer.training import Options

STEPS_AT_ONCE = 600_000

MeterName = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class OfRun(Options):
    run: int | None = Field(
        default=None, ge=1, lt=2**31, description="Read as this run left it. By default, the latest."
    )


class OfMeter(OfRun):
    meter_id: MeterName | None = Field(default=None, description="One meter. By default, all.")


class OfDays(OfRun):
    start: CalendarDay | None = Field(default=None, description="The first day. By default, the fleet's first.")
    end: CalendarDay | None = Field(default=None, description="The day after the last. By default, the run's `as_of`.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.start and self.end and self.end <= self.start:
            raise ValueError("`end` must be after `start`. For one whole day, `end` is the next day.")
        return self


class OfMeterDays(OfMeter, OfDays):
    pass


class Publication:
    def __init__(self, store: Store, fleet: str, run: int | None) -> None:
        self.store, self.fleet = store, fleet
        self.run = run_row(store.db, fleet, run)
        self.number: int = self.run["number"]
        self.options = options_of(self.run)
        self.days = FleetDays.of(self.options)
        self.kept_from: date = fleet_row(store.db, fleet)["kept_from"] or date.min
        self.layers = Layers(store.files, listed_files(store.db, fleet))

    def dates(self, query: OfDays) -> tuple[date, date]:
        return query.start or max(self.run["first_day"], self.kept_from), query.end or self.run["as_of"]

    def energy_unit(self, unit: str) -> str:
        return f"{unit}h" if self.options.kind == "power" and unit else unit

    def selection(self, meters: Sequence[str] | None = None, **limits: int) -> Selection:
        own = Selection(**{"last_number": self.number, **limits})  # type: ignore[arg-type]
        return own if meters is None else replace(own, meters=set(meters), slots=slots_of(meters))

    @cached_property
    def _all_series(self) -> pd.DataFrame:
        """In order of meter within each part, so that a page of them lies in few files."""
        series = self.layers.latest("series", self.selection())
        firsts = [first for first, _ in parts_for(series["meter_id"].nunique(), self.options.steps_a_day)]
        series["part"] = np.searchsorted(firsts, series["slot"], "right")
        return series.sort_values("part", kind="stable").astype(dict.fromkeys(("meter_id", "channel", "unit"), object))

    def series(self, meter_id: str | None) -> pd.DataFrame:
        """Return all series, or one meter's."""
        if meter_id is None:
            return self._all_series
        own = self.layers.latest("series", replace(self.selection([meter_id]), slots=slots_of([meter_id])))
        if own.empty:
            message = f"Run {self.number} has no meter {shown(meter_id)}. Check the id, or start a run if it is new."
            raise NotFound(message, "unknown_meter", ["meter_id"])
        return own.assign(part=slot_of(meter_id)).astype(dict.fromkeys(("meter_id", "channel", "unit"), object))

    def serving(self, meter_id: str | None, start: int, end: int) -> pd.DataFrame:
        series = self.series(meter_id)
        return series[(series["first_step"] < end) & (series["out_from"] > start)]

    def one_series(self, meter_id: str, channel: str | None) -> pd.DataFrame:
        series = self.series(meter_id)
        live = series[series["first_step"] < NEVER]
        chosen = (live if len(live) else series) if channel is None else series[series["channel"] == channel]
        if len(chosen) != 1:
            names = ", ".join(map(shown, series["channel"]))
            raise InvalidInput(f"Set `channel` to one of this meter's: {names}.", "unknown_channel", ["channel"])
        return chosen

    def each(
        self, layer: Layer, series: pd.DataFrame, columns: Sequence[str] | None = None, **limits: int
    ) -> Iterator[tuple[dict[Any, Any], pd.DataFrame]]:
        """Give each series with its newest row for each step, reading a bounded number of them at once."""
        start = max(limits.get("start", -NEVER), self.days.start(self.run["first_day"]))
        end = min(limits.get("end", NEVER), self.days.end(self.run["as_of"]))
        at_once = max(STEPS_AT_ONCE * self.days.step.seconds // max(end - start, 1), 1)
        for _, part in series.groupby("part"):
            for first in range(0, len(part), at_once):
                some = part.iloc[first : first + at_once]
                rows = self.layers.latest(layer, self.selection(list(some["meter_id"]), **limits), columns)
                places = series_places(rows, some)
                rows, places = rows[places >= 0], places[places >= 0]
                edges = np.searchsorted(places, np.arange(len(some) + 1))
                for own, low, high in zip(some.to_dict("records"), edges, edges[1:], strict=False):
                    yield own, rows.iloc[low:high]
