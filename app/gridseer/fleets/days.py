"""A fleet's days and steps. Days count from 1970, and instants are seconds since then."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from gridseer.arrays import IntArray
from gridseer.fleets.options import FleetOptions
from gridseer.timeline.axis import Axis, axis_through
from gridseer.timeline.clock import Clock
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS, date_of, day_number


@dataclass(frozen=True)
class FleetDays:
    clock: Clock
    step: Step
    closed: bool  # a register's days end with the reading at their last midnight

    @classmethod
    def of(cls, options: FleetOptions) -> Self:
        return cls(Clock(options.timezone), Step.parse(options.step), options.kind == "register")

    def midnights(self, days: IntArray) -> IntArray:
        return self.clock.passes(days * DAY_SECONDS)[0]

    def start(self, day: date) -> int:
        return int(self.midnights(np.array([day_number(day)]))[0])

    def end(self, day: date) -> int:
        """Return the first instant that the days before `day` don't hold."""
        return self.start(day) + self.closed

    def wall(self, instants: IntArray) -> IntArray:
        return instants + self.clock.offsets(instants)

    def days_of(self, instants: IntArray) -> IntArray:
        return self.wall(instants) // DAY_SECONDS

    def date_at(self, instant: int) -> date:
        return date_of(self.days_of(np.array([instant]))[0])

    def step_after(self, instant: int) -> int:
        day = int(self.days_of(np.array([instant]))[0])
        edges = self.axis(day, day + 1).edges
        return int(edges[np.searchsorted(edges, instant, "right")])

    def axis(self, first_day: int, end_day: int) -> Axis:
        midnights = self.midnights(np.arange(first_day, end_day + 1))
        through = axis_through(midnights, self.step, self.clock, None, self.closed)
        return through if self.closed else Axis(self.clock, self.step, through.edges[:-1])
