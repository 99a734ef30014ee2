"""What interval and register fills have in common: what they start from, what they give, and how long a gap may be."""

from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.findings import Finding
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import Blend, CodeArray, Flag, PointSearch
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS


@dataclass(frozen=True)
class Repair:
    """Arrays over the whole grid."""

    fills: FloatArray  # NaN where nothing is filled
    bounds: FloatArray  # a row for the lower and one for the upper
    methods: CodeArray
    flags: CodeArray
    trusted: BoolArray
    provisional: BoolArray
    consumption: FloatArray | None = None
    findings: list[Finding] = field(default_factory=list)
    blends: list[Blend] = field(default_factory=list)
    searches: list[PointSearch] = field(default_factory=list)


def gap_limit(step: Step, options: FillOptions) -> timedelta:
    if options.max_gap is not None:
        return options.max_gap
    if step.seconds < DAY_SECONDS:
        return timedelta(days=7, hours=1)  # a week that holds a clock change is still a week
    return timedelta(seconds=max(21 * DAY_SECONDS, 3 * step.seconds))


def refusals(wanted: BoolArray, has_total: BoolArray, evidence: int, step: Step, options: FillOptions) -> CodeArray:
    """Flag the wanted steps whose gap is too long to fill, given how many trusted steps there are to learn from."""
    gaps, flags = Runs.of(wanted), np.zeros(len(wanted), np.uint8)
    if not wanted.any():
        return flags
    unbounded = ~np.logical_and.reduceat(has_total[gaps.members], gaps.firsts)
    supported = max(2 * evidence, min(3, 2 * HOUR_SECONDS // step.seconds)) if evidence else 0
    flags[gaps.where(unbounded & (gaps.lengths > supported)).members] = Flag.TOO_FEW_READINGS
    # Pydantic reads a month as 30 days, which must be enough for one calendar month.
    seconds = gaps.lengths * (step.months * 30 * DAY_SECONDS or step.seconds)
    too_long = seconds > gap_limit(step, options).total_seconds()
    flags[gaps.where(too_long & (unbounded | (options.max_gap is not None))).members] = Flag.GAP_TOO_LONG
    return flags


def after_last(trusted: BoolArray) -> BoolArray:
    return ~np.logical_or.accumulate(trusted[::-1])[::-1]


def enclose(fills: FloatArray, bounds: FloatArray, decimals: int | None) -> FloatArray:
    """Round bounds outwards, and make sure that they hold their fill."""
    lower, upper = bounds
    if decimals is not None:
        scale = 10.0**decimals
        lower, upper = np.floor(np.round(lower * scale, 6)) / scale, np.ceil(np.round(upper * scale, 6)) / scale
    return np.array([np.minimum(lower, fills) + 0.0, np.maximum(upper, fills) + 0.0])  # adding 0 turns −0.0 into 0.0


def without_float_noise(amounts: FloatArray, magnitude: float) -> FloatArray:
    """Differences of large readings carry rounding noise: 5000.3 − 5000.1 should read 0.2."""
    return np.round(amounts, int(min(14 - np.ceil(np.log10(magnitude or 1)), 300)))
