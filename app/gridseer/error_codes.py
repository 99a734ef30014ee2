"""Find the numbers that loggers write for "no value"."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.runs import Runs

ABSURD = 1e18  # beyond any meter in any unit, such as the largest float


def _scaled(codes: list[int]) -> FloatArray:
    return np.unique([code / 10**places for code in codes for places in range(5) if code >= 10 ** (places + 1)])


# All nines, or the end of an integer's range, with the decimal point anywhere. Few real readings match a long one.
SHORT_CODES = _scaled([99, 999, 9999])
LONG_CODES = _scaled(
    [10**digits - 1 for digits in range(5, 14)]
    + [2**bits - less for bits in (15, 16, 23, 24, 31, 32) for less in (0, 1, 2)]
)
CODES = np.union1d(SHORT_CODES, LONG_CODES)
UNMISTAKABLE_CODES = np.union1d(LONG_CODES, [999, 999.9, 9999])  # when they repeat
SHORT_CODE_RATIO = 5  # times the 99th percentile of the other readings
LONG_CODE_RATIO = 2
NEIGHBOUR_RATIO = 1.5  # a reading with others this close on both sides is one of them
FEWEST_OTHERS = 5

# Any other number is a code when it recurs exactly, this far above all of a varied load.
RECURRING_RATIO, FEWEST_RECURRENCES = 8, 3
MOST_HIGH_VALUES, FEWEST_ORDINARY_VALUES = 5, 20  # counting each value once

MOST_STRAY_NEGATIVES, RARE_NEGATIVE_SHARE = 3, 0.002
NEAR_ZERO_SHARE = 0.25  # of the median


def error_codes(values: FloatArray) -> BoolArray:
    """Codes can come so often that they would pass for a habit, so they are judged against the other readings."""
    sizes = np.abs(values)
    codes: BoolArray = sizes >= ABSURD
    distinct, counts = np.unique(sizes[(sizes > 0) & ~codes], return_counts=True)
    is_listed, places = np.zeros(len(distinct), bool), np.searchsorted(distinct, CODES)
    is_listed[places[np.searchsorted(distinct, CODES, "right") > places]] = True
    is_code = _recurring(distinct, counts)
    if is_listed.any() and counts[~is_listed].sum() >= FEWEST_OTHERS:
        high = np.quantile(np.repeat(distinct[~is_listed], counts[~is_listed]), 0.99)
        ratios = np.where(np.isin(distinct[is_listed], LONG_CODES), LONG_CODE_RATIO, SHORT_CODE_RATIO)
        listed, others = distinct[is_listed], np.r_[0, distinct[~is_listed], np.inf]
        above = np.searchsorted(others, listed)
        is_among_others = (others[above] < NEIGHBOUR_RATIO * listed) & (listed < NEIGHBOUR_RATIO * others[above - 1])
        is_code[is_listed] |= (listed > ratios * high) & ~is_among_others
    return codes | np.isin(sizes, distinct[is_code]) if is_code.any() else codes


def no_data_codes(values: FloatArray) -> BoolArray:
    """Also mark a code that is sent time after time, since a dead meter may have no other readings to judge it by."""
    repeats = Runs.of((values[1:] == values[:-1]) & np.isin(np.abs(values[1:]), UNMISTAKABLE_CODES))
    runs = Runs(repeats.starts, repeats.lengths + 1)
    return error_codes(values) | runs.where(runs.lengths >= FEWEST_RECURRENCES).mask(len(values))


def _recurring(distinct: FloatArray, counts: IntArray) -> BoolArray:
    """A real high load varies, or passes through lower values as it starts and stops. A code does neither."""
    top = distinct[max(FEWEST_ORDINARY_VALUES - 1, len(distinct) - MOST_HIGH_VALUES - 1) :]
    lowest_high = top[1:][top[1:] > RECURRING_RATIO * top[:-1]].min(initial=np.inf)
    recurring: BoolArray = (distinct >= lowest_high) & (counts >= FEWEST_RECURRENCES)
    return recurring


def stray_negatives(known: FloatArray) -> BoolArray:
    """A meter that exports passes through small values on the way, and does so often."""
    negative = known < 0
    below = known[negative]
    if not below.size:
        return negative
    reads_fractions = (known % 1 > 0).sum() > (known > 0).sum() / 2
    if len(below) > 1 and (below == np.round(below[0])).all() and reads_fractions:
        return negative  # always the same whole number, such as −1
    if negative.mean() > RARE_NEGATIVE_SHARE or len(below) > MOST_STRAY_NEGATIVES:
        return np.zeros(len(known), bool)
    beside = np.r_[np.inf, known, np.inf]
    stray: BoolArray = negative & (np.minimum(beside[:-2], beside[2:]) > NEAR_ZERO_SHARE * np.median(known))
    return stray
