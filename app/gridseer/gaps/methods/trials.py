"""Hide a meter's own readings in gaps like its real ones, to see how the methods fare on this meter."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.runs import Runs

FOLDS = 6
GOLDEN_RATIO = (5**0.5 - 1) / 2
ENOUGH_GAPS, FEWEST_STEPS, MOST_STEPS = 50, 350, 1500
FEWEST_GAPS = 4
CLASS_LIMITS = 3 ** np.arange(1, 20)


@dataclass(frozen=True)
class Sample:
    """Guesses for the steps of some gaps. Arrays have a column for each of the runs' members."""

    runs: Runs
    guesses: FloatArray  # a row for each method
    clues: FloatArray  # a row for each sign of how wrong a guess may be
    gap_lengths: IntArray  # for each run; a hidden run may have joined a real gap
    truth: FloatArray

    def where(self, chosen: BoolArray) -> "Sample":
        if chosen.all():
            return self
        [steps] = chosen.repeat(self.runs.lengths).nonzero()
        runs, lengths = self.runs.where(chosen), self.gap_lengths[chosen]
        return Sample(
            runs, self.guesses.take(steps, axis=1), self.clues.take(steps, axis=1), lengths, self.truth[steps]
        )

    def joined(self, other: "Sample") -> "Sample":
        return Sample(
            Runs(np.append(self.runs.starts, other.runs.starts), np.append(self.runs.lengths, other.runs.lengths)),
            np.hstack([self.guesses, other.guesses]),
            np.hstack([self.clues, other.clues]),
            np.append(self.gap_lengths, other.gap_lengths),
            np.append(self.truth, other.truth),
        )


Sampler = Callable[[FloatArray, IntArray, Runs], Sample]  # takes a load, the steps to guess, and their runs


def length_class(lengths: IntArray) -> IntArray:
    """Group gap lengths by powers of three: 1–3, 4–9, 10–27 and so on."""
    return CLASS_LIMITS.searchsorted(lengths)


def run_trials(load: FloatArray, gaps: Runs, sample: Sampler) -> Sample | None:
    """Hide and guess readings until each class of these gaps is well represented, or every reading has had a turn."""
    known = ~np.isnan(load)
    # No trial can be longer than the history allows.
    lengths = np.minimum(gaps.lengths, max(known.sum() // FOLDS, 1))
    classes, trials = length_class(lengths), None
    known[np.flatnonzero(known)[[0, -1]]] = False  # so that every trial has a reading on both sides
    for group in np.flatnonzero(np.bincount(classes)).tolist():
        alike = np.flatnonzero(classes == group)
        typical = alike[np.argsort(lengths[alike], kind="stable")[len(alike) // 2]]
        # Golden-ratio folds never take neighbouring blocks, and don't fall in step with the day or the week.
        blocks = (np.arange(len(load)) - gaps.starts[typical]) // lengths[typical]
        folds = np.floor(blocks * GOLDEN_RATIO * FOLDS).astype(np.int64) % FOLDS
        for fold in range(FOLDS):
            if trials and _is_enough(trials, group, int(lengths[alike].sum())):
                break
            hidden = known & (folds == fold)
            if hidden.any():
                # A block stays one run even where real gaps pierce it.
                at = np.flatnonzero(hidden)
                runs = Runs.of_equal(blocks[at])
                trial = sample(np.where(hidden, np.nan, load), at, Runs(at[runs.starts], runs.lengths))
                trials = trials.joined(trial) if trials else trial
    return trials


def most_alike(trials: Sample, group: int, shortest: int) -> Sample | None:
    """Return the trials of one length class, with those of the nearest classes where it has too few."""
    distance = np.where(trials.runs.lengths >= shortest, np.abs(length_class(trials.gap_lengths) - group), np.inf)
    if np.isfinite(distance).sum() < FEWEST_GAPS:
        return None
    return trials.where(distance <= np.partition(distance, FEWEST_GAPS - 1)[FEWEST_GAPS - 1])


def _is_enough(trials: Sample, group: int, real_steps: int) -> bool:
    lengths = trials.runs.lengths[length_class(trials.gap_lengths) == group]
    has_enough_of_class = len(lengths) >= ENOUGH_GAPS and lengths.sum() >= min(real_steps, MOST_STEPS)
    return bool(has_enough_of_class and len(trials.truth) >= FEWEST_STEPS)
