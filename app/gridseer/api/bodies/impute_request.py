"""The bodies of the gap-fill routes, and how their series become grids."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StrictFloat, model_validator

from gridseer.arrays import FloatArray
from gridseer.errors import InvalidInput
from gridseer.gaps.batch import BatchMeter
from gridseer.gaps.evaluate import EvaluateOptions
from gridseer.gaps.facts import NO_FACTS, MeterFacts
from gridseer.gaps.grid import MeterGrid, grid_from_stamps, grid_from_start, no_readings
from gridseer.gaps.options import MAX_REFERENCES, FillOptions, MeterId, MeterOptions
from gridseer.gaps.result import CodeArray
from gridseer.readings import Quality, Readings
from gridseer.timeline.axis import MAX_STEPS
from gridseer.timeline.clock import wall_seconds
from gridseer.timeline.periods import Period
from gridseer.timeline.steps import Step
from gridseer.training import Options

MAX_SERIES = 10_000
MAX_SERIES_IN_DETAIL = 20  # for `explain` and for evaluation, which do far more for each
QUALITIES = {
    None: Quality.MEASURED,
    "measured": Quality.MEASURED,
    "estimated": Quality.ESTIMATED,
    "suspect": Quality.SUSPECT,
}

Values = Annotated[list[StrictFloat | None], Field(max_length=MAX_STEPS, fail_fast=True)]
Timestamps = Annotated[list[datetime], Field(max_length=MAX_STEPS, fail_fast=True)]
Qualities = Annotated[
    list[Literal["measured", "estimated", "suspect"] | None], Field(max_length=MAX_STEPS, fail_fast=True)
]


class RegisterReading(Options):
    timestamp: datetime = Field(description="When the dial was read: at the start or end of one of the steps.")
    value: StrictFloat = Field(description="The dial, in the unit of the intervals.")


class Series(Options):
    """One meter's readings: `start`, `step` and `values`, or `timestamps` and `values`."""

    meter_id: MeterId = Field(description="Your name for the meter or channel.")
    start: datetime | None = Field(
        default=None, description="The stamp of the first value, with or without a UTC offset."
    )
    step: str | None = Field(
        default=None,
        max_length=32,
        description="ISO 8601, from PT1M to P1M or P1Y. With `timestamps` it can be left out.",
    )
    timestamps: Timestamps | None = Field(
        default=None, description="One for each value; an interval's stamp is its start. Absent times are gaps too."
    )
    values: Values = Field(description="The readings. `null` is a gap, and zero is a reading.")
    quality: Qualities | None = Field(
        default=None,
        description="The source's mark on each value. Nothing is learned from `estimated` or `suspect` ones.",
    )
    reference_meters: list[MeterId] | None = Field(
        default=None,
        max_length=MAX_REFERENCES,
        description="Replaces the request's `reference_meters` for this series.",
    )

    def meter(self, options: MeterOptions, period: Period | None) -> BatchMeter:
        return BatchMeter(self.grid(options, period), NO_FACTS, self.reference_meters)

    def grid(self, options: MeterOptions, period: Period | None) -> MeterGrid:
        self._check_shape()
        values, step = np.array(self.values, float), None if self.step is None else Step.parse(self.step)
        quality = None if self.quality is None else np.array([QUALITIES[mark] for mark in self.quality], np.uint8)
        if not self.values and not (step and period):
            raise no_readings(self.meter_id)
        if self.timestamps:
            readings = as_readings(self.meter_id, self.timestamps, values, quality, step)
            return grid_from_stamps(readings, options, period)
        start = self.start or (period.start if period and not self.values else None)
        if start is None or step is None:
            raise InvalidInput(
                "Give `start` and `step`, or `timestamps`, to say when the values were read.",
                "no_times",
                fields=["step"],
            )
        return grid_from_start(self.meter_id, start, step, values, quality, options, period)

    def _check_shape(self) -> None:
        if self.start is not None and self.timestamps is not None:
            raise InvalidInput("Give `start` or `timestamps`, not both.", "start_and_timestamps")
        for name, entries in (("timestamps", self.timestamps), ("quality", self.quality)):
            if entries is not None and len(entries) != len(self.values):
                raise InvalidInput(
                    f"`{name}` has {len(entries)} entries and `values` has {len(self.values)}. "
                    "Give one for each value, with null in `values` for a gap.",
                    "length_mismatch",
                )


class SeriesToFill(Series):
    register_readings: list[RegisterReading] = Field(
        default=[],
        max_length=MAX_STEPS,
        fail_fast=True,
        description="For `interval`: readings of the same meter's dial. Fills between two add up to their difference.",
    )
    facts: MeterFacts | None = Field(default=None, description="What you know about the meter. Facts beat guesses.")

    def meter(self, options: MeterOptions, period: Period | None) -> BatchMeter:
        grid = replace(self.grid(options, period), register=self._dial())
        return BatchMeter(grid, (self.facts or NO_FACTS).checked_for(options.kind), self.reference_meters)

    def _dial(self) -> Readings | None:
        if not self.register_readings:
            return None
        stamps, values = [r.timestamp for r in self.register_readings], [r.value for r in self.register_readings]
        return as_readings(self.meter_id, stamps, np.array(values, float))


class FillRequest(FillOptions):
    series: list[SeriesToFill] = Field(max_length=MAX_SERIES, description="The meters to fill.")
    explain: bool = Field(default=False, description="With `lowess`: show each point's windows, orders and errors.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not self.series and not self.meters:
            raise ValueError("`series` is empty. Send at least one.")
        if self.explain and (self.method != "lowess" or len(self.series) > MAX_SERIES_IN_DETAIL):
            raise ValueError(
                f"`explain` needs `method` to be `lowess`, and at most {MAX_SERIES_IN_DETAIL} series. "
                "`auto` always gives its weights in `blends`."
            )
        if self.kind != "interval" and any(series.register_readings for series in self.series):
            raise ValueError("`register_readings` needs `kind` to be `interval`. Leave them out, or send energy.")
        return self


class EvaluateRequest(EvaluateOptions):
    series: list[Series] = Field(min_length=1, max_length=MAX_SERIES_IN_DETAIL, description="The meters to try.")


def as_readings(
    meter_id: str,
    stamps: list[datetime],
    values: FloatArray,
    quality: CodeArray | None = None,
    step: Step | None = None,
) -> Readings:
    offsets = [stamp.utcoffset() for stamp in stamps]
    stated = [int(offset.total_seconds()) for offset in offsets if offset is not None]
    if 0 < len(stated) < len(stamps):
        raise InvalidInput(
            f"Timestamp {offsets.index(None) + 1} has no UTC offset, while others do. Give all of them one, or none.",
            "mixed_offsets",
        )
    wall = np.array([wall_seconds(stamp) for stamp in stamps]).astype("datetime64[s]")
    return Readings(
        meter_id, wall, values, np.array(stated) if stated else None, quality, step.seconds if step else None
    )
