"""Share energy that is known, from a register or a catch-up reading, among the steps that it belongs to."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.error_codes import ABSURD
from gridseer.gaps.methods.estimate import Estimates, scale_to_totals
from gridseer.timeline.runs import Runs


def share_totals(
    estimates: Estimates, at: IntArray, spans: IntArray, totals: FloatArray, exports: bool, decimals: int | None
) -> None:
    """Scale the estimates of these steps in place. `spans` numbers them in rising order, and indexes `totals`."""
    if not at.size:
        return
    runs = Runs(*np.unique(spans, return_index=True, return_counts=True)[1:])
    lowest, lengths = -np.inf if exports else 0, np.repeat(runs.lengths, runs.lengths)
    totals, guesses = totals[spans].clip(lowest), estimates.values[at]
    scaled = scale_to_totals(guesses, runs, totals).clip(lowest)
    # A step can be no more wrong than the others of its span can make up for, and alone it is exact.
    bounds = scaled + estimates.errors[:, at].clip(-ABSURD, ABSURD) * np.sqrt(1 - 1 / lengths)
    values = scaled if decimals is None else _round_keeping_totals(scaled, runs, totals, decimals)
    estimates.values[at], estimates.errors[:, at] = values, (bounds if exports else np.minimum(bounds, totals)) - values

    steps = estimates.uncertainty[at]
    sizes = steps["below"] + steps["above"] + 1e-300
    steps["gap"], steps["gap_share"], steps["has_total"] = (
        np.repeat(at[runs.firsts], runs.lengths),
        sizes / runs.sums(sizes),
        True,
    )
    steps["peak"] += values - guesses
    steps["peak_scale"] *= (lengths > 1) & (totals != 0)
    estimates.uncertainty[at] = steps


def _round_keeping_totals(fills: FloatArray, runs: Runs, totals: FloatArray, decimals: int) -> FloatArray:
    """Round running sums, so that rounding errors don't add up. A total with finer digits keeps them."""
    scale, firsts = 10.0**decimals, runs.firsts
    whole = np.floor(np.round(totals * scale, 4))
    running = np.round(runs.running_sums(fills) * scale)
    running = np.where(runs.sums((fills < 0).astype(float)) > 0, running, np.minimum(running, whole))
    running[firsts + runs.lengths - 1] = whole[firsts]
    units = np.diff(running, prepend=0)
    units[firsts] = running[firsts]
    largest = np.lexsort((-np.abs(fills), np.repeat(firsts, runs.lengths)))[firsts]
    units[largest] += np.round(totals * scale - whole, 9)[firsts]
    return units / scale
