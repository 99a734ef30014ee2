"""The readings that stand for some of a part's series, as a matrix with a row for each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.fleets.deliver.precedence import NO_ROW, Columns, same_readings, standing_rows
from gridseer.fleets.layers.columns import SCHEMAS
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.layers.reading import SERIES_KEY, STEP_KEY, series_places
from gridseer.fleets.run.scope import RunPart
from gridseer.readings import Readings
from gridseer.timeline.axis import Axis

# This keeps a part well under a gigabyte.
WINDOW_STEPS = 5_000_000
_SAID = ("number", "value", "quality", "final", "updated", "mark", "holds", "multiplier")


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

    def _cells_of(self, rows: pa.Table) -> IntArray:
        """Return each row's place in the flattened matrix, or −1."""
        places, instants = series_places(rows.select(SERIES_KEY).to_pandas(), self.series), rows["instant"].to_numpy()
        if np.ptp(self.axis.seconds):
            steps = np.searchsorted(self.axis.instants, instants)
        else:
            steps = (instants - self.axis.edges[0]) // (self.axis.edges[1] - self.axis.edges[0])
        cells: IntArray = places * len(self.axis) + steps
        cells[(places < 0) | (self.axis.edges[steps] != instants)] = -1
        return cells

    @cached_property
    def _received(self) -> tuple[Columns, IntArray, list[str]]:
        """The received rows' columns, their cells, and the units that the column `unit` numbers."""
        meters = set(self.series["meter_id"])
        selection = self.part.selection(start=int(self.axis.edges[0]), end=self.part.end, meters=meters)
        pieces: dict[str, list[np.ndarray]] = {name: [] for name in (*_SAID, "unit")}
        cells, units = [np.zeros(0, np.int64)], {"": 0}
        for rows in self.part.layers.scan("received", selection, [*STEP_KEY, *pieces]):
            cells.append(self._cells_of(rows))
            stated = rows["unit"].combine_chunks()
            codes = np.array([units.setdefault(unit, len(units)) for unit in stated.dictionary.to_pylist()], np.uint8)
            for name, own in pieces.items():
                own.append(_packed(codes[stated.indices.to_numpy()] if name == "unit" else rows[name].to_numpy()))
        return {name: _joined(own, name) for name, own in pieces.items()}, np.concatenate(cells), list(units)

    def _standing(self, deliveries: list[int], only: BoolArray | bool = True) -> IntArray:
        rows, cells, _ = self._received
        counts = _is_among(rows["number"], deliveries) & only
        counted = cells if counts.all() else np.where(counts, cells, -1)
        return standing_rows(rows, counted, math.prod(self.shape)).reshape(self.shape)

    @cached_property
    def rows(self) -> IntArray:
        """The received row that stands at each step, or `NO_ROW`."""
        return self._standing(self.part.plan.deliveries)

    def column(self, name: str, where: Any, absent: Any) -> np.ndarray:
        """Return a column of the standing readings, for a part of the matrix."""
        cells, rows = self._received[0][name], self.rows[where]
        column = cells[rows] if len(cells) else np.zeros(rows.shape, cells.dtype)
        column[rows == NO_ROW] = absent
        return np.asarray(column)

    @cached_property
    def values(self) -> FloatArray:
        return self.column("value", ..., np.nan)

    @property
    def units(self) -> list[str]:
        """Each series keeps its unit. One that has none yet takes that of its first or its newest reading."""
        everyone = np.arange(len(self.series))
        ends = (self.rows != NO_ROW).argmax(axis=1), self.rows.argmax(axis=1)
        firsts, newest = (
            np.array(self._received[2])[self.column("unit", (everyone, steps), 0)].tolist() for steps in ends
        )
        return [own or first or last for own, first, last in zip(self.series["unit"], firsts, newest, strict=True)]

    @cached_property
    def late(self) -> dict[int, tuple[IntArray, BoolArray]]:
        """For each series with steps that stood otherwise in the run before: those, and whether by a withdrawal."""
        rows, cells, _ = self._received
        plan, numbers = self.part.plan, rows["number"]
        changed = cells[_is_among(numbers, self.part.changed_deliveries.tolist())]
        reached = np.unique(changed[(changed >= 0) & (changed % len(self.axis) < self.first_new_step)])
        if not reached.size:
            return {}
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
        standing = standing_rows({name: rows[name].to_numpy() for name in _SAID}, cells, len(reads))
        by_series = rows.take(standing).groupby(places[standing])
        return {int(at): self._as_readings(own) for at, own in by_series if at >= 0}  # type: ignore[call-overload, operator]

    def _as_readings(self, reads: pd.DataFrame) -> Readings:
        instants = reads["instant"].to_numpy()
        wall = self.part.days.wall(instants)
        offsets = None if self.axis.clock.is_plain else wall - instants
        return Readings(
            "", wall.astype("datetime64[s]"), reads["value"].to_numpy(), offsets, reads["quality"].to_numpy()
        )


def _is_among(numbers: np.ndarray, wanted: list[int]) -> BoolArray:
    is_wanted = np.zeros(max([numbers.max(initial=0), *wanted]) + 1, bool)
    is_wanted[wanted] = True
    return np.asarray(is_wanted[numbers])


def _packed(cells: np.ndarray) -> np.ndarray:
    """Most columns say the same in every row, and then take no memory."""
    return np.broadcast_to(cells[0], len(cells)) if (cells == cells[0]).all() else cells


def _joined(pieces: list[np.ndarray], name: str) -> np.ndarray:
    if not pieces:
        return np.zeros(0, np.uint8 if name == "unit" else SCHEMAS["received"].field(name).type.to_pandas_dtype())
    if all(piece.strides == (0,) and piece[0] == pieces[0][0] for piece in pieces):
        return np.broadcast_to(pieces[0][0], sum(map(len, pieces)))
    return np.concatenate(pieces)
