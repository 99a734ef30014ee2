"""Bounds from a meter's own trials: learn what makes an error large, then take quantiles of errors in that unit."""

from enum import IntEnum

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls
from scipy.special import stdtrit

from gridseer.arrays import FloatArray, IntArray
from gridseer.gaps.methods.trials import Sample
from gridseer.timeline.runs import Runs

FEWEST_ERRORS = 8
ERRORS_PER_CLUE = 12
SHORT_WINDOW_STEPS = 7


class Target(IntEnum):
    """What the bounds are for."""

    STEP = 0  # each step's own value
    BRIDGE = 1  # a running sum whose total is known: a register between two trusted readings
    FORWARD = 2  # a running sum from the gap's start: a register after its last reading
    BACKWARD = 3  # a running sum to the gap's end: a register before its first reading


def error_clues(deviation: FloatArray, spread: FloatArray, per_day: int, at: IntArray) -> FloatArray:
    """Return signs of how hard each step is to guess: its time of day, and how restless the load is nearby."""
    size, change = np.abs(deviation), np.abs(np.diff(deviation, prepend=np.nan))
    day = max(per_day, 4 * SHORT_WINDOW_STEPS)
    nearby = [(size, SHORT_WINDOW_STEPS), (change, SHORT_WINDOW_STEPS), (change, day)]
    return np.stack([np.ones(len(at)), spread[at], *(_local_mean(amounts, window, at) for amounts, window in nearby)])


def error_bounds(
    real: Sample, value: FloatArray, trials: Sample, tried: FloatArray, target: Target, level: float
) -> FloatArray:
    """Return the lower and upper error of `value`, from the errors of the blend's guesses `tried` in the trials."""
    errors, clues = trials.truth - tried, _all_clues(trials, tried)
    usable = max(1, min(len(clues), len(errors) // ERRORS_PER_CLUE))
    weights = _size_model(clues[:usable], np.abs(errors))
    floor = 0.05 * np.abs(errors).mean() + 1e-15
    tried_size = _accumulate(weights @ clues[:usable] + floor, trials.runs, target)
    size = _accumulate(weights @ _all_clues(real, value)[:usable] + floor, real.runs, target)
    if target != Target.STEP:
        errors = _running(errors, trials.runs, target)
    scores = errors[tried_size > 0] / tried_size[tried_size > 0]
    if len(scores) < FEWEST_ERRORS:
        return untried_bounds(real.runs, value, trials.truth, target, level)
    tails = np.array([(1 - level) / 2, (1 + level) / 2])
    # Errors within a gap move together, so a few long trials are a small sample, whose quantiles are too narrow.
    independent = len(trials.runs.lengths)
    widening = stdtrit(independent, tails[1]) / stdtrit(1e9, tails[1]) * np.sqrt(1 + 2 / independent)
    beyond_trials = np.maximum(np.repeat(real.gap_lengths, real.runs.lengths) / trials.gap_lengths.max(), 1) ** 0.25
    bounds: FloatArray = np.quantile(scores, tails, method="weibull")[:, None] * size * widening * beyond_trials
    return bounds


def untried_bounds(runs: Runs, value: FloatArray, known: FloatArray, target: Target, level: float) -> FloatArray:
    """Return wide bounds for a meter with too few readings to hide any."""
    count = max(len(known), 2)
    size = np.std(known, ddof=1) if len(known) > 1 else 0.0
    sizes = _accumulate(np.maximum(size, np.abs(value) / count), runs, target)
    bounds: FloatArray = np.outer([-1, 1], sizes * stdtrit(count, (1 + level) / 2))
    return bounds


def _all_clues(sample: Sample, value: FloatArray) -> FloatArray:
    runs = sample.runs
    place = runs.running_sums(np.ones(len(value)))
    depth = np.sqrt(np.minimum(place, np.repeat(runs.lengths, runs.lengths) + 1 - place))
    plain = np.vstack([sample.clues[:2], np.abs(value), sample.guesses.std(axis=0), sample.clues[2:]])
    return np.vstack([plain, plain[:3] * depth])


def _size_model(clues: FloatArray, sizes: FloatArray) -> FloatArray:
    """Fit an error's expected size as a non-negative sum of clues, weighted so that quiet hours count too."""
    emphasis = np.ones(len(sizes))
    for _ in range(2):
        weights: FloatArray = nnls((clues * emphasis).T, sizes * emphasis, maxiter=1000)[0]
        emphasis = 1 / np.sqrt(weights @ clues / (sizes.mean() + 1e-15) + 0.2)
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


def _local_mean(amounts: FloatArray, window: int, at: IntArray) -> FloatArray:
    known = np.flatnonzero(~np.isnan(amounts))
    if not known.size:
        return np.zeros(len(at))
    means: FloatArray = np.interp(at, known, np.abs(uniform_filter1d(amounts[known], window)))
    return means
