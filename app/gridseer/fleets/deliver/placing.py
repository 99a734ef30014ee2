"""Put a file's readings on the fleet's grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.fleets.days import FleetDays
from gridseer.fleets.layers.columns import FLAG_OF_MARK, UNDATED, DeliveredMark
from gridseer.fleets.options import FleetOptions
from gridseer.gaps.fill import ENERGY_IN_DOUBT
from gridseer.gaps.grid import grid_from_stamps
from gridseer.gaps.result import FINDING_NAMES, hold_bit
from gridseer.readings import Quality, Readings
from gridseer.timeline.axis import check_years
from gridseer.timeline.clock import resolve_stamps
from gridseer.timeline.units import DAY_SECONDS

# Deliveries must add up whatever prefix each one's unit has, so all are stored in thousands: kWh, kW, kvarh.
_THOUSANDS_IN = {"": 1e-3, "M": 1e3, "G": 1e6, "万k": 1e4}
_CONVERSIONS = {
    f"{prefix}{base}": (f"k{base}", factor)
    for prefix, factor in _THOUSANDS_IN.items()
    for base in ("Wh", "varh", "VAh", "W", "var", "VA")
}


@dataclass
class Placer:
    """Turns batches of series into received rows, and remembers what it noticed."""

    options: FleetOptions
    findings: list[Finding] = field(default_factory=list)
    refusals: list[InvalidInput | TooLarge] = field(default_factory=list)
    converted: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._days = FleetDays.of(self.options)

    def steps(self, batch: Sequence[Readings]) -> pd.DataFrame:
        """Most series are on the grid as they come, and are taken in bulk. The others are gridded one by one."""
        batch = [self._checked(one) for one in batch if len(one.values)]
        rows, is_on_grid = self._as_written(batch)
        self._check_step_shows(batch, rows["instant"].to_numpy())
        owner = np.repeat(np.arange(len(batch)), [len(one.values) for one in batch])
        is_plain = self._plain_series(batch, owner, rows["instant"].to_numpy(), is_on_grid)
        regridded = [again for at in np.flatnonzero(~is_plain) if (again := self._regridded(batch[at])) is not None]
        for at in np.flatnonzero(is_plain):
            self._note(batch[at], batch[at].findings)
        kept = rows[is_plain[owner] & rows["value"].notna().to_numpy()]
        return pd.concat([kept, *regridded]) if regridded else kept

    def dials(self, batch: Sequence[Readings]) -> pd.DataFrame:
        """A dial is read at any time, so its reads keep their instants."""
        rows = self._as_written([self._checked(one) for one in batch if len(one.values)])[0]
        return rows[rows["value"].notna()]

    def _check_step_shows(self, batch: Sequence[Readings], instants: IntArray) -> None:
        if self._days.closed or self.options.steps_a_day == 1 or _joined(batch, "span_seconds", 0).any():
            return
        if len(instants) and not (self._days.wall(instants) % DAY_SECONDS).any():
            raise InvalidInput(
                f"Every reading is at midnight, so each may be a whole day's. Set `step` to P1D if so, and else to "
                f"{self.options.step}.",
                "unknown_step",
                ["step"],
            )

    def _checked(self, readings: Readings) -> Readings:
        if readings.utc_offset_seconds is not None and not self.options.timezone:
            raise InvalidInput(
                "The file's times have UTC offsets, and the fleet has no `timezone` to say where its days begin. "
                "Give it one before its first delivery, or send times without offsets.",
                "fleet_needs_timezone",
            )
        if readings.step_seconds and readings.span_seconds is None and not self._days.closed:
            # The grid is the fleet's, so a delivery's `step` says how long its readings are.
            readings = replace(readings, span_seconds=np.full(len(readings.values), readings.step_seconds))
        if readings.unit not in _CONVERSIONS:
            return readings
        self.converted.add(readings.unit)
        unit, factor = _CONVERSIONS[readings.unit]
        # Dividing gives the nearest float to 0.009, which multiplying by 0.001 doesn't.
        values = readings.values * factor if factor > 1 else readings.values / round(1 / factor)
        return replace(readings, values=values, unit=unit)

    def _as_written(self, batch: Sequence[Readings]) -> tuple[pd.DataFrame, BoolArray]:
        """Return a row for each reading, and whether it names one instant of the grid."""
        written = _joined(batch, "timestamps", np.datetime64(0, "s")).astype("datetime64[s]").astype(np.int64)
        check_years(written)
        codes, distinct = pd.factorize(written)
        first, last, exists = self._days.clock.passes(distinct)
        offsets = _joined(batch, "utc_offset_seconds", UNDATED)
        instants = np.where(offsets == UNDATED, first[codes], written - offsets)
        is_clear = (offsets != UNDATED) | (exists & (first == last))[codes]
        is_on_grid = is_clear & (self._days.wall(instants) % self._days.step.seconds == 0)
        return _rows(batch, instants), is_on_grid

    def _plain_series(
        self, batch: Sequence[Readings], owner: IntArray, instants: IntArray, is_on_grid: BoolArray
    ) -> BoolArray:
        """Whether each series runs forwards on the grid, and shows that it keeps the fleet's step."""
        step, spans = self._days.step.seconds, _joined(batch, "span_seconds", 0)
        follows = np.diff(owner, prepend=-1) == 0
        spacing = np.diff(instants, prepend=0)
        is_odd = ~is_on_grid | (follows & (spacing <= 0)) | ((spans != 0) & (spans != step))
        keeps_step = (spans == step) | (follows & (spacing == step)) | self._days.closed
        odd, keeping = (np.bincount(owner, chosen, len(batch)) for chosen in (is_odd, keeps_step))
        is_plain: BoolArray = (odd == 0) & ((keeping > 0) | (np.bincount(owner, minlength=len(batch)) == 1))
        return is_plain

    def _regridded(self, readings: Readings) -> pd.DataFrame | None:
        try:
            grid = grid_from_stamps(replace(readings, step_seconds=self._days.step.seconds), self.options)
            first_day, last_day = self._days.days_of(grid.axis.instants[[0, -1]])
            own_axis = self._days.axis(first_day, last_day + 1)
            index, is_on_grid = own_axis.locate(grid.axis.instants)
            if not is_on_grid.all():
                raise InvalidInput(
                    f"Its steps start at {grid.axis.iso(0)}, between the fleet's, which count from midnight. Correct "
                    "the times, or deliver to a fleet with a shorter `step`.",
                    "stamps_off_grid",
                )
        except (InvalidInput, TooLarge) as error:
            self.refusals.append(error.about(f"Meter {shown(readings.meter_id)}"))
            return None
        self._note(readings, grid.findings)
        # Each step takes the update time and finality of the reading that covers it.
        own = resolve_stamps(readings, self.options.timezone).instants
        order = np.argsort(own, kind="stable")
        within = grid.axis.instants + grid.axis.step.tolerance_seconds
        covering = readings.take(order[np.maximum(np.searchsorted(own[order], within, "right") - 1, 0)])
        placed = replace(covering, values=grid.values, quality=grid.quality, power_cut=grid.power_cut)
        rows = _rows([placed], own_axis.edges[index])
        if self.options.kind == "interval":
            codes = {found["code"] for found in grid.findings}
            rows["holds"] = np.uint64(
                sum(int(hold_bit(flag)) for flag in ENERGY_IN_DOUBT if FINDING_NAMES[flag] in codes)
            )
        if grid.spread is not None:
            rows.loc[grid.spread, "mark"] = DeliveredMark.SPREAD
        for mark, flag in FLAG_OF_MARK.items():
            rows.loc[grid.flags == flag, "mark"] = mark
        return rows[rows["value"].notna() | rows["mark"].isin(FLAG_OF_MARK)]

    def _note(self, readings: Readings, findings: Sequence[Finding]) -> None:
        self.findings += [{**one, "message": f"Meter {readings.meter_id}: {one['message']}"} for one in findings]


def _joined(batch: Sequence[Readings], name: str, absent: Any) -> np.ndarray:
    arrays = [getattr(one, name) for one in batch]
    if all(array is None for array in arrays):
        return np.full(sum(len(one.values) for one in batch), absent)
    return np.concatenate(
        [np.full(len(one.values), absent) if array is None else array for one, array in zip(batch, arrays, strict=True)]
    )


def _rows(batch: Sequence[Readings], instants: IntArray) -> pd.DataFrame:
    lengths = [len(one.values) for one in batch]

    def repeated(name: str) -> Any:
        texts = pd.Categorical([getattr(one, name) for one in batch])
        return pd.Categorical.from_codes(np.repeat(texts.codes, lengths), dtype=texts.dtype)

    updated = _joined(batch, "updated", np.datetime64("NaT", "s"))
    columns = {
        **{name: repeated(name) for name in ("meter_id", "channel", "unit")},
        "instant": instants,
        "value": _joined(batch, "values", np.nan),
        "quality": _joined(batch, "quality", np.uint8(Quality.MEASURED)),
        "final": _joined(batch, "final", False),
        "updated": np.where(np.isnat(updated), UNDATED, updated.astype("datetime64[s]").astype(np.int64)),
        "mark": np.where(_joined(batch, "power_cut", False), DeliveredMark.POWER_CUT, DeliveredMark.NONE),
        "holds": np.zeros(len(instants), np.uint64),
        "multiplier": np.repeat([one.multiplier or 1.0 for one in batch], lengths),
    }
    return pd.DataFrame(columns, copy=False)
