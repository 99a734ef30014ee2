"""Go from districts to the whole fleet, and from a fleet's pairs of count columns to its districts."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, shown
from gridseer.columns.totals import total_series, totals_left_out
from gridseer.findings import Finding
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel, carried_forward

# A district whose row is late still counts with its last rate, or the fleet's rate would jump with who reported.
CARRIED_DAYS = 7


def whole_fleet(districts: Panel) -> Panel:
    """Weigh the districts by their sizes, or equally where the table has none."""
    rates = carried_forward(districts.rates, CARRIED_DAYS)
    sizes = np.where(np.isnan(rates), np.nan, districts.known_sizes)
    sized = ~np.isnan(sizes).all(axis=1, keepdims=True)
    weights = np.where(sized, np.nan_to_num(sizes), ~np.isnan(rates))
    fleet_rates = np.where(np.isnan(districts.rates).all(axis=1), np.nan, _weighted_mean(rates, weights))
    summed = np.array([cause.kind in ("count", "size") for cause in districts.causes], dtype=bool)
    sums = np.where(np.isnan(districts.values).all(axis=1), np.nan, np.nansum(districts.values, axis=1))
    return replace(
        districts,
        names=["fleet"],
        rates=fleet_rates[:, None],
        sizes=np.where(sized, np.nansum(sizes, axis=1, keepdims=True), np.nan),
        values=np.where(summed, sums, _weighted_mean(districts.values, weights[..., None]))[:, None],
    )


def _weighted_mean(values: FloatArray, weights: FloatArray) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values * weights, axis=1) / (~np.isnan(values) * weights).sum(axis=1))


def without_total(districts: Panel) -> tuple[Panel, list[Finding]]:
    """Drop each "district" that is the sum of others, which would count every meter twice."""
    is_total = total_series(districts.sizes, districts.rates, districts.names)
    if not is_total.any():
        return districts, []
    listed = ", ".join(shown(name) for name, total in zip(districts.names, is_total, strict=True) if total)
    message = f"The rows of {listed} add up other districts, so they were left out."
    kept = replace(
        districts,
        names=[name for name, total in zip(districts.names, is_total, strict=True) if not total],
        rates=districts.rates[:, ~is_total],
        sizes=districts.sizes[:, ~is_total],
        values=districts.values[:, ~is_total],
    )
    return kept, [totals_left_out("total_rows", message)]


def paired_districts(
    whole: Panel, names: list[str], expected: FloatArray, online: FloatArray, own_causes: dict[str, FloatArray]
) -> Panel:
    """Each district has its own causes, and sees the other causes as they stand for the whole fleet."""
    keys = [column_key(f"{a}_{b}") for stem in own_causes for name in names for a, b in ((stem, name), (name, stem))]
    taken = {*keys, *own_causes}
    shared = whole.with_causes([c for c in whole.causes if c.kind != "size" and column_key(c.column) not in taken])
    layers = [values[..., None] for values in own_causes.values()]
    layers.append(np.broadcast_to(shared.shares, (*expected.shape, len(shared.causes))))
    return replace(
        whole,
        names=names,
        rates=np.minimum(online / np.where(expected > 0, expected, np.nan), 1.0),
        sizes=expected,
        causes=[Cause(stem, "count") for stem in own_causes]
        + [replace(cause, kind="value") if cause.kind == "count" else cause for cause in shared.causes],
        values=np.concatenate(layers, axis=-1),
    )
