"""Find readings far above all of a meter's others, and those that hold the energy of the steps before them."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.profiles import profiles
from gridseer.timeline.runs import Runs

# A reading's excess is its distance from the next lower one, in units of that one's height above the median.
SPIKE_EXCESS, GROSS_EXCESS = 2.5, 25
HEIGHT_MARGIN = 1.25  # gives a steady load some height
TOP_SHARE, FEWEST_TOP = 0.01, 3  # the highest readings, among which spikes are sought
LONGEST_SPIKE_STEPS = 2
FEWEST_READINGS, FEWEST_FOR_SPIKES = 4, 20
CATCH_UP_RATIO = 1.5  # times the meter's highest other reading
CLOSE_MATCH, LOOSE_MATCH = 2, 5  # how far a catch-up may be from the usual energy of its span, either way


def excesses(top: FloatArray, median: FloatArray | float) -> FloatArray:
    """Return the excess of each but the first of these readings, which rise along the last axis."""
    return np.diff(top) / np.maximum(HEIGHT_MARGIN * top[..., :-1] - median, 1e-200)


def spikes(sizes: FloatArray) -> BoolArray:
    """Even a peaky household's largest readings lie close together. A fault stands far above the next lower one."""
    ordered = np.sort(sizes[sizes > 0])
    if len(ordered) < FEWEST_READINGS:
        return np.zeros(len(sizes), bool)
    count = min(max(FEWEST_TOP, int(TOP_SHARE * len(ordered))), len(ordered) // FEWEST_READINGS)
    top = ordered[-count - 1 :]
    excess = excesses(top, ordered[len(ordered) // 2])
    if excess.max() <= SPIKE_EXCESS:
        return np.zeros(len(sizes), bool)
    found: BoolArray = sizes >= top[1:][excess > GROSS_EXCESS].min(initial=np.inf)
    if len(ordered) >= FEWEST_FOR_SPIKES:
        # A load that stays high for a while, such as a car charging, is real.
        high = Runs.of(sizes >= top[1:][excess > SPIKE_EXCESS].min())
        found[high.where(high.lengths <= LONGEST_SPIKE_STEPS).members] = True
    return found


def catch_ups(load: FloatArray, silent: BoolArray, is_spike: BoolArray, days: Days) -> tuple[Runs, BoolArray]:
    """Return the silent runs, each with the reading that ends it, where that reading holds the energy of both.

    The second result says of each whether the energy matches closely.
    """
    runs = Runs.of(silent)
    runs = runs.where(runs.ends < len(load))
    others = np.where(silent | is_spike, np.nan, load)
    others[runs.ends] = np.nan
    known = others[~np.isnan(others)]
    highest = known.max() if len(known) >= FEWEST_FOR_SPIKES else np.inf
    stands_out = (load[runs.ends] > CATCH_UP_RATIO * highest) & (runs.lengths > 1)
    runs = runs.where((is_spike[runs.ends] | stands_out) & (load[runs.ends] > 0) & bool(known.size))
    spans = Runs(runs.starts, runs.lengths + 1)
    if not spans.starts.size:
        return spans, np.zeros(0, bool)
    usual, held = spans.totals(profiles(others, days)[0][spans.members]), load[runs.ends]
    larger, smaller = np.maximum(usual, held), np.minimum(usual, held)
    matches = larger < LOOSE_MATCH * smaller
    return spans.where(matches), (larger < CLOSE_MATCH * smaller)[matches]
