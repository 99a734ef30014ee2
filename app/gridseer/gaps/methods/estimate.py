"""Estimate a load's unknown steps: guess, blend by what did best in trials of the same gap length, and bound."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.ledger import UNCERTAINTY, UncertaintyArray
from gridseer.gaps.methods.bounds import Errors, Target, error_clues, expected_errors, untried_errors
from gridseer.gaps.methods.fillers import Filler, convex_weights, make_filler
from gridseer.gaps.methods.lowess import TunedLowess
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.methods.profiles import at_recent_level, idle_steps, profiles, spread
from gridseer.gaps.methods.trials import Sample, length_class, most_alike, run_trials
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import METHOD_NAMES, Blend, CodeArray, Method, PointSearch
from gridseer.timeline.runs import Runs

MAX_EXPLAINED_POINTS = 1000
MAX_REFERENCE_SETS = 3
BIAS_PENALTY = 30  # a lean to one side adds up on a bill, while scatter cancels
OPEN_END_WIDENING = 1.2  # of a sum's bounds: trials have readings on both sides, and so never meet a drift
# A gap of days at the series' end moves this far towards the median level of the days before it.
RECENT_LEVEL_WEIGHT, SHORTEST_OUTAGE_DAYS = 0.4, 2


@dataclass(frozen=True)
class Gaps:
    """The runs of unknown steps to estimate."""

    runs: Runs
    targets: IntArray  # for each run, a Target
    totals: FloatArray  # for each run; NaN but for bridges

    @classmethod
    def of_steps(cls, runs: Runs) -> Self:
        return cls(runs, np.full(len(runs.starts), Target.STEP), np.full(len(runs.starts), np.nan))


@dataclass(frozen=True)
class Estimates:
    """Arrays over the whole series, NaN outside the gaps."""

    values: FloatArray
    errors: FloatArray  # lower and upper error of each gap's target
    methods: CodeArray
    uncertainty: UncertaintyArray  # `gap` is the position of the gap's first step
    blends: list[Blend] = field(default_factory=list)

    @classmethod
    def empty(cls, size: int) -> Self:
        nothing = np.full((3, size), np.nan)
        return cls(nothing[0], nothing[1:], np.zeros(size, np.uint8), np.zeros(size, UNCERTAINTY))


def estimate(meter: Meter, gaps: Gaps, options: FillOptions) -> Estimates:
    size = len(meter.load)
    result = Estimates.empty(size)
    for references, chosen in _by_references(meter.references, gaps.runs):
        runs = gaps.runs.where(chosen)
        near, kept = replace(meter, references=references).around(~np.isnan(meter.load) | runs.mask(size))
        some = Gaps(Runs(np.searchsorted(kept, runs.starts), runs.lengths), gaps.targets[chosen], gaps.totals[chosen])
        _estimate_into(result, kept, near, some, options)
    return result


def _by_references(references: FloatArray, runs: Runs) -> Iterator[tuple[FloatArray, BoolArray]]:
    """Group the gaps by the reference meters that were reading during them: neighbours often fail together."""
    if not runs.lengths.size:
        return
    if not len(references):
        yield references, np.ones(len(runs.starts), bool)
        return
    known = np.add.reduceat(~np.isnan(references[:, runs.members]), runs.firsts, axis=1, dtype=np.int64)
    bits = 2 ** np.arange(len(references))
    sets = bits @ (known >= 0.8 * runs.lengths)
    commonest = np.argsort(-np.bincount(sets, runs.lengths), kind="stable")[:MAX_REFERENCE_SETS]
    sets[~np.isin(sets, commonest)] = 0
    for members in np.unique(sets):
        yield references[bits & members > 0], sets == members


def _estimate_into(result: Estimates, places: IntArray, meter: Meter, gaps: Gaps, options: FillOptions) -> None:
    """`places` gives each of the meter's steps its position in `result`."""
    sample = _Sampler(meter, options)
    load, unit = sample.load, sample.unit
    real = sample(load, gaps.runs.members, gaps.runs)
    # Seen from one side only, a gap is as hard as one twice as long seen from both.
    is_unknown = np.append(np.isnan(load), True)  # the last stands for both ends
    open_ended = is_unknown[gaps.runs.starts - 1] | is_unknown[gaps.runs.ends]
    open_ended &= gaps.targets != Target.BRIDGE
    lengths = real.gap_lengths * (1 + open_ended)
    measured, _ = meter.around(~np.isnan(load))
    trial_sample = sample if measured is meter else _Sampler(measured, options)
    trials = run_trials(trial_sample.load, Runs(gaps.runs.starts, lengths), trial_sample)

    classes, idle = length_class(lengths), idle_steps(load, meter.days)
    for group, target in sorted(set(zip(classes.tolist(), gaps.targets.tolist(), strict=True))):
        chosen = (classes == group) & (gaps.targets == target)
        part = real.where(chosen)
        alike = most_alike(trials, group, shortest=1 + (target == Target.BRIDGE)) if trials else None
        totals = np.repeat(gaps.totals[chosen], part.runs.lengths) / unit
        weights, value, errors = _blend(part, totals, alike, sample, Target(target), options.level)
        if open_ended[chosen].any():
            errors.sums[:, open_ended[chosen]] *= OPEN_END_WIDENING
        at = places[part.runs.members]
        result.values[at] = value * unit
        is_idle = idle[part.runs.members]
        result.errors[:, at] = np.where(is_idle & (target == Target.STEP), 0, errors.bounds * unit)
        result.uncertainty[at] = _uncertainty(errors, Runs(places[part.runs.starts], part.runs.lengths), is_idle, unit)
        result.uncertainty["has_total"][at] = target == Target.BRIDGE
        result.methods[at], shares = _name_methods(sample.filler, weights, part.runs)
        if len(weights) > 1:
            span = part.runs.lengths
            result.blends.append(Blend(shortest_gap=int(span.min()), longest_gap=int(span.max()), weights=shares))
    last, per_day = slice(gaps.runs.starts[-1], gaps.runs.ends[-1]), meter.days.per_day
    is_outage = last.stop >= len(load) - 1 and last.stop - last.start >= SHORTEST_OUTAGE_DAYS * per_day
    if options.method == "auto" and is_outage and open_ended[-1] and np.nanmin(load) >= 0:
        at, recent = places[last], at_recent_level(load, meter.days)[last] @ meter.durations[last] * unit
        if (energy := result.values[at].sum()) > 0 and np.isfinite(recent):
            change = result.values[at] * RECENT_LEVEL_WEIGHT * (recent / energy - 1)
            result.values[at] += change
            result.uncertainty["peak"][at] += change


def _uncertainty(errors: Errors, runs: Runs, is_idle: BoolArray, unit: float) -> UncertaintyArray:
    """Share each gap's error among its steps. Those at times when the meter always reads zero have none."""
    steps, sizes = np.zeros(len(is_idle), UNCERTAINTY), np.where(is_idle, 0, errors.sizes)
    shares = sizes / np.maximum(runs.sums(sizes), 1e-300)
    steps["gap"], steps["gap_share"] = np.repeat(runs.starts, runs.lengths), shares
    steps["below"], steps["above"] = np.repeat(errors.sums, runs.lengths, axis=1) * shares * unit
    steps["peak"], steps["peak_scale"] = errors.peak * unit, np.where(is_idle, 0, errors.peak_scale * unit)
    return steps


def explain_lowess(meter: Meter, at: IntArray) -> list[PointSearch]:
    load, unit = meter.normalised()
    return TunedLowess(load).explain(at[:MAX_EXPLAINED_POINTS], unit)


def scale_to_totals(guesses: FloatArray, runs: Runs, totals: FloatArray) -> FloatArray:
    """Share what each run lacks or exceeds in proportion to its steps' sizes, or evenly where all are zero."""
    sizes = np.abs(guesses)
    sizes = np.where(runs.sums(sizes) > 0, sizes, 1.0)
    scaled: FloatArray = guesses + (totals - runs.sums(guesses)) * (sizes / runs.sums(sizes))
    return scaled


class _Sampler:
    """Guess the same way for real gaps and for trials."""

    def __init__(self, meter: Meter, options: FillOptions) -> None:
        load, self.unit = meter.normalised()
        self.load, self.meter, self.is_register = load, meter, options.kind == "register"
        self.filler = make_filler(options.method, load, meter, self.is_register)
        self.floor = min(0.0, float(np.nanmin(load))) * 1.5
        self.usual = profiles(load, meter.days)[0]
        self.spread = spread(load - self.usual, meter.days)

    def __call__(self, hidden: FloatArray, at: IntArray, runs: Runs) -> Sample:
        durations, idle = self.meter.durations[at], idle_steps(hidden, self.meter.days)
        guesses = np.maximum(self.filler.guess(hidden, at), self.floor) * durations * ~idle[at]
        clues = error_clues(hidden - self.usual, self.spread, self.meter.days.per_day, at)
        unknown = Runs.of(np.isnan(hidden))
        joined = unknown.lengths[np.searchsorted(unknown.starts, runs.starts, "right") - 1]
        return Sample(runs, guesses, clues, runs.lengths if self.is_register else joined, self.load[at] * durations)


def _blend(
    real: Sample, totals: FloatArray, trials: Sample | None, sampler: _Sampler, target: Target, level: float
) -> tuple[FloatArray, FloatArray, Errors]:
    """Return the methods' weights, the blended values and their errors."""
    guesses = scale_to_totals(real.guesses, real.runs, totals) if target == Target.BRIDGE else real.guesses
    if trials is None:
        weights, load = np.eye(len(guesses))[0], sampler.load
        return weights, guesses[0], untried_errors(real.runs, guesses[0], load[~np.isnan(load)], target, level)
    tried = trials.guesses
    if target == Target.BRIDGE:
        tried = scale_to_totals(tried, trials.runs, trials.runs.sums(trials.truth))
    weights = np.ones(1)
    if len(tried) > 1:
        lean = (tried - tried[sampler.filler.unbiased_row]).mean(axis=1) * np.sqrt(BIAS_PENALTY * len(trials.truth))
        weights = convex_weights(np.column_stack([tried - trials.truth, lean]), 0.01 + 1 / len(trials.runs.lengths))
    value = weights @ guesses
    return weights, value, expected_errors(real, value, trials, weights @ tried, target, level)


def _name_methods(filler: Filler, weights: FloatArray, runs: Runs) -> tuple[CodeArray | Method, dict[str, float]]:
    """Return the method with the most weight, and each one's share."""
    first = filler.methods[0]
    if isinstance(first, np.ndarray):
        return np.repeat(np.maximum.reduceat(first[runs.members], runs.firsts), runs.lengths), {}
    shares = np.bincount(np.array(filler.methods), weights)
    return Method(int(shares.argmax())), {
        METHOD_NAMES[code]: round(float(shares[code]), 4) for code in shares.nonzero()[0]
    }
