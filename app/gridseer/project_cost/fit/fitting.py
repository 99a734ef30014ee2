"""Fit one predictor: encode, select and tune on the given projects, and on nothing else."""

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.cleaning import iqr_fences
from gridseer.diagnostics import thinned
from gridseer.flow.learn import Learned, learn
from gridseer.flow.weighting import InputFacts
from gridseer.project_cost.data.encoding import Encoder
from gridseer.project_cost.data.projects import Projects
from gridseer.project_cost.fit.predictor import CostPredictor
from gridseer.project_cost.recipes import CostRecipe
from gridseer.svr.kernel import KernelSum
from gridseer.svr.monotone import Lattice
from gridseer.tuning.objective import Folds

EFFECT_ROWS = 100


@dataclass(frozen=True)
class CostFit:
    """`predictor` reads the raw `columns`, strongest first. `encoder` and `learned` cover all that were offered."""

    columns: list[int]
    predictor: CostPredictor
    encoder: Encoder
    learned: Learned


def steady_folds(projects: Projects, places: IntArray, groups: IntArray, count: int, seed: int) -> Folds:
    """Split the groups at `places` in the order of a hash, so that a few rows more or less move few others."""
    firsts, numbers = np.unique(groups[places], return_index=True, return_inverse=True)[1:]
    # A category's codes follow how common its levels are, so other rows can change them.
    is_number = [kind != "category" for kind in projects.schema.kinds]
    cells = np.column_stack([projects.raw[places[firsts]][:, is_number], projects.costs[places[firsts]]])
    hashes = [blake2b(row.tobytes(), key=str(seed).encode(), digest_size=8).hexdigest() for row in cells]
    count = min(count, len(firsts))
    folds = (np.argsort(hashes, kind="stable").argsort() * count // len(firsts))[numbers]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]


def fit(projects: Projects, places: IntArray, groups: IntArray, recipe: CostRecipe) -> CostFit:
    """Learn from the projects at `places`."""
    raw, log_costs, schema = projects.raw[places], projects.log_costs[places], projects.schema
    encoder = Encoder.fit(raw, schema)
    if recipe.clip_to_fences and len(encoder.numbers):
        encoder = _fenced(encoder, raw)
    folds = steady_folds(projects, places, groups, recipe.tuning_folds, recipe.plan.seed)
    distinct = np.unique(groups[places], return_index=True)[1]
    features, numbers = encoder.transform(raw), [schema.names[column] for column in encoder.numbers]
    signs = projects.directions.of_features(numbers, features[distinct], log_costs[distinct], recipe.sizes_increase)
    required = np.array([schema.names[column] in projects.directions.required for column in encoder.sources])
    learned = learn(
        features, log_costs, recipe.plan, folds, distinct, InputFacts(encoder.blocks(), required, signs != 0)
    )
    lows, highs = np.nan_to_num(np.fmin.reduce(raw)), np.nan_to_num(np.fmax.reduce(raw))
    lows[encoder.categories], highs[encoder.categories] = 0, encoder.last_common_codes()
    predictor = CostPredictor(
        encoder=encoder,
        kernel_sum=learned.kernel_sum,
        lows=lows,
        highs=highs,
        empty_shares=np.isnan(raw).mean(axis=0),
        effects=np.zeros(raw.shape[1]),
        log_cost_range=np.array([log_costs.min(), log_costs.max()]),
        lattice=_lattice(learned.kernel_sum, features, signs),
    )
    effects = predictor.contributions(raw[thinned(len(raw), EFFECT_ROWS)]).std(axis=0)
    columns = sorted(set(encoder.sources[learned.selected].tolist()), key=lambda column: (-effects[column], column))
    return CostFit(columns, replace(predictor, effects=effects).narrowed(columns), encoder, learned)


def _lattice(kernel_sum: KernelSum, features: FloatArray, signs: FloatArray) -> Lattice | None:
    signs = signs[kernel_sum.columns]
    followed = np.flatnonzero(signs)
    return Lattice.fit(kernel_sum, kernel_sum.project(features), followed, signs[followed]) if len(followed) else None


def _fenced(encoder: Encoder, raw: FloatArray) -> Encoder:
    fences = iqr_fences(encoder.scaled(raw[:, encoder.numbers]))
    low, high = (
        np.where(encoder.logged, np.exp(np.minimum(fence, 700)), fence) - encoder.offsets
        for fence in (fences.low, fences.high)
    )
    return replace(encoder, floors=np.maximum(encoder.floors, low), ceilings=np.minimum(encoder.ceilings, high))
