"""How much each input counts in the kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.selection.evidence import EVIDENCE_POWER, refine_weights
from gridseer.selection.relevance import curved_relevance, even_relevance, shares
from gridseer.svr.monotone import MOST_CURVED_INPUTS

MOST_EVIDENCE_ROWS = 500
MOST_WEIGHTED_INPUTS = 200
# A column is dropped if its influence is under CHANCE times what a column of noise would get, and that of all the
# dropped ones together is under the NEGLIGIBLE share of the target's variance.
CHANCE, NEGLIGIBLE = 2.0, 0.0003
NEARLY_NOTHING = 1e-12
# A narrow kernel with less of the signal than this isn't worth the time that it adds to every prediction.
LEAST_NARROW_SHARE = 0.02


@dataclass(frozen=True)
class InputFacts:
    """What is known of each input before any learning."""

    columns: IntArray  # inputs that come from one column, such as a category's levels, share a number
    required: BoolArray  # never dropped
    monotone: BoolArray  # the target will be made to follow it

    @classmethod
    def plain(cls, count: int) -> Self:
        return cls(np.arange(count), np.zeros(count, bool), np.zeros(count, bool))


@dataclass(frozen=True)
class Metric:
    """The kept inputs, most relevant first, and the units in which a plan's C, gamma and epsilon are counted."""

    columns: IntArray
    relevance: FloatArray
    stretch: FloatArray  # brings standardised inputs to a mean squared distance of 1
    linear: FloatArray | float
    narrow_share: float = 0.0
    c_unit: float = 1.0
    gamma_unit: float = 1.0
    epsilon_unit: float = 1.0


def even_metric(relevance: FloatArray, linear: float) -> Metric:
    """Count every input that has any relevance alike."""
    columns = _strongest_first(relevance)[: np.count_nonzero(relevance)]
    return Metric(columns, shares(relevance[columns]), np.full(len(columns), (2 * len(columns)) ** -0.5), linear)


def weighted_metric(
    standard: FloatArray, target: FloatArray, relevance: FloatArray, facts: InputFacts, trees: int, seed: int
) -> Metric:
    """Weigh the inputs that have any relevance. The rows must be in random order, as the first ones are used."""
    relevance = np.where(facts.required & (relevance == 0), even_relevance(standard), relevance)
    offered = np.flatnonzero(relevance)
    curved = curved_relevance(standard[:, offered], target, relevance[offered], trees, seed)
    strongest = _strongest_first(curved)
    strongest = strongest[(np.arange(len(offered)) < MOST_WEIGHTED_INPUTS) | facts.required[offered[strongest]]]
    offered, curved = offered[strongest], curved[strongest]
    curved[np.flatnonzero(facts.monotone[offered])[MOST_CURVED_INPUTS:]] *= NEARLY_NOTHING
    rows, columns = slice(MOST_EVIDENCE_ROWS), facts.columns[offered]
    priors = np.array([shares(curved), shares(relevance[offered])])
    process = refine_weights(standard[rows, offered], target[rows], priors, columns)
    weights, influence = process.weights, process.influence() + NEARLY_NOTHING
    chance = CHANCE * weights.noise / (EVIDENCE_POWER * len(target[rows]))
    telling = _telling_columns(np.bincount(columns, influence).astype(float), chance)
    kept = _strongest_first(influence)
    kept = kept[(np.isin(columns, telling) | facts.required[offered])[kept]]
    gamma = 2 * float(weights.gaussian[kept].sum())
    stretch = np.sqrt(weights.gaussian[kept] / gamma)
    deviation = weights.noise**0.5
    return Metric(
        columns=offered[kept],
        relevance=shares(influence[kept]),
        stretch=stretch,
        linear=weights.linear[kept] / weights.signal / stretch**2,
        narrow_share=weights.narrow_share if weights.narrow_share >= LEAST_NARROW_SHARE else 0.0,
        c_unit=weights.signal / deviation,
        gamma_unit=gamma,
        epsilon_unit=deviation,
    )


def _telling_columns(influence: FloatArray, chance: float) -> IntArray:
    order = _strongest_first(influence)
    negligible = np.cumsum(influence[order][::-1])[::-1] < NEGLIGIBLE
    return order[: max(np.count_nonzero(~((influence[order] < chance) & negligible)), 1)]


def _strongest_first(scores: FloatArray) -> IntArray:
    return np.argsort(-scores, kind="stable")
