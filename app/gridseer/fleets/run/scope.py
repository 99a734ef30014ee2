"""One part of a run, with its dates as instants."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from gridseer.arrays import IntArray
from gridseer.fleets.days import FleetDays
from gridseer.fleets.layers.layout import Selection
from gridseer.fleets.layers.reading import Layers
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.run.plan import PlannedDecision, RunPlan
from gridseer.gaps.facts import ChannelFacts, FactsByMeter, MeterFacts


def facts_of(entries: list[dict[str, object]], meter_id: str, channel: str) -> MeterFacts:
    return FactsByMeter(map(ChannelFacts.model_validate, entries)).of(meter_id, channel)


@dataclass(frozen=True)
class RunPart:
    plan: RunPlan
    layers: Layers

    @cached_property
    def options(self) -> FleetOptions:
        return self.plan.options

    @cached_property
    def days(self) -> FleetDays:
        return FleetDays.of(self.options)

    def midnight(self, day: str) -> int:
        return self.days.start(date.fromisoformat(day))

    @cached_property
    def start(self) -> int:
        return self.midnight(self.plan.first_date)

    @cached_property
    def new_from(self) -> int:
        """The first instant that no earlier run reached."""
        previous = self.plan.previous_as_of
        return self.midnight(previous) + self.days.closed if previous else self.start

    @cached_property
    def end(self) -> int:
        return self.midnight(self.plan.as_of) + self.days.closed

    @cached_property
    def changed_deliveries(self) -> IntArray:
        """Those that have arrived or been withdrawn since the run before."""
        return np.setxor1d(self.plan.deliveries, self.plan.earlier_deliveries).astype(np.int64)

    @cached_property
    def decisions(self) -> dict[tuple[str, str], list[PlannedDecision]]:
        by_series: dict[tuple[str, str], list[PlannedDecision]] = {}
        for decision in self.plan.decisions:
            by_series.setdefault((decision["meter_id"], decision["channel"]), []).append(decision)
        return by_series

    def known(self, meter_id: str, what: str, before: bool = False) -> list[dict[str, Any]]:
        """Return a meter's `roster` entries or its `facts`: as they are, or as the run before saw them."""
        meter = self.plan.meters.get(meter_id)
        known = meter and (meter["settled"] if before else meter["known"])
        return known.get(what, []) if known else []

    def has_changed(self, meter_id: str, what: str) -> bool:
        return self.known(meter_id, what) != self.known(meter_id, what, before=True)

    def selection(self, **limits: Any) -> Selection:
        return Selection(self.plan.slots, **limits)
