"""Find columns that restate the cost. A model that used them would score well and be of no use on a new project."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import column_key, shown
from gridseer.diagnostics import thinned

TOLERANCE = 0.015  # spreadsheets round, so "exactly" means this close
AGREEING_SHARE = 0.8  # and a few rows may hold typing errors
LEAST_ROWS = 10
SAMPLED_ROWS = 200
MOST_PAIRED_COLUMNS = 300
MOST_COLUMNS_FOR_TWO_SIZES = 40
MOST_SUBTOTALS = 8
LEAST_PARTS = 2
LEAST_SHARE_OF_A_PART = 1e-5
WEIGHT_TOLERANCE = 0.25  # the parts of a sum all count about alike

_MONEY_NAME = re.compile(
    r"cost|price|capex|spend|budget|usd|eur|[$€£¥/]|(?<![a-z])(?:per|rate|unit)(?![a-z])|价|费|元|投资"
)


def find_restatements(values: FloatArray, names: Sequence[str], costs: FloatArray) -> dict[int, str]:
    """Map each column that is a multiple, a part or a unit rate of the cost to the reason for saying so."""
    rows = thinned(len(costs), SAMPLED_ROWS)
    values, costs = values[rows], costs[rows]
    # Where all costs are nearly the same, any steady column would be "within tolerance" of them.
    tolerance = TOLERANCE * min(1.0, float(np.log(costs).std()) / 0.3)
    logs = np.log(np.where(values > 0, values, np.nan))
    found = dict.fromkeys(
        np.flatnonzero(_steady(np.log(costs)[:, None] - logs, tolerance)).tolist(), "it is a fixed multiple of the cost"
    )
    for log_costs in (np.log(costs), np.log10(costs)):
        found |= dict.fromkeys(
            np.flatnonzero(_steady(log_costs[:, None] - values, tolerance)).tolist(), "it is the log of the cost"
        )
    logs[:, list(found)] = np.nan
    amounts = np.where(np.isin(np.arange(len(names)), list(found)), 0.0, np.nan_to_num(values))
    found |= dict.fromkeys(_parts(amounts, costs, tolerance), "it is one of the parts that add up to the cost")
    return _unit_rates(logs, names, np.log(costs), tolerance) | found


def _steady(gaps: FloatArray, tolerance: float, *, power_of_ten: bool = False) -> BoolArray:
    """Return which columns of log ratios hold one value in nearly all the rows that have any."""
    counts = (~np.isnan(gaps)).sum(axis=0)
    centres = np.sort(gaps, axis=0)[counts // 2, np.arange(gaps.shape[1])]  # medians, as NaN sorts last
    if power_of_ten:
        centres = np.round(centres / np.log(10)) * np.log(10)
    agreeing = (np.abs(gaps - centres) <= tolerance).sum(axis=0)
    return np.asarray((counts >= LEAST_ROWS) & (agreeing >= AGREEING_SHARE * counts))


def _unit_rates(logs: FloatArray, names: Sequence[str], log_costs: FloatArray, tolerance: float) -> dict[int, str]:
    """Find cost = rate × size, and for a rate that is named as money, cost = rate × size × size."""
    is_money = [_MONEY_NAME.search(column_key(name)) is not None for name in names]
    # Of two factors, the rate is the one named as money, or else the one with more digits, which division leaves.
    digits = [sum(len(f"{value:.9g}") for value in np.exp(column[:30])) for column in logs.T]
    order = sorted(range(len(names)), key=lambda at: (not is_money[at], -digits[at]))[:MOST_PAIRED_COLUMNS]
    found = {}
    for place, rate in enumerate(order):
        sizes = order[place + 1 :]
        per_unit = (log_costs - logs[:, rate])[:, None] - logs[:, sizes]
        if (fitting := _steady(per_unit, tolerance, power_of_ten=True)).any():
            found[rate] = f"it is the cost per unit of {shown(names[sizes[fitting.argmax()]])}"
        elif is_money[rate] and len(sizes) <= MOST_COLUMNS_FOR_TWO_SIZES:
            pairs = (per_unit[:, :, None] - logs[:, None, sizes]).reshape(len(logs), -1)
            if (fitting := _steady(pairs, tolerance, power_of_ten=True)).any():
                first, second = (shown(names[sizes[at]]) for at in divmod(int(fitting.argmax()), len(sizes)))
                found[rate] = f"it is the cost per unit of {first} × {second}"
    return found


def _parts(amounts: FloatArray, costs: FloatArray, tolerance: float) -> list[int]:
    """Return the columns that add up to the cost, with their own parts and subtotals."""
    parts = _addends(amounts, list(range(amounts.shape[1])), costs, tolerance)
    others = [column for column in range(amounts.shape[1]) if column not in parts] if parts else []
    finer = [column for part in parts for column in _addends(amounts, others, amounts[:, part], tolerance)]
    subtotals = [other for other in others if _addends(amounts, parts + finer, amounts[:, other], tolerance)]
    return parts + finer + subtotals


def _addends(amounts: FloatArray, columns: list[int], totals: FloatArray, tolerance: float) -> list[int]:
    """Return two or more columns whose sum is the total, or a fixed multiple of it, as with a tax or another unit."""
    shares = amounts[totals > 0][:, columns] / totals[totals > 0, None]
    sizes = np.abs(shares).mean(axis=0) if len(shares) >= LEAST_ROWS else np.zeros(len(columns))
    for _ in range(MOST_SUBTOTALS):
        if np.count_nonzero(sizes) < LEAST_PARTS:
            break
        weights, miss = _weights_that_make_one(shares, sizes)
        large = np.flatnonzero(weights * sizes > tolerance)
        if miss > tolerance or not 0 < len(large) <= len(shares) / 3:
            break
        counts_fully = np.abs(weights / weights[large].max() - 1) < WEIGHT_TOLERANCE
        parts = np.flatnonzero(counts_fully & (weights * sizes > LEAST_SHARE_OF_A_PART))
        sums = np.abs(shares[:, parts].sum(axis=1, keepdims=True))
        if len(parts) >= LEAST_PARTS and _steady(np.log(sums + 1e-300), tolerance)[0]:
            return [columns[at] for at in parts]
        sizes[large[weights[large].argmin()]] = 0  # a subtotal and its parts may be splitting one weight
    return []


def _weights_that_make_one(shares: FloatArray, sizes: FloatArray) -> tuple[FloatArray, float]:
    """Fit shares @ weights = 1 on the columns that have a size. Return the weights, and how far most rows miss."""
    units = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    scaled = shares * units
    # A typing error must not steer the fit: large rows count for less, and then the worst rows for nothing.
    trust = evenly = 1 / np.maximum(np.abs(scaled).max(axis=1), 1) ** 2
    for _ in range(4):
        fitted = nnls(scaled * trust[:, None], trust, maxiter=100 * len(sizes))[0]
        misses = np.abs(scaled @ fitted - 1)
        miss = float(np.quantile(misses, AGREEING_SHARE))
        trust = evenly * (misses <= miss)
    return fitted * units, miss
