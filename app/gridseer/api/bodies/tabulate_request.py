"""The bodies of the routes that build a daily fleet table, and how they become readings."""

from collections import defaultdict
from typing import Literal

import numpy as np
from fastapi import UploadFile
from pydantic import Field, StrictFloat
from pydantic.json_schema import SkipJsonSchema

from gridseer.api.bodies.impute_request import QUALITIES, Series, as_readings
from gridseer.api.routes.impute_file import FormFields
from gridseer.errors import GridseerError, InvalidInput
from gridseer.gaps.options import MeterOptions
from gridseer.online_rate.tabulation.options import MAX_ROSTER_ENTRIES, Label, RosterEntry, Tabulation
from gridseer.readings import Readings
from gridseer.timeline.axis import check_years
from gridseer.timeline.periods import Moment
from gridseer.timeline.steps import Step
from gridseer.training import Options
from gridseer.workflows.dispatch.tabulating import FileTabulateOptions

MAX_METERS = 100_000
MAX_READINGS = 1_000_000


class MeterSeries(Series):
    """One meter's readings as for gap fill: `start`, `step` and `values`, or `timestamps` and `values`."""

    group: Label | None = Field(default=None, description="The meter's district, unless the roster gives one.")
    reference_meters: SkipJsonSchema[None] = None

    def readings(self, timezone: str | None) -> Readings:
        if self.timestamps is None and self.values:
            grid = self.grid(MeterOptions(kind="interval", timezone=timezone), None)
            stamps = grid.axis.wall.astype("datetime64[s]")
            stated = None if grid.axis.clock.is_plain else grid.axis.offsets
            return Readings(self.meter_id, stamps, grid.values, stated, grid.quality, grid.axis.step.seconds)
        self._check_shape()
        quality = None if self.quality is None else np.array([QUALITIES[mark] for mark in self.quality], np.uint8)
        step = None if self.step is None else Step.parse(self.step)
        readings = as_readings(self.meter_id, self.timestamps or [], np.array(self.values, float), quality, step)
        check_years(readings.timestamps.astype(np.int64))
        return readings


class Reading(Options):
    """One reading of one meter."""

    meter_id: Label = Field(description="Your name for the meter.")
    timestamp: Moment = Field(description="When it was read; an interval's stamp is its start.")
    value: StrictFloat | None = Field(description="`null` is no reading, and zero is one.")
    quality: Literal["measured", "estimated", "suspect"] | None = Field(
        default=None, description="The source's mark. An `estimated` or `suspect` value counts as not collected."
    )
    group: Label | None = Field(default=None, description="The meter's district, unless the roster gives one.")


class TabulateRequest(Tabulation):
    """Raw readings, by meter in `series` or one by one in `readings`."""

    series: list[MeterSeries] = Field(default=[], max_length=MAX_METERS, description="Readings by meter.")
    readings: list[Reading] = Field(
        default=[], max_length=MAX_READINGS, fail_fast=True, description="Readings one by one, in any order."
    )
    roster: list[RosterEntry] = Field(
        default=[], max_length=MAX_ROSTER_ENTRIES, description="Which meters are expected when, and in which district."
    )

    def channels(self) -> list[Readings]:
        channels = []
        for series in [*self.series, *self._series_of_readings()]:
            try:
                channels.append(series.readings(self.timezone))
            except GridseerError as error:
                raise error.about(f"Meter {series.meter_id!r}") from None
        return channels

    def groups(self) -> dict[str, str]:
        groups: dict[str, str] = {}
        sent: list[MeterSeries | Reading] = [*self.series, *self.readings]
        for one in sent:
            if one.group and groups.setdefault(one.meter_id.strip(), one.group) != one.group:
                raise InvalidInput(
                    f"Meter {one.meter_id!r} is in more than one `group`. Give it one, or date its move in `roster`.",
                    "conflicting_rows",
                    fields=["group", "roster"],
                )
        return groups

    def _series_of_readings(self) -> list[MeterSeries]:
        by_meter = defaultdict(list)
        for reading in self.readings:
            by_meter[reading.meter_id].append(reading)
        return [
            MeterSeries.model_construct(
                meter_id=meter_id,
                timestamps=[reading.timestamp for reading in own],
                values=[reading.value for reading in own],
                quality=[reading.quality for reading in own],
            )
            for meter_id, own in by_meter.items()
        ]


class ExportWithRoster(FormFields):
    file: UploadFile = Field(description="CSV, TSV, NEM12, xlsx, xls or Parquet; packed with gzip or zip, or not.")
    roster: UploadFile | None = Field(
        default=None, description="A table with the column `meter_id`, and any of `group`, `installed` and `removed`."
    )


class TabulateUpload(FileTabulateOptions, ExportWithRoster):
    """A meter export. `file` is enough unless a refusal names another field."""
