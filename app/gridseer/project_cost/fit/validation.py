"""Estimate every project with a model that never saw it, and learn the bounds from those errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.flow.baselines import Baseline, baseline_predictions
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.data.projects import Projects
from gridseer.project_cost.fit.calibration import CostSpread, Drift
from gridseer.project_cost.fit.fitting import CostFit, fit, steady_folds
from gridseer.project_cost.fit.predictor import Guess
from gridseer.project_cost.recipes import CostRecipe
from gridseer.training import Progress
from gridseer.tuning.objective import Folds

BASELINES: Sequence[Baseline] = ("median", "ridge", "random_forest", "untuned_svr", "neural_network")
# A fold of a small table must leave nearly all of it to learn from, or the errors overstate the final model's.
FOLDS_FROM_PROJECTS = {250: 4, 50: 5, 0: 8}
LATEST_SHARE = 0.2
LEAST_LATEST_PROJECTS, LEAST_EARLIER_PROJECTS = 4, 12


@dataclass(frozen=True)
class HeldOutCosts:
    """Log costs estimated for the projects at `places`, by models that learned from other projects."""

    places: IntArray
    guess: Guess
    baselines: dict[Baseline, FloatArray]


@dataclass(frozen=True)
class Validation:
    folds: Folds
    held_out: HeldOutCosts  # every project, in order
    spread: CostSpread
    curve: ErrorCurve
    latest: HeldOutCosts | None
    drift: Drift | None


def validate(
    projects: Projects, groups: IntArray, recipe: CostRecipe, served: CostFit, progress: Progress
) -> Validation:
    """No estimate comes from the `served` model. It only says where each project lies, for the spreads."""
    points = served.predictor.points(projects.raw[:, served.columns])
    fold_count = next(folds for least, folds in FOLDS_FROM_PROJECTS.items() if groups.max() + 1 >= least)
    folds = steady_folds(projects, np.arange(len(groups)), groups, fold_count, recipe.plan.seed)
    parts = []
    for done, (train, test) in enumerate(folds):
        progress("validating", 0.35 + 0.5 * done / len(folds))
        parts.append(_hold_out(projects, groups, recipe, train, test, BASELINES))
    held_out = _joined(parts, points)
    errors = projects.log_costs - held_out.guess.log_cost
    spread = CostSpread.fit(held_out.guess, errors)
    curve = ErrorCurve.fit(errors / spread.of(held_out.guess))
    split = _split_by_year(projects.years, groups)
    if split is None:
        return Validation(folds, held_out, spread, curve, None, None)
    progress("validating", 0.85)
    earlier, later = split
    latest = _hold_out(projects, groups, recipe, earlier, later, ("median", "ridge"))
    latest = replace(latest, guess=latest.guess._replace(points=points[later]))
    latest_errors = (projects.log_costs[later] - latest.guess.log_cost) / spread.of(latest.guess)
    ahead = projects.years[later] - projects.years[earlier].max()
    return Validation(folds, held_out, spread, curve, latest, Drift.fit(latest_errors, curve, ahead, projects.years))


def _hold_out(
    projects: Projects,
    groups: IntArray,
    recipe: CostRecipe,
    train: IntArray,
    test: IntArray,
    baselines: Sequence[Baseline],
) -> HeldOutCosts:
    known, unseen, log_costs = projects.raw[train], projects.raw[test], projects.log_costs[train]
    fitted = fit(projects, train, groups, recipe.quicker())
    encode = fitted.encoder.transform
    peers = baseline_predictions(baselines, encode(known), log_costs, encode(unseen), recipe.plan.seed)
    return HeldOutCosts(test, fitted.predictor.guess(unseen[:, fitted.columns])[0], peers)


def _joined(parts: list[HeldOutCosts], points: FloatArray) -> HeldOutCosts:
    order = np.argsort(np.concatenate([part.places for part in parts]))
    guess = Guess(
        points, *np.concatenate([np.stack(np.broadcast_arrays(*part.guess[1:])) for part in parts], axis=1)[:, order]
    )
    baselines = {name: np.concatenate([part.baselines[name] for part in parts])[order] for name in parts[0].baselines}
    return HeldOutCosts(np.arange(len(order)), guess, baselines)


def _split_by_year(years: FloatArray, groups: IntArray) -> tuple[IntArray, IntArray] | None:
    """Return the earlier projects and about the latest fifth, parted between two years, if both are enough."""
    dated = np.sort(years[~np.isnan(years)])
    starts = np.unique(dated)[1:]
    if not len(starts):
        return None
    later_counts = len(dated) - np.searchsorted(dated, starts)
    misfit = np.where(later_counts < LEAST_LATEST_PROJECTS, np.inf, np.abs(later_counts - LATEST_SHARE * len(dated)))
    start = starts[misfit.argmin()]
    later = np.flatnonzero(years >= start)
    earlier = np.flatnonzero((years < start) & ~np.isin(groups, groups[later]))
    enough = len(later) >= LEAST_LATEST_PROJECTS and len(np.unique(groups[earlier])) >= LEAST_EARLIER_PROJECTS
    return (earlier, later) if enough else None
