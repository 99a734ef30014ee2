"""Find the columns that only say again what others say: totals, balances, and the same readings in another unit."""

from itertools import product

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.totals import mentions_total
from gridseer.tables.meters.decode.units import base_unit
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.roles import unit_of
from gridseer.tables.meters.detect.sample import Column

MOST_SEARCHED = 8  # among more columns, only a sum of all the others is looked for
MOST_COMPARED = 16
FEWEST_ROWS = 4  # that are not zero
AGREEING_SHARE = 0.95
MOST_ROUNDING_SHARE = 0.02  # of a column's sum
STEPS_PER_HOUR = (2, 4, 6, 12, 60)
UNIT_FACTORS = (1e-6, 1e-3, 1e3, 1e6)
FEWEST_ROWS_PER_DAY = 20
_FINEST_PLACES = 6


def restated_columns(columns: list[Column]) -> list[Column]:
    """Taken as channels, they would count the same energy twice."""
    kept = [column for column in columns if column.numbers.any()]
    if len(kept) <= 1:
        return []
    restated = []
    # Of three columns that add up, each restates the other two: the one that is named or signed like a balance goes.
    suspects = sorted(kept, key=lambda column: (not _is_named_sum(column), column.numbers.min() >= 0, -column.at))
    if len(kept) > MOST_COMPARED:
        suspects = [suspects[0], max(kept, key=lambda column: np.nansum(column.spread_values))]
    for column in dict.fromkeys(suspects):
        others = [other for other in kept if other is not column]
        alike = [other for other in others if unit_of(other) == unit_of(column) or not unit_of(column)]
        repeats = len(kept) <= MOST_COMPARED and any(_repeats(column, other) for other in others)
        if repeats or (alike and _is_sum(column, alike)):
            restated.append(column)
            kept.remove(column)
    return restated


def power_columns(without_unit: list[Column], energy: list[Column]) -> list[Column]:
    """The columns that are a column of energy times the steps in an hour."""
    if max(len(without_unit), len(energy)) > MOST_COMPARED:
        return []
    unnamed = [column for column in without_unit if not words.DIRECTION.within(column.name)]
    return [c for c in unnamed if any(_is_multiple(c, other, STEPS_PER_HOUR) for other in energy if other is not c)]


def _is_named_sum(column: Column) -> bool:
    return mentions_total(column.name) or words.TOTAL.within(column.name) or words.BALANCE.within(column.name)


def _is_sum(column: Column, others: list[Column]) -> bool:
    """Whether the column adds up others. It may subtract some if it is named or signed like a balance."""
    is_named = _is_named_sum(column)
    signs = (0, 1, -1) if is_named or column.numbers.min() < 0 else (0, 1)
    choices = np.array(list(product(signs, repeat=len(others))) if len(others) < MOST_SEARCHED else [[1] * len(others)])
    # Two channels may be equal, as a check meter is to its main one.
    choices = choices[np.count_nonzero(choices, axis=1) >= (1 if is_named else 2)]
    own, parts = column.spread_values, np.nan_to_num([other.spread_values for other in others])
    known = ~np.isnan(own)
    rounding = max(map(_rounding, [column, *others]))
    if not choices.size:
        return False
    own, parts = own[known], parts[:, known]
    closest = choices[np.abs(choices @ parts - own).sum(axis=1).argmin()]
    if not _agrees(own, closest @ parts, rounding * (np.count_nonzero(closest) + 1)):
        return False
    # Meters that are settled on one standard profile add up by chance.
    return is_named or not all(_in_proportion(own, part) for part in parts[closest != 0])


def _in_proportion(own: FloatArray, other: FloatArray) -> bool:
    return bool(np.abs(own * other.sum() - other * own.sum()).sum() <= MOST_ROUNDING_SHARE * own.sum() * other.sum())


def _repeats(column: Column, other: Column) -> bool:
    units = unit_of(column), unit_of(other)
    if units[0] == units[1]:
        return _holds_day_totals(column.first_values, other.first_values)
    return base_unit(units[0]) == base_unit(units[1]) and _is_multiple(column, other, UNIT_FACTORS)


def _is_multiple(column: Column, other: Column, factors: tuple[float, ...]) -> bool:
    own, base = column.spread_values, other.spread_values
    known = ~np.isnan(own) & ~np.isnan(base)
    varies = len(other.numbers) >= FEWEST_ROWS
    return varies and any(
        _agrees(own[known], f * base[known], _rounding(column) + f * _rounding(other)) for f in factors
    )


def _holds_day_totals(totals: FloatArray, parts: FloatArray) -> bool:
    """Whether each day's total stands on all of its rows, or on the last."""
    known = np.flatnonzero(~np.isnan(totals))
    lasts = known[np.append(np.diff(totals[known]) != 0, True)] if known.size else known
    if not 0 < len(lasts) * FEWEST_ROWS_PER_DAY <= len(totals):
        return False
    sums = np.diff(np.nancumsum(parts)[lasts], prepend=0)
    return bool(np.median(np.abs(sums - totals[lasts]) < MOST_ROUNDING_SHARE * np.abs(totals[lasts])) == 1)


def _agrees(own: FloatArray, other: FloatArray, rounding: float) -> bool:
    telling = (own != 0) | (other != 0)
    misses = np.abs(own - other)[telling]
    agreeing = misses <= rounding
    if agreeing.sum() < max(FEWEST_ROWS, AGREEING_SHARE * len(misses)):
        return False
    return bool(misses[agreeing].sum() <= MOST_ROUNDING_SHARE * np.abs(own).sum())


def _rounding(column: Column) -> float:
    """How far a number of this column may be from what it was rounded from."""
    numbers = column.spread_values[~np.isnan(column.spread_values)]
    places = 0
    while places < _FINEST_PLACES and (numbers.round(places) != numbers).any():
        places += 1
    return 0.51 / 10.0**places
