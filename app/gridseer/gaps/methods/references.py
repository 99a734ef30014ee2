"""Other meters' loads for `auto` to lean on: named ones, or the rest of the batch pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.profiles import profiles
from gridseer.gaps.options import ALL_OTHERS, MAX_REFERENCES, FillOptions
from gridseer.timeline.axis import Axis

FEWEST_SHARED_STEPS = 48
MOST_POOLED_METERS, MOST_POOLED_STEPS = 100, 5_000_000  # keep the work for each meter bounded


@dataclass(frozen=True)
class ReferenceLoad:
    meter_id: str
    axis: Axis
    load: FloatArray  # NaN wherever it is not measured and trusted

    def on(self, axis: Axis) -> FloatArray:
        if self.axis.step != axis.step:
            return np.full(len(axis), np.nan)
        if np.array_equal(self.axis.edges, axis.edges):
            return self.load
        index, on_grid = self.axis.locate(axis.instants)
        return np.where(on_grid, np.append(self.load, np.nan)[index], np.nan)


def aligned_references(
    grid: MeterGrid, references: Sequence[ReferenceLoad], options: FillOptions
) -> tuple[FloatArray, list[Finding]]:
    """Return the references' loads on this meter's grid, and a finding for each name that can't be used."""
    loads: list[FloatArray] = []
    used = {grid.meter_id}
    for reference in references if options.method == "auto" else ():
        load = reference.on(grid.axis)
        if len(loads) < MAX_REFERENCES and (~np.isnan(load) & ~np.isnan(grid.values)).sum() >= FEWEST_SHARED_STEPS:
            loads.append(load / (np.nanmax(np.abs(load)) or 1.0))
            used.add(reference.meter_id)
    findings = [
        Finding(
            code="reference_unused",
            message=f"Reference meter {name!r} was not used. It must be in the same batch with the same step, share "
            f"{FEWEST_SHARED_STEPS} or more trusted readings with this meter, and `method` must be `auto`.",
            fields=["method"],
        )
        for name in options.reference_meters
        if name not in used
    ]
    return np.array(loads).reshape(len(loads), len(grid.values)), findings


def deviation_of(reference: ReferenceLoad, days: Days) -> ReferenceLoad:
    """Return how far a meter is from its usual day, in units of how far it usually is."""
    if np.isnan(reference.load).all():
        return reference
    load = reference.load / (np.nanmax(np.abs(reference.load)) or 1.0)
    deviation = load - profiles(load, days)[0]
    return ReferenceLoad(reference.meter_id, reference.axis, deviation / (np.sqrt(np.nanmean(deviation**2)) + 1e-9))


def pooled(own: ReferenceLoad, others: Sequence[ReferenceLoad]) -> list[ReferenceLoad]:
    """Return two means of the others' deviations: weighted by their correlation with this meter's, and plain."""
    deviations = np.array([other.on(own.axis) for other in others[: MOST_POOLED_STEPS // len(own.axis)]])
    if not deviations.size:
        return []
    is_read, deviations = ~np.isnan(deviations), np.nan_to_num(deviations)
    correlations = (
        deviations @ np.nan_to_num(own.load) / np.maximum(is_read @ (~np.isnan(own.load) * 1.0), FEWEST_SHARED_STEPS)
    )
    weights = np.stack([np.maximum(correlations, 0) ** 2 + 1e-9, np.ones(len(deviations))])
    reading = weights @ is_read
    means = weights @ deviations / np.where(reading > 0, reading, np.nan)
    return [ReferenceLoad(ALL_OTHERS, own.axis, mean) for mean in means]
