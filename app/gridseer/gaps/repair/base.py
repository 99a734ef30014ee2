"""What interval and register fills have in common: what they start from, what they give, and how long a gap may be."""

from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.findings import Finding
from gridseer.gaps.ledger import HoldArray, UncertaintyArray
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import Blend, CodeArray, Flag, PointSearch
from gridseer.gaps.screen.suspects import CANNOT_BE_TRUE, Screening
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

# A week or five that hold a clock change are an hour longer.
SHORT_LIMIT, LONG_LIMIT = timedelta(days=7, hours=1), timedelta(days=35, hours=1)
DAILY_LIMIT, FEWEST_LIMIT_STEPS = timedelta(days=21), 3
LONG_LIMIT_HISTORY = timedelta(days=14)
GAP_PER_EVIDENCE = 2  # a gap may be this many times as long as the trusted readings


@dataclass(frozen=True)
class Repair:
    """Arrays over the whole grid."""

    values: FloatArray  # as sent, times any multiplier that applies to them
    fills: FloatArray  # NaN where nothing is filled
    bounds: FloatArray  # a row for the lower and one for the upper
    methods: CodeArray
    flags: CodeArray
    trusted: BoolArray
    provisional: BoolArray
    screening: Screening
    uncertainty: UncertaintyArray  # of each row's load
    holds: HoldArray  # beyond those that follow from the flags
    consumption: FloatArray | None = None
    findings: list[Finding] = field(default_factory=list)
    blends: list[Blend] = field(default_factory=list)
    searches: list[PointSearch] = field(default_factory=list)


def to_replace(flags: CodeArray, options: FillOptions) -> BoolArray:
    if options.replace_suspect is None:
        return CANNOT_BE_TRUE[flags]
    replaced: BoolArray = (flags != Flag.NONE) & (flags != Flag.REPEATED_HOUR_MISSING)
    return replaced & options.replace_suspect


def gap_limit(step: Step, evidence: int, options: FillOptions) -> timedelta:
    if options.max_gap is not None:
        return options.max_gap
    length = timedelta(seconds=step.seconds)
    limit = SHORT_LIMIT if step.seconds < DAY_SECONDS else max(DAILY_LIMIT, FEWEST_LIMIT_STEPS * length)
    return max(limit, LONG_LIMIT) if evidence * length >= LONG_LIMIT_HISTORY else limit


def refusals(
    wanted: BoolArray, is_known: BoolArray, evidence: int, step: Step, options: FillOptions, spread_seconds: int = 0
) -> CodeArray:
    """Flag the wanted steps whose gap is too long to fill, given how many trusted steps there are to learn from.

    `is_known` marks the steps whose energy, alone or together, is known.
    """
    gaps, flags = Runs.of(wanted), np.zeros(len(wanted), np.uint8)
    if not wanted.any():
        return flags
    unbounded = np.logical_or.reduceat(wanted & ~is_known, gaps.starts)
    supported = max(GAP_PER_EVIDENCE * evidence, min(FEWEST_LIMIT_STEPS, 2 * HOUR_SECONDS // step.seconds))
    flags[gaps.where(unbounded & ((gaps.lengths > supported) | (evidence == 0))).members] = Flag.TOO_FEW_READINGS
    # Pydantic reads a month as 30 days, which must be enough for one calendar month.
    seconds = gaps.lengths * (step.months * 30 * DAY_SECONDS or step.seconds)
    limit = gap_limit(step, evidence, options).total_seconds()
    if options.max_gap is None:  # a few lost bills are filled, though they are spread over days
        limit = max(limit, FEWEST_LIMIT_STEPS * spread_seconds)
    too_long = seconds > limit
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
