"""Find stretches whose sign is reversed, as after a current transformer is refitted the wrong way round."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.methods.days import Days
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

NIGHT_SECONDS = 4 * HOUR_SECONDS  # from midnight, when no solar panel exports
FEWEST_STEPS, FEWEST_OTHERS = 3, 10
MOST_REVERSALS = 3  # more are a habit, such as a wind turbine's or a battery's
RARE_SHARE = 0.01
SIZE_RATIO = 5  # how far reversed readings may be from the usual size, either way
NEAR_ZERO_SHARE = 0.33  # of the median
FIRST_SIDE_SHARE = 0.75  # the earlier readings are taken as right unless they are fewer than this share of the later


def sign_changes(load: FloatArray, days: Days) -> Runs:
    """Return the stretches that flow against the meter's usual direction at times when it never does."""
    none = Runs.of(np.zeros(0, bool))
    if not ((load < 0).any() and (load > 0).any()):
        return none
    at = np.flatnonzero(np.abs(load) > 0)
    known = load[at]
    # A meter with solar panels has one direction at night alone. Any other is judged on all its readings.
    is_night = days.cell[at] % days.per_day * days.step_seconds < NIGHT_SECONDS
    reads_at_night = is_night.sum() >= len(np.unique(days.cell[at] // days.per_day)) / 2
    telling = np.flatnonzero(is_night) if reads_at_night else np.arange(len(at))
    against = np.sign(known) != _usual_sign(np.sign(known[telling]))
    runs = Runs.of(against[telling])
    runs = runs.where(runs.lengths >= FEWEST_STEPS)
    elsewhere = against[telling][~runs.mask(len(telling))]
    if not 0 < len(runs.starts) <= MOST_REVERSALS or len(elsewhere) < FEWEST_OTHERS or elsewhere.mean() > RARE_SHARE:
        return none
    # Each reaches on from its first and last night for as long as the readings stay reversed.
    usual = np.r_[-1, np.flatnonzero(~against), len(at)]
    firsts = usual[np.searchsorted(usual, telling[runs.starts]) - 1] + 1
    ends = usual[np.searchsorted(usual, telling[runs.ends - 1])]
    found = [_is_reversal(known, first, end, against, days) for first, end in zip(firsts, ends, strict=True)]
    return Runs(at[firsts], at[ends - 1] + 1 - at[firsts]).where(np.array(found))


def _usual_sign(signs: FloatArray) -> float:
    like_first = (signs == signs[0]).sum()
    return float(signs[0] if like_first >= FIRST_SIDE_SHARE * (len(signs) - like_first) else -signs[0])


def _is_reversal(known: FloatArray, first: int, end: int, against: BoolArray, days: Days) -> bool:
    """Reversed readings are of the usual size. A daily balance that tips over passes through small values."""
    sizes = np.abs(known)
    usual, inside = np.median(sizes[~against]), np.median(sizes[first:end])
    if (
        days.step_seconds >= DAY_SECONDS
        and np.quantile(sizes[max(first - FEWEST_STEPS, 0) : end], 0.2) < NEAR_ZERO_SHARE * usual
    ):
        return False
    is_one_code = np.ptp(known[first:end]) == 0
    lasts_a_day = (end - first) * days.step_seconds >= DAY_SECONDS
    return not is_one_code and bool(lasts_a_day or usual / SIZE_RATIO < inside < usual * SIZE_RATIO)
