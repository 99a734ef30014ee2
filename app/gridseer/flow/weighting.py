"""How much each input counts in the kernel."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.selection.evidence import refine_weights
from gridseer.selection.relevance import curved_relevance, shares

MOST_EVIDENCE_ROWS = 500
MOST_WEIGHTED_INPUTS = 200
# An input is dropped if its influence is under CHANCE times what a column of noise would get, and that of all the
# dropped ones together is under the NEGLIGIBLE share of the target's variance.
CHANCE, NEGLIGIBLE = 2.0, 0.003


@dataclass(frozen=True)
class Metric:
    """The kept inputs, most relevant first, and the units in which a plan's C, gamma and epsilon are counted."""

    columns: IntArray
    relevance: FloatArray
    stretch: FloatArray  # brings standardised inputs to a mean squared distance of 1
    linear: FloatArray | float
    c_unit: float = 1.0
    gamma_unit: float = 1.0
    epsilon_unit: float = 1.0


def even_metric(relevance: FloatArray, linear: float) -> Metric:
    """Count every input that has any relevance alike."""
    columns = _strongest_first(relevance)[: np.count_nonzero(relevance)]
    return Metric(columns, shares(relevance[columns]), np.full(len(columns), (2 * len(columns)) ** -0.5), linear)


def weighted_metric(
    standard: FloatArray, target: FloatArray, relevance: FloatArray, seed: int, *, prune: bool
) -> Metric:
    """Weigh the inputs that have any relevance. The rows must be in random order, as the first ones are used."""
    offered = np.flatnonzero(relevance)
    curved = curved_relevance(standard[:, offered], target, relevance[offered], seed)
    strongest = _strongest_first(curved)[: MOST_WEIGHTED_INPUTS if prune else None]
    offered = offered[strongest]
    rows = slice(MOST_EVIDENCE_ROWS)
    weights = refine_weights(
        standard[rows, offered], target[rows], np.array([shares(curved[strongest]), shares(relevance[offered])])
    )
    influence = weights.influence(standard[rows, offered], target[rows]) + 1e-12
    kept = _strongest_first(influence)
    if prune:
        within_chance = influence[kept] < CHANCE * weights.noise / len(target[rows])
        negligible = np.cumsum(influence[kept][::-1])[::-1] < NEGLIGIBLE
        kept = kept[: max(np.count_nonzero(~(within_chance & negligible)), 1)]
    gamma = 2 * float(weights.gaussian[kept].sum())
    stretch = np.sqrt(weights.gaussian[kept] / gamma)
    deviation = weights.noise**0.5
    linear = weights.linear[kept] / weights.signal / stretch**2
    return Metric(offered[kept], shares(influence[kept]), stretch, linear, weights.signal / deviation, gamma, deviation)


def _strongest_first(scores: FloatArray) -> IntArray:
    return np.argsort(-scores, kind="stable")
