"""Daily rates and causes on a regular grid of days by series. A series is the whole fleet, or one district."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray, TimeArray
from gridseer.online_rate.daily.layout import Cause

BORROWING_DAYS = 28


@dataclass(frozen=True)
class Panel:
    """NaN marks what is unknown, a skipped day included. Rates are fractions."""

    first_day: np.datetime64
    names: list[str]
    rates: FloatArray  # days × series
    sizes: FloatArray  # days × series: the meters expected online
    causes: list[Cause]
    values: FloatArray  # days × series × causes

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        causes = [Cause(**cause) for cause in stored["causes"]]
        return cls(**{**stored, "first_day": np.datetime64(stored["first_day"], "D"), "causes": causes})

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).copy() for name in ("rates", "sizes", "values")}
        causes = [asdict(cause) for cause in self.causes]
        return {**arrays, "first_day": str(self.first_day), "names": self.names, "causes": causes}

    def between(self, start: int, stop: int) -> Self:
        days = slice(max(start, 0), max(stop, 0))
        return replace(
            self,
            first_day=self.first_day + days.start,
            rates=self.rates[days],
            sizes=self.sizes[days],
            values=self.values[days],
        )

    def overlaid(self, later: Self) -> Self:
        """Return the days and series of both, with the causes of `later`, whose figures stand where it has a rate."""
        names = list(dict.fromkeys([*self.names, *later.names]))
        first_day = min(self.first_day, later.first_day)
        starts = [int((panel.first_day - first_day).astype(int)) for panel in (self, later)]
        shape = (max(starts[0] + len(self.rates), starts[1] + len(later.rates)), len(names))
        rates, sizes = np.full((2, *shape), np.nan)
        values = np.full((*shape, len(later.causes)), np.nan)
        for start, panel in zip(starts, (self, later), strict=True):
            days, series = np.nonzero(~np.isnan(panel.rates) | ~np.isnan(panel.sizes))
            at = start + days, np.array([names.index(name) for name in panel.names])[series]
            rates[at], sizes[at] = panel.rates[days, series], panel.sizes[days, series]
            for place, cause in enumerate(later.causes):
                if cause in panel.causes:
                    values[(*at, place)] = panel.values[days, series, panel.causes.index(cause)]
        return replace(later, first_day=first_day, names=names, rates=rates, sizes=sizes, values=values)

    def followed_by(self, coming: Self) -> Self:
        """Add the causes of the days to come, whose rates are unknown."""
        unknown = np.full(coming.rates.shape, np.nan)
        rates, sizes = (np.concatenate([part, unknown]) for part in (self.rates, self.sizes))
        return replace(self, rates=rates, sizes=sizes, values=np.concatenate([self.values, coming.values]))

    def with_causes(self, causes: list[Cause]) -> Self:
        return replace(self, causes=causes, values=self.values[..., [self.causes.index(cause) for cause in causes]])

    def dates(self, days: IntArray) -> TimeArray:
        return np.asarray(self.first_day + days)

    def iso_dates(self, days: IntArray) -> list[str]:
        return [str(day) for day in self.dates(days)]

    @cached_property
    def rated_days(self) -> IntArray:
        return np.flatnonzero(~np.isnan(self.rates).all(axis=1))

    @cached_property
    def peer_rates(self) -> FloatArray:
        """Each day's median over the districts with some history, which is what one with little borrows."""
        settled = np.where((~np.isnan(self.rates)).cumsum(axis=0) >= BORROWING_DAYS, self.rates, np.nan)
        return known_median(np.where(np.isnan(settled).all(axis=1, keepdims=True), self.rates, settled))

    @cached_property
    def sized(self) -> bool:
        return not np.isnan(self.sizes).all()

    @cached_property
    def known_sizes(self) -> FloatArray:
        """Each day's size, or else the last one stated."""
        return carried_forward(self.sizes, len(self.sizes))

    @cached_property
    def shares(self) -> FloatArray:
        """The causes, with counts as shares of the size if the table has one, so that growth changes nothing."""
        if not self.sized:
            return self.values
        counts = np.array([cause.kind == "count" for cause in self.causes], dtype=bool)
        sizes = np.where(self.known_sizes > 0, self.known_sizes, np.nan)
        return np.where(counts, self.values / sizes[..., None], self.values)


def carried_forward(values: FloatArray, most_days: int) -> FloatArray:
    """Fill each series' gaps with its last known value, for up to `most_days`."""
    days = np.arange(len(values))[:, None]
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, days), axis=0)
    return np.where(days - latest <= most_days, np.take_along_axis(values, latest, axis=0), np.nan)


def gather(values: FloatArray, days: IntArray, series: IntArray) -> FloatArray:
    """Return `values[days[i, j], series[i]]`, with NaN for days off the grid."""
    taken: FloatArray = values[days.clip(0, len(values) - 1), series[:, None]]
    taken[(days < 0) | (days >= len(values))] = np.nan
    return taken


def known_median(values: FloatArray) -> FloatArray:
    """The median along axis 1, NaN where nothing is known. `np.nanmedian` is ten times slower here, and warns."""
    ordered = np.sort(values, axis=1)
    count = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=1)
    return np.asarray(np.take_along_axis(ordered, middle, axis=1).mean(axis=1))
