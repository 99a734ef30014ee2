"""Which of a table's columns can serve as causes, and how strongly the rate goes with each."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.cleaning import sum_columns
from gridseer.diagnostics import thinned
from gridseer.findings import Finding
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.daily.roles import FEWEST_TELLING_ROWS, ROUNDING

MOST_EXAMINED_ROWS = 5_000
MOST_EMPTY_SHARE = 0.5
RESTATING_SHARE = 0.9  # of the rows on which a column must give the rate


def usable_causes(panel: Panel) -> tuple[list[Cause], list[Finding]]:
    """Leave out the columns that are empty, constant, sums of others, or the rate itself in another form."""
    days, series = np.nonzero(~np.isnan(panel.rates))
    rows = thinned(len(days), MOST_EXAMINED_ROWS)
    at = days[rows], series[rows]
    rates, sizes, values = panel.rates[at], panel.sizes[at], panel.values[at]
    numeric = [place for place, cause in enumerate(panel.causes) if cause.kind != "category"]
    sums = {
        numeric[total]: [numeric[part] for part in parts] for total, parts in sum_columns(values[:, numeric]).items()
    }
    usable, findings = [], []
    for place, cause in enumerate(panel.causes):
        column = values[:, place]
        if np.isnan(column).mean() > MOST_EMPTY_SHARE:
            code, reason = "empty_column", "most of its cells are empty"
        elif np.nanmin(panel.values[..., place]) == np.nanmax(panel.values[..., place]):
            code, reason = "constant_column", "it never changes"
        elif cause.kind in ("count", "value") and _restates(column, rates, sizes):
            code, reason = "restates_target", "it restates the rate"
        elif place in sums:
            code, reason = "sum_column", "it is the sum of " + ", ".join(panel.causes[p].name for p in sums[place])
        else:
            usable.append(cause)
            continue
        if cause.kind != "category":
            kept = " It still gives the fleet's size." if cause.kind == "size" else ""
            findings.append(
                Finding(code=code, message=f"{cause.name!r} is no cause: {reason}.{kept}", column=cause.name)
            )
    return usable, findings


def forecast_causes(panel: Panel, whole: Panel, days: int) -> Panel:
    """Return a panel's first `days`, with the causes that those days show to be usable.

    A cause that districts take from the `whole` fleet must be usable there as well.
    """
    of_fleet = [] if panel is whole else usable_causes(whole.between(0, days))[1]
    panel = panel.between(0, days)
    usable = usable_causes(panel)[0]
    unusable = {finding["column"] for finding in of_fleet} - {cause.name for cause in usable if cause.kind == "count"}
    return panel.with_causes([cause for cause in usable if cause.kind != "size" and cause.name not in unusable])


def _restates(column: FloatArray, rates: FloatArray, sizes: FloatArray) -> bool:
    """Whether a column is the meters online, the rate on some scale, or the offline rate."""
    telling = ~np.isnan(column) & (rates > 0) & (rates < 1 - 2 * ROUNDING)
    column, rates, sizes = column[telling], rates[telling], sizes[telling]
    if len(rates) < FEWEST_TELLING_ROWS:
        return False
    with np.errstate(divide="ignore", invalid="ignore"):
        guesses = [column / sizes]
        if np.ptp(rates) > 10 * ROUNDING:
            guesses.append(column / np.median(column / rates))
    if (column != column.round()).any():  # whole numbers of meters offline are a cause, even in a fleet of 100
        guesses += [1 - column, 1 - column / 100]
    # A steady column is near a steady rate without being it, so the tolerance shrinks with the rate's spread.
    tolerance = min(ROUNDING, max(float(rates.std()) / 2, 1e-6))
    return any((np.abs(guess - rates) <= tolerance).mean() >= RESTATING_SHARE for guess in guesses)


def rate_slopes(panel: Panel) -> FloatArray:
    """How the rate moves with each cause's share, from changes over three days, which no slow drift can fake."""
    changes = np.nan_to_num(panel.shares[3:] - panel.shares[:-3])
    rate_changes = panel.rates[3:] - panel.rates[:-3]
    known = ~np.isnan(rate_changes)
    inputs = changes[known]
    spread = np.sqrt((inputs**2).sum(axis=0)) + 1e-12
    return np.asarray(np.linalg.lstsq(inputs / spread, rate_changes[known], rcond=1e-6)[0] / spread)
