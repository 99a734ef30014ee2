"""Share out readings that are longer or shorter than their grid's step, so that their energy counts once."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.timeline.axis import Axis
from gridseer.timeline.runs import Runs
from gridseer.timeline.spans import LARGEST_SIZE, TOTAL_TOLERANCE
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

# A reading this many times as long as those that it overlaps is their total.
TOTAL_RATIO = 1.9
# A reading needs this share of its time to itself, and a step needs this share of its time read.
LEAST_SHARE = 0.5
FEWEST_SHAPE_DAYS, SHAPE_QUANTILE = 2, 0.99
MOST_READINGS_PER_STEP = 4


@dataclass(frozen=True)
class Spans:
    """Readings with values, each from its start to its end."""

    starts: IntArray
    ends: IntArray
    values: FloatArray
    quality: NDArray[np.uint8]

    def take(self, index: IntArray | BoolArray) -> Self:
        return type(self)(self.starts[index], self.ends[index], self.values[index], self.quality[index])

    @property
    def lengths(self) -> IntArray:
        return self.ends - self.starts


@dataclass
class _Tally:
    """What each step has been given so far. Power is held as value times seconds."""

    amounts: FloatArray
    covered_seconds: FloatArray
    quality: NDArray[np.uint8]
    is_share: BoolArray
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # for each finding: readings, and the first's time

    def note(self, code: str, starts: IntArray) -> None:
        if starts.size:
            count, first = self.counts.get(code, (0, int(starts[0])))
            self.counts[code] = count + len(starts), first


_MESSAGES = {
    "step_change": "{count:,} readings that don't fit one step of {step} were spread over the steps that they cover. "
    "Their energy is unchanged. Give `step` for another grid.",
    "readings_summed": "{count:,} readings shorter than {step} were joined into its steps.",
    "steps_completed": "{count:,} steps of {step} lack some of their readings. Those that have at least half were "
    "scaled up, and the others are gaps. Leave out `step` to fill each reading.",
    "totals_counted_once": "{count:,} readings are totals of shorter ones, which stand. What a total leaves over went "
    "to its steps that have no reading.",
    "totals_disagree": "{count:,} totals differ from the shorter readings that they span, and were not used. Check "
    "that both are of the same channel and unit.",
    "stamps_off_grid": "{count:,} readings lie between the steps of {step} and were left out. "
    "Correct their timestamps, or give a shorter `step`.",
}


def spread_over(
    axis: Axis, values: FloatArray, quality: NDArray[np.uint8], spans: Spans, is_power: bool
) -> tuple[BoolArray, list[Finding]]:
    """Add `spans` to the empty steps of `values` and `quality`, shortest first. Return the steps that hold a share."""
    seconds, was_read = axis.seconds.astype(float), ~np.isnan(values)
    if spans.lengths.sum() > MOST_READINGS_PER_STEP * seconds.sum():
        raise InvalidInput(
            "The readings' periods overlap again and again. Send each channel as its own series.", "mixed_series"
        )
    amounts = np.nan_to_num(values).clip(-LARGEST_SIZE, LARGEST_SIZE) * (seconds if is_power else 1)
    tally = _Tally(amounts, seconds * was_read, quality, np.zeros(len(axis), bool))
    shape = _daily_shape(axis, np.where(quality == Quality.MEASURED, values, np.nan))
    shortest = axis.step.seconds if was_read.any() else np.inf
    for tier in _tiers(spans):
        _add(tally, axis, tier, shape, is_power, tier.lengths >= TOTAL_RATIO * shortest)
        shortest = min(shortest, tier.lengths.min())
    given = np.flatnonzero(~was_read & (tally.covered_seconds > 0))
    shares = np.minimum(tally.covered_seconds[given] / seconds[given], 1)
    # The first and last step may reach beyond the readings, and that time is no gap.
    read = np.flatnonzero(tally.covered_seconds)
    is_partial = (shares < 1) & ~np.isin(given, np.r_[read[:1], read[-1:]])
    if is_power:
        values[given] = tally.amounts[given] / tally.covered_seconds[given]
    else:
        values[given] = tally.amounts[given] / np.where(is_partial, shares, 1)
    values[given[is_partial & (shares < LEAST_SHARE)]] = np.nan
    tally.is_share[given[shares < 1]] = True
    tally.note("steps_completed", axis.edges[given[is_partial]])
    return tally.is_share & ~np.isnan(values), [
        spread_finding(code, *noted, axis) for code, noted in tally.counts.items()
    ]


def spread_finding(code: str, count: int, first: int, axis: Axis) -> Finding:
    message = _MESSAGES[code].format(count=count, step=axis.step.iso)
    finding = Finding(code=code, message=message, at=axis.clock.iso(first))
    return finding if code.startswith("totals") else {**finding, "fields": ["step"]}


def _tiers(spans: Spans) -> list[Spans]:
    """Group readings of about one length."""
    order = np.argsort(spans.lengths, kind="stable")
    lengths = spans.lengths[order]
    breaks = np.flatnonzero(lengths[1:] >= TOTAL_RATIO * lengths[:-1]) + 1
    return [spans.take(np.sort(index)) for index in np.split(order, breaks) if index.size]


def _add(tally: _Tally, axis: Axis, spans: Spans, shape: FloatArray, is_power: bool, are_totals: BoolArray) -> None:
    """Cut each reading into a piece for each step, and give its energy to the time that no shorter reading has."""
    edges = axis.edges
    first = (np.searchsorted(edges, spans.starts, "right") - 1).clip(0, len(axis) - 1)
    pieces = Runs(first, (np.searchsorted(edges, spans.ends).clip(max=len(axis)) - first).clip(1))
    step, reading = pieces.members, np.repeat(np.arange(len(first)), pieces.lengths)

    def sums(amounts: FloatArray) -> FloatArray:
        return np.add.reduceat(amounts, pieces.firsts)

    overlap = (np.minimum(spans.ends[reading], edges[step + 1]) - np.maximum(spans.starts[reading], edges[step])).clip(
        0
    )
    free = np.minimum(overlap, (edges[step + 1] - edges[step] - tally.covered_seconds[step]).clip(0))
    has_parts, has_room = are_totals & (sums(overlap - free) > 0), sums(free) > 0
    known = sums(tally.amounts[step] * (overlap - free) / tally.covered_seconds[step].clip(1)) * has_parts
    amounts = spans.values.clip(-LARGEST_SIZE, LARGEST_SIZE) * (spans.lengths if is_power else 1)
    left, tolerance = amounts - known, TOTAL_TOLERANCE * np.abs(amounts)
    if (tally.amounts >= 0).all():
        disagrees = has_parts & np.where(has_room, left < -tolerance, np.abs(left) > tolerance)
        left = np.where(has_parts, left.clip(0), left)
    else:
        disagrees = has_parts & ~has_room & (np.abs(left) > tolerance)
    is_stray = ~has_parts & (sums(free) < LEAST_SHARE * spans.lengths)
    is_used = has_room & ~disagrees & ~is_stray

    weights = free * np.where(spans.lengths[reading] > HOUR_SECONDS, shape[step], 1)
    taken = is_used[reading] & (free > 0)
    portions = weights[taken] / sums(weights)[reading[taken]]
    np.add.at(tally.amounts, step[taken], left[reading[taken]] * portions)
    np.add.at(tally.covered_seconds, step[taken], free[taken])
    np.maximum.at(tally.quality, step[taken], spans.quality[reading[taken]])
    is_cut = pieces.lengths > 1
    tally.is_share[step[taken & is_cut[reading]]] = True
    tally.note("step_change", spans.starts[is_used & is_cut & ~has_parts])
    tally.note("readings_summed", spans.starts[is_used & ~is_cut])
    tally.note("totals_counted_once", spans.starts[has_parts & ~disagrees])
    tally.note("totals_disagree", spans.starts[disagrees])
    tally.note("stamps_off_grid", spans.starts[is_stray])


def _daily_shape(axis: Axis, measured: FloatArray) -> FloatArray:
    """Each step's weight: the meter's mean at that time of day, or 1 throughout if that isn't known."""
    even, known = np.ones(len(axis)), ~np.isnan(measured)
    slot_count = DAY_SECONDS // axis.step.seconds
    if slot_count <= 1 or known.sum() < FEWEST_SHAPE_DAYS * slot_count or (measured < 0).any():
        return even
    slots = np.minimum(axis.wall % DAY_SECONDS // axis.step.seconds, slot_count - 1)
    counts = np.bincount(slots[known], minlength=slot_count)
    loads = measured[known].clip(max=np.quantile(measured[known], SHAPE_QUANTILE))
    if not counts.all() or not loads.any():
        return even
    means = np.bincount(slots[known], loads / loads.max(), slot_count) / counts
    return np.asarray(means[slots].clip(np.finfo(float).eps))  # a total may have nowhere to go but the night
