"""Bounds from a meter's own trials: learn what makes an error large, then take quantiles of errors in that unit."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls
from scipy.special import ndtri, stdtrit

from gridseer.arrays import FloatArray, IntArray
from gridseer.gaps.methods.trials import CLASS_LIMITS, Sample
from gridseer.timeline.runs import Runs

FEWEST_ERRORS = 8
ERRORS_PER_CLUE = 12
SHORT_WINDOW_STEPS = 7
LEAST_SIZE_SHARE = 0.05  # of the mean error
TRIALS_FOR_QUANTILES = 30  # with this many, the quantiles of their sums count for half


class Target(IntEnum):
    """What the bounds are for."""

    STEP = 0  # each step's own value
    BRIDGE = 1  # a running sum whose total is known: a register between two trusted readings
    FORWARD = 2  # a running sum from the gap's start: a register after its last reading
    BACKWARD = 3  # a running sum to the gap's end: a register before its first reading


def error_clues(deviation: FloatArray, spread: FloatArray, per_day: int, at: IntArray) -> FloatArray:
    """Return signs of how hard each step is to guess: its time of day, and how restless the load is nearby."""
    size, change = np.abs(deviation), np.full(len(deviation), np.nan)
    change[1:] = np.abs(deviation[1:] - deviation[:-1])
    day = max(per_day, 4 * SHORT_WINDOW_STEPS)
    nearby = [*_local_means(size, [SHORT_WINDOW_STEPS], at), *_local_means(change, [SHORT_WINDOW_STEPS, day], at)]
    return np.array([np.ones(len(at)), spread[at], *nearby])


@dataclass(frozen=True)
class Errors:
    """How wrong the estimates of some gaps may be. Arrays are over the gaps' steps."""

    bounds: FloatArray  # the lower and upper error of the target
    sizes: FloatArray  # of each step's own error
    sums: FloatArray  # for each gap, the distance from its energy to the lower and to the upper bound
    peak: FloatArray  # as in the ledger
    peak_scale: FloatArray


def expected_errors(
    real: Sample, value: FloatArray, trials: Sample, tried: FloatArray, target: Target, level: float
) -> Errors:
    """Say how wrong `value` may be, from the errors of the blend's guesses `tried` in the trials."""
    errors, clues = trials.truth - tried, _all_clues(trials, tried)
    usable = max(1, min(len(clues), len(errors) // ERRORS_PER_CLUE))
    weights = _size_model(clues[:usable], np.abs(errors))
    floor = LEAST_SIZE_SHARE * np.abs(errors).mean() + 1e-15
    tried_sizes, sizes = weights @ clues[:usable] + floor, weights @ _all_clues(real, value)[:usable] + floor
    target_sizes = _accumulate(tried_sizes, trials.runs, target)
    target_errors = errors if target == Target.STEP else _running(errors, trials.runs, target)
    scores = target_errors[target_sizes > 0] / target_sizes[target_sizes > 0]
    if len(scores) < FEWEST_ERRORS:
        return untried_errors(real.runs, value, trials.truth, target, level)
    tails = np.array([(1 - level) / 2, (1 + level) / 2])
    # Errors within a gap move together, so a few long trials are a small sample, whose quantiles are too narrow.
    independent = len(trials.runs.lengths)
    widening = stdtrit(independent, tails[1]) / ndtri(tails[1]) * np.sqrt(1 + 2 / independent)
    beyond_trials = np.maximum(real.gap_lengths / trials.gap_lengths.max(), 1) ** 0.25
    bounds = _quantiles(scores, tails)[:, None] * _accumulate(sizes, real.runs, target)
    bounds *= widening * np.repeat(beyond_trials, real.runs.lengths)
    if target == Target.BRIDGE:
        # In mid-gap, a sum pinned at both ends errs half as much as a free one does at its end.
        sums = 2 * real.runs.maxima(np.abs(bounds))
    else:
        sum_scores = trials.runs.totals(errors) / _sum_sizes(tried_sizes, trials.runs)
        sums = np.outer(_sum_bounds(sum_scores, level), _sum_sizes(sizes, real.runs) * beyond_trials)
    return Errors(bounds, sizes, sums, *_peaks(real.runs, value, sizes, trials, tried, tried_sizes))


def untried_errors(runs: Runs, value: FloatArray, known: FloatArray, target: Target, level: float) -> Errors:
    """Return wide bounds for a meter with too few readings to hide any."""
    count = max(len(known), 2)
    size = np.std(known, ddof=1) if len(known) > 1 else 0.0
    sizes, width = np.maximum(size, np.abs(value) / count), stdtrit(count, (1 + level) / 2)
    bounds = np.outer([-width, width], _accumulate(sizes, runs, target))
    return Errors(bounds, sizes, np.outer([width, width], _sum_sizes(sizes, runs)), value, sizes / 2)


def _quantiles(scores: FloatArray, shares: FloatArray) -> FloatArray:
    """A new score is as likely to fall between any two neighbours, or beyond either end."""
    return np.interp(shares * (len(scores) + 1) - 1, np.arange(len(scores)), np.sort(scores))


def _sum_sizes(sizes: FloatArray, runs: Runs) -> FloatArray:
    return runs.totals(sizes) / runs.lengths**0.25


def _sum_bounds(scores: FloatArray, level: float) -> FloatArray:
    """Long gaps allow few trials, and then the mean size of their errors is steadier than the quantiles."""
    count, tails = len(scores), np.array([(1 - level) / 2, (1 + level) / 2])
    from_mean = np.abs(scores).mean() * np.sqrt(np.pi / 2) * stdtrit(count, tails[1])
    trust = count / (count + TRIALS_FOR_QUANTILES)
    bounds: FloatArray = trust * np.maximum(_quantiles(scores, tails) * [-1, 1], 0) + (1 - trust) * from_mean
    return bounds


def _peaks(
    runs: Runs, value: FloatArray, sizes: FloatArray, trials: Sample, tried: FloatArray, tried_sizes: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Fit a Gumbel law to how many error sizes the fills had to rise to touch each trial's true peak."""
    true_peaks = np.repeat(trials.runs.maxima(trials.truth), trials.runs.lengths)
    rises = -trials.runs.maxima((tried - true_peaks) / tried_sizes)
    spread = rises.std(ddof=1) * np.sqrt(6) / np.pi
    centre, scales = (
        _quantiles(rises, np.array(0.5)) + spread * np.log(np.log(2)),
        spread * (1 + 2 / len(rises)) * sizes + 1e-100,
    )
    levels = value + centre * sizes
    # The law is that of a whole gap's peak, so its steps share one chance of exceeding their highest level.
    chances = np.exp((levels - np.repeat(runs.maxima(levels), runs.lengths)) / scales)
    return levels - scales * np.log(runs.sums(chances)), scales


def _all_clues(sample: Sample, value: FloatArray) -> FloatArray:
    guesses = sample.guesses
    disagreement = guesses.std(axis=0) if len(guesses) > 1 else np.zeros(len(value))
    plain = np.concatenate([sample.clues[:2], [np.abs(value), disagreement], sample.clues[2:]])
    return np.concatenate([plain, plain[:3] * _depths(sample)])


def _depths(sample: Sample) -> FloatArray:
    """How far a random walk strays at each step, between the readings at both ends of its gap. A lone step has 1."""
    runs = sample.runs
    # A hidden run that has joined a short gap is taken to lie in its middle. Longer gaps have trials of their own.
    lengths = np.maximum(runs.lengths, np.minimum(sample.gap_lengths, CLASS_LIMITS[0]))
    shifts = ((lengths - runs.lengths) / 2 + 1 - runs.firsts).repeat(runs.lengths)
    from_start, spans = shifts + np.arange(len(shifts)), (lengths + 1).repeat(runs.lengths)
    depths: FloatArray = np.sqrt(2 * from_start * (1 - from_start / spans))
    return depths


def _size_model(clues: FloatArray, sizes: FloatArray) -> FloatArray:
    """Fit an error's expected size as a non-negative sum of clues, weighted so that quiet hours count too."""
    rough = nnls(clues.T, sizes, maxiter=1000)[0] @ clues
    emphasis = 1 / np.sqrt(rough / (sizes.mean() + 1e-15) + 0.2)
    weights: FloatArray = nnls((clues * emphasis).T, sizes * emphasis, maxiter=1000)[0]
    return weights


def _running(amounts: FloatArray, runs: Runs, target: Target) -> FloatArray:
    running = runs.running_sums(amounts)
    return runs.sums(amounts) - running + amounts if target == Target.BACKWARD else running


def _accumulate(sizes: FloatArray, runs: Runs, target: Target) -> FloatArray:
    """Turn the error sizes of steps into those of the target. Errors partly cancel, hence the fourth roots."""
    if target == Target.STEP:
        return sizes
    running, count = _running(sizes, runs, target), _running(np.ones(len(sizes)), runs, target)
    if target != Target.BRIDGE:
        return running / count**0.25
    lengths = np.repeat(runs.lengths, runs.lengths)
    # Widest in mid-gap, and nothing at the closing reading.
    remaining = np.maximum(runs.sums(sizes) - running, 0) * (count < lengths)
    bridge: FloatArray = np.sqrt(running * remaining) / lengths**0.25
    return bridge


def _local_means(amounts: FloatArray, windows: list[int], at: IntArray) -> list[FloatArray]:
    """Return means over so many known amounts, drawn straight between the known steps around each of `at`."""
    [known] = (~np.isnan(amounts)).nonzero()
    if not known.size:
        return [np.zeros(len(at)) for _ in windows]
    amounts = amounts[known]
    return [np.abs(np.interp(at, known, uniform_filter1d(amounts, window))) for window in windows]
