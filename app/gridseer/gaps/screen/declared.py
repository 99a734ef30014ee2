"""Lay a meter's facts on its grid. Step i runs from edge i to edge i + 1, on a register too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.error_codes import ABSURD
from gridseer.gaps.facts import FactSpan, MeterFacts, Multiplier
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.options import MeterOptions
from gridseer.timeline.axis import Axis
from gridseer.timeline.units import HOUR_SECONDS


@dataclass(frozen=True)
class Declared:
    facts: MeterFacts
    multipliers: FloatArray
    most: FloatArray  # the largest load that each step can have
    no_power: BoolArray  # wholly inside a power cut
    power_cut: BoolArray  # touched by one
    vacant: BoolArray
    accepted: BoolArray
    spread: BoolArray  # shares of a longer reading, whose evenness is ours and no fault

    @classmethod
    def of(cls, grid: MeterGrid, facts: MeterFacts, options: MeterOptions) -> Self:
        axis = grid.axis
        multipliers = _multipliers(facts.checked_for(options.kind).multipliers, axis)
        hours = np.ones(len(axis)) if options.kind == "power" else axis.seconds / HOUR_SECONDS
        reported = np.zeros(len(axis), bool) if grid.power_cut is None else grid.power_cut
        return cls(
            facts=facts,
            multipliers=multipliers,
            most=(facts.max_power or np.inf) * hours,
            no_power=_steps_in(facts.power_cuts, axis, wholly=True) | reported,
            power_cut=_steps_in(facts.power_cuts, axis, wholly=False) | reported,
            vacant=_steps_in(facts.vacancies, axis, wholly=False),
            accepted=_steps_in(facts.accepted, axis, wholly=False),
            spread=np.zeros(len(axis), bool) if grid.spread is None or options.kind == "register" else grid.spread,
        )

    @property
    def quiet(self) -> BoolArray:
        """Where low readings are real, and say nothing of other times."""
        return self.power_cut | self.vacant

    @property
    def capacity(self) -> float | None:
        """The reading at which the dial wraps."""
        return None if self.facts.dial_digits is None else 10.0**self.facts.dial_digits

    def multiplied(self, values: FloatArray) -> FloatArray:
        if not self.facts.multipliers or np.isnan(values).all():
            return values
        with np.errstate(over="ignore"):
            product = values * self.multipliers + 0.0
            product = without_float_noise(product, min(float(np.nanmedian(np.abs(product))) * 1000, ABSURD))
        return np.where(np.isinf(product) | (self.multipliers == 1), values, product)

    def exchange_offsets(self, axis: Axis, edges: IntArray, dial: FloatArray) -> FloatArray:
        """Return what to add to the readings at these edges so that they count on from the first dial."""
        offsets, instants = np.zeros(len(dial)), axis.edges[edges]
        for exchange in self.facts.exchanges:
            at = axis.clock.instant(exchange.at)
            if instants.size and at >= instants[0]:
                # A reading at the very moment may be either dial's.
                is_old = np.abs(dial - exchange.closing) < np.abs(dial - exchange.opening)
                offsets[(instants > at) | ((instants == at) & ~is_old)] += exchange.closing - exchange.opening
        return offsets


def without_float_noise(amounts: FloatArray, magnitude: float) -> FloatArray:
    """Differences of large readings carry rounding noise: 5000.3 − 5000.1 should read 0.2."""
    return np.round(amounts, int(min(14 - np.ceil(np.log10(magnitude or 1)), 300)))


def _multipliers(stated: list[Multiplier], axis: Axis) -> FloatArray:
    multipliers = np.ones(len(axis))
    starts = [axis.clock.instant(one.start) if one.start else int(axis.edges[0]) - 2**40 for one in stated]
    for start, one in sorted(zip(starts, stated, strict=True), key=lambda pair: pair[0]):
        multipliers[np.searchsorted(axis.instants, start) :] = one.value
    return multipliers


def _steps_in(spans: list[FactSpan], axis: Axis, wholly: bool) -> BoolArray:
    inside = np.zeros(len(axis), bool)
    for span in spans:
        start, end = axis.clock.instant(span.start), axis.clock.instant(span.end) if span.end else axis.edges[-1]
        if wholly:
            first, stop = np.searchsorted(axis.edges, start), np.searchsorted(axis.edges, end, "right") - 1
        else:
            first, stop = np.searchsorted(axis.edges, start, "right") - 1, np.searchsorted(axis.edges, end)
        inside[max(first, 0) : max(stop, 0)] = True
    return inside
