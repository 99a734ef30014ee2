"""Settle the slope of a count of meters that barely varied in training, and so can't be measured well.

Such a count either takes its meters offline one for one, as `no_signal` does, or not at all. Left to least squares, or
dropped as unproven, it would spoil every estimate on the day that it grows.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from gridseer.arrays import BoolArray
from gridseer.online_rate.same_day.estimator import Term, Trend
from gridseer.online_rate.same_day.rows import DayRows

RARE_SHARE = 0.5  # of the spread of the count that moves the rate most
# A slope is poorly measured if its standard error is this share of the one-for-one slope.
POORLY_MEASURED = 0.05
MOST_STANDARD_ERRORS = 3.0  # from both answers, past which the measured slope stands
LEAST_CHANCE = 0.05


def with_rare_counts(trend: Trend, rows: DayRows, terms: list[Term], offered: BoolArray) -> Trend:
    """Give each poorly measured count the one-for-one slope, times the chance that it has it."""
    counts = offered & np.array([term.cause.kind == "count" for term in terms]) & (np.ptp(rows.inputs, axis=0) > 0)
    numerator, doubts = trend.numerator.copy(), np.zeros(len(terms))
    effects = counts * numerator[1:] * rows.inputs.std(axis=0)
    if effects.max() <= 0:
        return trend
    surest = int(effects.argmax())
    one_for_one = numerator[1 + surest]
    sizes = trend.denominator[0] + rows.inputs @ trend.denominator[1:]
    misses = (trend.predict(rows.inputs) - rows.rates) * sizes
    noise = misses.clip(*np.quantile(misses, [0.01, 0.99])).std()
    for place in np.flatnonzero(counts):
        column, own = rows.inputs[:, place], trend.numerator[1 + place]
        is_rare = column.std() < RARE_SHARE * rows.inputs[:, surest].std()
        if not is_rare or terms[place].per_size != terms[surest].per_size or trend.denominator[1 + place]:
            continue
        moves = column - column.mean()
        error = noise / np.linalg.norm(moves)
        if error < POORLY_MEASURED * one_for_one:
            continue
        measured = own + moves @ misses / (moves @ moves)
        from_none, from_one = measured / error, (measured - one_for_one) / error
        chance = float(expit((from_none**2 - from_one**2) / 2))
        if min(abs(from_none), abs(from_one)) > MOST_STANDARD_ERRORS or chance < LEAST_CHANCE:
            continue
        numerator[1 + place] = chance * one_for_one
        numerator[0] -= (numerator[1 + place] - own) * column.mean()
        doubts[place] = np.sqrt(chance * (1 - chance)) * one_for_one / np.median(sizes)
    return replace(trend, numerator=numerator, slope_doubts=doubts)
