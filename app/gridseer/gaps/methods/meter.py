"""What there is to learn from on one meter, step by step."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.days import Days

MARGIN_DAYS = 7


@dataclass(frozen=True)
class Meter:
    load: FloatArray  # NaN unless measured and trusted
    days: Days
    references: FloatArray  # a row for each reference meter
    durations: FloatArray  # relative to the nominal step; months differ
    power_cut: BoolArray

    def normalised(self) -> tuple[FloatArray, float]:
        """Return the load as a rate of about 1, and its unit: a power of two, so that scaling back is exact."""
        rate = self.load / self.durations
        unit = float(np.ldexp(1.0, np.frexp(np.nanmax(np.abs(rate)))[1]))
        return rate / unit, unit

    def part(self, steps: slice) -> "Meter":
        days = replace(self.days, cell=self.days.cell[steps])
        return Meter(self.load[steps], days, self.references[:, steps], self.durations[steps], self.power_cut[steps])

    def around(self, needed: BoolArray) -> tuple["Meter", IntArray]:
        """Return the days near a needed step and those steps' positions, where that at least halves the work.

        One mistyped date can make a grid of a million steps, nearly all of them empty.
        """
        if 2 * np.count_nonzero(needed) > len(needed):
            return self, np.arange(len(needed))
        days, row = self.days, self.days.cell // self.days.per_day
        rows = maximum_filter1d(np.bincount(row, needed, len(days.weekday)), 2 * MARGIN_DAYS + 1) > 0
        if 2 * rows.sum() > len(rows):
            return self, np.arange(len(needed))
        kept = np.flatnonzero(rows[row])
        cell = days.cell[kept] - np.cumsum(~rows)[row[kept]] * days.per_day
        days = Days(days.step_seconds, days.per_day, cell, days.weekday[rows], days.working[rows], days.holiday[rows])
        return Meter(self.load[kept], days, self.references[:, kept], self.durations[kept], self.power_cut[kept]), kept
