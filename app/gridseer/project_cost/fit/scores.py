"""Held-out errors in per cent, beside the baselines."""

from typing import Any

import numpy as np
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray
from gridseer.findings import CANNOT_PREDICT, Finding
from gridseer.intervals import ErrorCurve, LevelCoverage
from gridseer.project_cost.data.projects import Projects
from gridseer.project_cost.fit.validation import HeldOutCosts, Validation

OWN_NAME = "tuned_svr"
LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A model must cut the error of guessing the median by this share, and by more than chance, to count as predicting.
LEAST_SKILL = 0.1
MOST_LOG_ERROR = 20.0


class CostScore(TypedDict):
    """One model's errors on held-out projects.

    `log_error` is the mean of |ln(estimate ÷ cost)|, and `error_percent` is the same as a percentage, which counts
    half and double alike. The others are of |estimate − cost| ÷ cost.
    """

    model: str
    log_error: float
    error_percent: float
    mean_percent: float
    median_percent: float
    max_percent: float


class LatestScores(TypedDict):
    """Errors on the projects from `first_year` on, for models that saw only earlier ones."""

    column: str
    first_year: int
    projects: int
    scores: list[CostScore]
    widening: float  # what the bounds of a newer project are multiplied by, on a log scale


class CostScores(TypedDict):
    """The model's own score comes first, and then each baseline's."""

    projects: int
    folds: int
    scores: list[CostScore]
    coverage: list[LevelCoverage]
    usual_lower_percent: float  # P10 and P90 of a usual estimate, as differences from it
    usual_upper_percent: float
    predicts: bool
    latest: LatestScores | None


def score(projects: Projects, validation: Validation) -> CostScores:
    held_out = validation.held_out
    errors, spreads = projects.log_costs - held_out.guess.log_cost, validation.spread.of(held_out.guess)
    guessing = np.abs(projects.log_costs - held_out.baselines["median"])
    gains = guessing - np.abs(errors)
    lower, upper = 100 * np.expm1(np.minimum(validation.curve.bounds(0.8) * np.median(spreads), MOST_LOG_ERROR))
    return CostScores(
        projects=len(errors),
        folds=len(validation.folds),
        scores=_scores(projects, held_out),
        coverage=_coverage(errors / spreads, validation),
        usual_lower_percent=float(lower),
        usual_upper_percent=float(upper),
        predicts=bool(gains.mean() > max(LEAST_SKILL * guessing.mean(), standard_error(gains))),
        latest=_latest(projects, validation),
    )


def standard_error(values: FloatArray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def warnings_from(scores: CostScores) -> list[Finding]:
    """Return what every answer of the model should say."""
    if scores["predicts"]:
        return []
    own, median = scores["scores"][:2]
    message = (
        f"This table can't predict the cost: the model is off by {own['error_percent']:.0f} %, and guessing the "
        f"median for every project by {median['error_percent']:.0f} %. Add columns that describe the work."
    )
    return [Finding(code=CANNOT_PREDICT, message=message)]


def headline_metrics(scores: CostScores) -> dict[str, Any]:
    own, *baselines = scores["scores"]
    metrics = {
        "projects": scores["projects"],
        "error_percent": own["error_percent"],
        "mean_error_percent": own["mean_percent"],
        "baseline_error_percent": {baseline["model"]: baseline["error_percent"] for baseline in baselines},
        "coverage": scores["coverage"][LEVELS.index(0.8)]["covered"],
    }
    if latest := scores["latest"]:
        metrics["latest_error_percent"] = latest["scores"][0]["error_percent"]
    return metrics


def _scores(projects: Projects, held_out: HeldOutCosts) -> list[CostScore]:
    estimates = [(OWN_NAME, held_out.guess.log_cost), *held_out.baselines.items()]
    return [_score(name, logs - projects.log_costs[held_out.places]) for name, logs in estimates]


def _score(model: str, log_errors: FloatArray) -> CostScore:
    log_errors = log_errors.clip(-MOST_LOG_ERROR, MOST_LOG_ERROR)
    log_error, percents = float(np.abs(log_errors).mean()), 100 * np.abs(np.expm1(log_errors))
    return CostScore(
        model=model,
        log_error=log_error,
        error_percent=round(100 * float(np.expm1(log_error)), 2),
        mean_percent=round(float(percents.mean()), 2),
        median_percent=round(float(np.median(percents)), 2),
        max_percent=round(float(percents.max()), 2),
    )


def _coverage(errors: FloatArray, validation: Validation) -> list[LevelCoverage]:
    shares = np.concatenate([ErrorCurve.fit(errors[rest]).share_below(errors[own]) for rest, own in validation.folds])
    return [LevelCoverage(level=level, covered=float((np.abs(shares - 0.5) <= level / 2).mean())) for level in LEVELS]


def _latest(projects: Projects, validation: Validation) -> LatestScores | None:
    if not (validation.latest and validation.drift and projects.year_column):
        return None
    return LatestScores(
        column=projects.year_column,
        first_year=int(projects.years[validation.latest.places].min()),
        projects=len(validation.latest.places),
        scores=_scores(projects, validation.latest),
        widening=validation.drift.factor,
    )
