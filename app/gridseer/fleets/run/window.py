"""The readings that stand for some of a part's series, as a matrix with a row for each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.fleets.deliver.precedence import NO_ROW, same_readings, standing_rows
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.layers.reading import series_places
from gridseer.fleets.run.scope import RunPart
from gridseer.readings import Readings
from gridseer.timeline.axis import Axis

# With about 100 bytes a step at the worst moment, this keeps a part well under a gigabyte.
WINDOW_STEPS = 5_000_000


def windows(part: RunPart, series: pd.DataFrame) -> Iterator["Window"]:
    """Split the meters with something to do into windows that fit in memory, the most recent reach first."""
    meters = series.groupby("meter_id").agg(
        reopened=("reopened_from", "min"), start=("window_from", "min"), channels=("channel", "size")
    )
    meters = meters[meters["reopened"] < NEVER].sort_values("start", ascending=False, kind="stable")
    while len(meters):
        steps = (part.end - meters["start"]) // part.days.step.seconds * meters["channels"].cumsum()
        count = max(int((steps <= WINDOW_STEPS).sum()), 1)
        chosen, meters = meters.iloc[:count], meters.iloc[count:]
        own = series[series["meter_id"].isin(chosen.index)].reset_index(drop=True)
        first_day, end_day = part.days.days_of(np.array([chosen["start"].min(), part.end]))
        yield Window(part, own, part.days.axis(first_day, end_day))


@dataclass(frozen=True)
class Window:
    part: RunPart
    series: pd.DataFrame
    axis: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.series), len(self.axis)

    def step_at(self, instant: int) -> int:
        return int(np.searchsorted(self.axis.instants, instant))

    @cached_property
    def first_new_step(self) -> int:
        return self.step_at(self.part.new_from)

    def cells_of(self, rows: pd.DataFrame) -> IntArray:
        """Return each row's place in the flattened matrix, or −1."""
        places, instants = series_places(rows, self.series), rows["instant"].to_numpy()
        steps = np.searchsorted(self.axis.instants, instants)
        return np.where((places >= 0) & (self.axis.edges[steps] == instants), places * len(self.axis) + steps, -1)

    @cached_property
    def _received(self) -> tuple[pd.DataFrame, IntArray]:
        meters = set(self.series["meter_id"])
        selection = self.part.selection(start=int(self.axis.edges[0]), end=self.part.end, meters=meters)
        rows = self.part.layers.rows("received", selection, _RECEIVED)
        return rows, self.cells_of(rows)

    def _standing(self, deliveries: list[int], only: BoolArray | bool = True) -> IntArray:
        rows, cells = self._received
        counts = np.isin(rows["number"].to_numpy(), deliveries, kind="table") & only
        return standing_rows(rows, np.where(counts, cells, -1), math.prod(self.shape)).reshape(self.shape)

    @cached_property
    def rows(self) -> IntArray:
        """The received row that stands at each step, or `NO_ROW`."""
        return self._standing(self.part.plan.deliveries)

    def column(self, name: str, where: Any, absent: Any) -> np.ndarray:
        """Return a column of the standing readings, for a part of the matrix."""
        cells, rows = self._received[0][name].to_numpy(), self.rows[where]
        if not len(cells):
            cells = np.zeros(1, cells.dtype)  # for NO_ROW to index
        return np.asarray(np.where(rows == NO_ROW, cells.dtype.type(absent), cells[rows]))

    @cached_property
    def values(self) -> FloatArray:
        return self.column("value", ..., np.nan)

    @property
    def units(self) -> list[str]:
        """Each series keeps its unit. One that has none yet takes that of its first or its newest reading."""
        stated = self._received[0]["unit"].array
        firsts = self.rows[np.arange(len(self.rows)), (self.rows != NO_ROW).argmax(axis=1)]
        return [
            unit or ("" if first == NO_ROW else stated[first] or stated[newest])
            for unit, first, newest in zip(self.series["unit"], firsts, self.rows.max(axis=1), strict=True)
        ]

    @cached_property
    def late(self) -> dict[int, tuple[IntArray, BoolArray]]:
        """For each series with steps that stood otherwise in the run before: those, and whether by a withdrawal."""
        rows, cells = self._received
        plan, numbers = self.part.plan, rows["number"].to_numpy()
        is_late = np.isin(numbers, self.part.changed_deliveries, kind="table") & (cells >= 0)
        is_late &= rows["instant"].to_numpy() < self.part.new_from
        if not is_late.any():
            return {}
        reached = np.unique(cells[is_late])
        before = self._standing(plan.earlier_deliveries, np.isin(cells, reached, kind="table")).ravel()[reached]
        differs = ~same_readings(rows, self.rows.ravel()[reached], before)
        was_withdrawn = ((before != NO_ROW) & ~np.isin(numbers[before], plan.deliveries))[differs]
        series, steps = np.divmod(reached[differs], len(self.axis))
        touched, firsts = np.unique(series, return_index=True)
        pieces = zip(np.split(steps, firsts[1:]), np.split(was_withdrawn, firsts[1:]), strict=True)
        return dict(zip(touched.tolist(), pieces, strict=False))

    @cached_property
    def dials(self) -> dict[int, Readings]:
        """The dial reads that stand, for each series that has some."""
        start, meters = int(self.axis.edges[0]), set(self.series["meter_id"])
        rows = self.part.layers.rows("dials", self.part.selection(start=start, end=self.part.end + 1, meters=meters))
        rows = rows[rows["number"].isin(self.part.plan.deliveries)]
        places, instants = series_places(rows, self.series), rows["instant"].to_numpy()
        reads, cells = np.unique(places * (self.part.end + 1 - start) + instants - start, return_inverse=True)
        standing = standing_rows(rows, cells, len(reads))
        by_series = rows.take(standing).groupby(places[standing])
        return {int(at): self._as_readings(own) for at, own in by_series if at >= 0}  # type: ignore[call-overload, operator]

    def _as_readings(self, reads: pd.DataFrame) -> Readings:
        instants = reads["instant"].to_numpy()
        wall = self.part.days.wall(instants)
        offsets = None if self.axis.clock.is_plain else wall - instants
        return Readings(
            "", wall.astype("datetime64[s]"), reads["value"].to_numpy(), offsets, reads["quality"].to_numpy()
        )


_RECEIVED = (
    "meter_id",
    "channel",
    "instant",
    "number",
    "unit",
    "value",
    "quality",
    "final",
    "updated",
    "mark",
    "holds",
    "multiplier",
)
