"""The one rule for totals. Taken as records, they would count everything twice.

A row or a series is a total if it adds up three or more others, or follows their changing sum, whatever it is
called. A name that says "total" lowers the evidence needed. Callers report each one, and skip this on `keep_totals`.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import nnls

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.findings import Finding

FEWEST_PARTS = 3
NAMED_TOLERANCE = 1e-3  # a spreadsheet sums before it rounds
UNNAMED_TOLERANCE = 1e-4
# 10 + 20 + 30 = 60 happens by chance. A sum with this many significant digits, or of this many rows, doesn't.
TELLING_DIGITS = 3
TELLING_PARTS = 10
TELLING_COLUMNS = 2
DEEPEST_NESTING = 4

AGREEING_SHARE_OF_DAYS = 0.95
FEWEST_CHANGES = 3
RATE_ROUNDING = 1e-3
MOST_SERIES_SEARCHED = 60

_WORD = (
    r"(?<![a-z])(?:sub-?)?(?:total[es]?|totaal|totaux|totalt|sum|somme|soma|suma)(?![a-z])"
    r"|[a-z]{0,12}(?:summe|gesamt|ergebnis)(?:summe|ergebnis)?|[合总小] ?计|汇总"
)
_MENTION = re.compile(rf"{_WORD}|^(?:all|fleet|overall)$", re.IGNORECASE)
_LABEL = re.compile(rf"(?:grand |sub )?(?:{_WORD})(?: ?\(.*\))? ?:?", re.IGNORECASE)
_GROUP_LABEL = re.compile(rf".{{1,100}} {_LABEL.pattern}", re.IGNORECASE)
_FIRST_WINDOW_ROWS = 32


def is_total_label(text: str, after_a_name: bool = False) -> bool:
    """Whether the text is "Total" and no more; with `after_a_name`, "North Total" will do too."""
    return bool(_LABEL.fullmatch(text.strip()) or (after_a_name and _GROUP_LABEL.fullmatch(text.strip())))


def mentions_total(cell: object) -> bool:
    """A project called "Total rebuild" does too, so this alone decides nothing."""
    return isinstance(cell, str) and _MENTION.search(cell.strip()) is not None


def totals_left_out(code: str, message: str) -> Finding:
    return Finding(code=code, message=f"{message} Set `keep_totals` if that is wrong.", fields=["keep_totals"])


def total_rows(amounts: FloatArray, is_named: Callable[[int], bool]) -> BoolArray:
    """Mark the rows that add up those right above or below, as far as the table's end or the next total.

    `amounts` has a column for each quantity, with NaN where empty. `is_named` says whether a row mentions a total.
    """
    amounts, totals = np.nan_to_num(amounts), np.zeros(len(amounts), bool)
    for _ in range(DEEPEST_NESTING):
        rows = np.flatnonzero(~totals)
        found = _totals_after_parts(amounts, rows, is_named) + _totals_after_parts(amounts, rows[::-1], is_named)
        if not found:
            break
        totals[found] = True
    return totals


def _totals_after_parts(amounts: FloatArray, rows: IntArray, is_named: Callable[[int], bool]) -> list[int]:
    """The window grows until it holds a total, so that many short groups take no longer than one long one."""
    totals: list[int] = []
    window = _FIRST_WINDOW_ROWS
    while True:
        at = _first_total(amounts, rows[:window], is_named)
        if at is not None:
            totals.append(int(rows[at]))
            rows, window = rows[at + 1 :], _FIRST_WINDOW_ROWS
        elif window < len(rows):
            window *= 8
        else:
            return totals


def _first_total(amounts: FloatArray, rows: IntArray, is_named: Callable[[int], bool]) -> int | None:
    block = amounts[rows]
    with np.errstate(all="ignore"):
        misses = np.abs(np.cumsum(block, axis=0) - 2 * block) / np.abs(block)
    part_counts = np.cumsum(block != 0, axis=0) - 1
    for at in np.flatnonzero((misses <= NAMED_TOLERANCE).any(axis=1)).tolist():
        if _adds_up(block[at], misses[at], part_counts[at], is_named(int(rows[at]))):
            return int(at)
    return None


def _adds_up(row: FloatArray, misses: FloatArray, part_counts: IntArray, named: bool) -> bool:
    """`misses` says how far each of the row's numbers is from the sum of its parts, as a share of itself."""
    tolerance, fewest_parts = (NAMED_TOLERANCE, 1) if named else (UNNAMED_TOLERANCE, FEWEST_PARTS)
    sums = (misses <= tolerance) & (part_counts >= fewest_parts)
    number_count, part_count = np.count_nonzero(row), part_counts[sums].max(initial=0)
    if part_count == 1:  # neighbours often share a voltage or a year
        return bool(sums.sum() == number_count)
    # Rates and years are not summed, so not every column needs to add up.
    if named:
        return bool(sums.sum() >= min(TELLING_COLUMNS, number_count / 2))
    distinct = np.unique(row[sums])  # twin columns, such as the highest and lowest voltage, are one piece of evidence
    beyond_chance = part_count >= TELLING_PARTS or sum(map(_significant_digits, distinct)) >= TELLING_DIGITS
    return bool((sums.sum() == number_count or len(distinct) >= TELLING_COLUMNS) and beyond_chance)


def _significant_digits(number: float) -> int:
    return len(f"{number:.11e}".split("e")[0].replace(".", "").strip("-0"))


def total_series(sizes: FloatArray, rates: FloatArray, names: Sequence[str]) -> BoolArray:
    """Mark the districts that add up others. Both arrays are days by districts, with NaN where unknown."""
    totals = np.zeros(len(names), bool)
    online = sizes * rates
    smallest_first = np.argsort(np.nan_to_num(sizes).max(axis=0), kind="stable").tolist()
    for place, own in enumerate(smallest_first):
        smaller = [other for other in smallest_first[:place] if not totals[other]]
        named = mentions_total(names[own])
        if named or own == smallest_first[-1]:
            totals[own] = _sums_series(sizes, rates, own, smaller, named)
        if not totals[own] and len(names) <= MOST_SERIES_SEARCHED:
            parts = _likeliest_parts(online, own, smaller)
            totals[own] = _sums_series(sizes, rates, own, parts, named) and _follows(online, sizes, own, parts)
    if np.isnan(sizes).all():  # with nothing to add up, the name decides
        totals = np.array([is_total_label(name) for name in names])
    return totals & ~totals.all()


def _sums_series(sizes: FloatArray, rates: FloatArray, own: int, parts: list[int], named: bool) -> bool:
    days = (sizes[:, own] > 0) & ~np.isnan(sizes[:, parts]).all(axis=1)
    if len(parts) <= 1 or not days.any():
        return False
    # On a day when a district's row is late, the total may have it or not.
    complete = days & ~np.isnan(sizes[:, parts]).any(axis=1)
    own_sizes, summed = sizes[:, own], np.nansum(sizes[:, parts], axis=1)
    agrees = np.isclose(summed, own_sizes, rtol=NAMED_TOLERANCE if named else UNNAMED_TOLERANCE, atol=0)
    if not complete.any() or agrees[complete].mean() < AGREEING_SHARE_OF_DAYS:
        return False
    if named or np.count_nonzero(np.diff(own_sizes[complete])) >= FEWEST_CHANGES:
        return True
    if len(parts) < FEWEST_PARTS:
        return _follows(sizes * rates, sizes, own, parts)
    # A district may be as large as the others together by chance, but then its rate is no mean of theirs.
    own_rates, part_rates = rates[complete, own], rates[complete][:, parts]
    too_low = own_rates < part_rates.min(axis=1) - RATE_ROUNDING
    too_high = own_rates > part_rates.max(axis=1) + RATE_ROUNDING
    return bool((~too_low & ~too_high).mean() >= AGREEING_SHARE_OF_DAYS)


def _likeliest_parts(online: FloatArray, own: int, others: list[int]) -> list[int]:
    days = online[~np.isnan(online[:, [own, *others]]).any(axis=1)]
    if not 1 < len(others) < len(days):  # with as many unknowns as days, some sum would fit by chance
        return []
    weights, _ = nnls(days[:, others], days[:, own], maxiter=50 * len(others))
    return [other for other, weight in zip(others, weights, strict=True) if round(weight)]


def _follows(online: FloatArray, sizes: FloatArray, own: int, parts: list[int]) -> bool:
    """Whether the meters online match the parts' sum, which changes by more than rounding could explain."""
    days = ~np.isnan(online[:, [own, *parts]]).any(axis=1)
    summed, margin = online[days][:, parts].sum(axis=1), RATE_ROUNDING * sizes[days, own]
    changes = np.count_nonzero(np.abs(np.diff(summed)) > 2 * margin[1:])
    agrees = np.abs(online[days, own] - summed) <= margin
    return bool(changes >= FEWEST_CHANGES and agrees.mean() >= AGREEING_SHARE_OF_DAYS)
