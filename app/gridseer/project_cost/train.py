"""Train a cost model: clean, validate on held-out projects, then select and tune on all of them."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.cleaning import sum_columns
from gridseer.columns.cells import shown
from gridseer.columns.table import Table
from gridseer.findings import Finding
from gridseer.project_cost.data.leaks import find_restatements
from gridseer.project_cost.data.projects import Projects, learnable, read_projects
from gridseer.project_cost.fit.fitting import CostFit, fit
from gridseer.project_cost.fit.scores import headline_metrics, score, standard_error, warnings_from
from gridseer.project_cost.fit.suspects import find_suspects
from gridseer.project_cost.fit.totals import TotalErrors
from gridseer.project_cost.fit.validation import Validation, validate
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.recipes import CostRecipe, recipe_for
from gridseer.project_cost.record import cost_record
from gridseer.project_cost.retraining import EarlierVersion, columns_that_would_help, compare, kept_to
from gridseer.project_cost.serve.history import History
from gridseer.project_cost.serve.ignored import IgnoredInput
from gridseer.training import Progress, Trained, VersionFacts

RESTATING_CODES = ("restates_cost", "sum_column")


def check(table: Table, options: CostOptions) -> None:
    """Raise for whatever can be known to be wrong before a job is queued."""
    learnable(read_projects(table, options))


def train(table: Table, options: CostOptions, progress: Progress, earlier: EarlierVersion | None = None) -> Trained:
    progress("cleaning", 0.0)
    recipe, read = recipe_for(options), read_projects(table, options)
    offered = clean(learnable(read), options, recipe)
    projects, excess = _without_suspects(offered, options, recipe, earlier)
    groups = projects.groups()
    progress("tuning", 0.1)
    # The excess was measured with all the projects, so the held-out folds do without it.
    tamed = replace(projects, log_costs=projects.log_costs - excess) if recipe.tame_wild_costs else projects
    fitted = fit(tamed, np.arange(len(groups)), groups, recipe)
    validation = validate(projects, groups, recipe, fitted, progress)
    progress("scoring", 0.95)
    scores = score(projects, validation)
    record = cost_record(projects, recipe, fitted, validation, scores, options.unit)
    features = [projects.schema.names[column] for column in fitted.columns]
    errors = projects.log_costs - validation.held_out.guess.log_cost
    prices = f"{projects.prices.base_year} prices" if projects.prices else "unadjusted"
    summary = VersionFacts(
        inputs=sorted(features),
        features=features,
        target=projects.target,
        target_median=float(np.exp(np.median(projects.log_costs))),
        scale=f"{options.unit}, {prices}" if options.unit else prices,
        serves=["other price years"] if projects.prices and projects.prices.adjusts else [],
        error=float(np.abs(errors).mean()),
        error_margin=standard_error(np.abs(errors)),
        metrics=headline_metrics(scores),
        findings=projects.findings + _duplicates(projects, groups) + warnings_from(scores),
    )
    if earlier and (comparison := compare(earlier, table, projects, errors, options.unit)):
        summary["comparison"] = comparison
    payload = _payload(projects, fitted, validation) | {
        "unit": options.unit,
        "warnings": warnings_from(scores),
        "ignored": [asdict(one) for one in _ignored_inputs(read, offered, features)],
    }
    return Trained(payload, summary, dict(record))


def clean(projects: Projects, options: CostOptions, recipe: CostRecipe) -> Projects:
    """Leave out the columns that restate the cost and, where the recipe says so, those that are sums of others."""
    names = projects.schema.names
    numbers = np.where([kind == "number" for kind in projects.schema.kinds], projects.raw, np.nan)
    leaks = find_restatements(numbers, names, projects.costs)
    if projects.prices and projects.prices.adjusts:
        leaks |= find_restatements(numbers, names, np.exp(projects.log_costs))
    sums = sum_columns(numbers) if recipe.drop_sum_columns else {}
    reasons = dict.fromkeys(sums, ("sum_column", "it is the sum of other columns"))
    reasons |= {at: ("restates_cost", reason) for at, reason in leaks.items()}
    keep = options.features is not None or len(reasons) == len(names)
    outcome = "was kept, but the scores may flatter the model" if keep else "was left out"
    findings = [
        Finding(code=code, message=f"Column {shown(names[at])} {outcome}: {reason}.", column=names[at])
        for at, (code, reason) in sorted(reasons.items())
        if not keep or at in leaks
    ]
    return projects.without([] if keep else list(reasons), findings)


def _without_suspects(
    offered: Projects, options: CostOptions, recipe: CostRecipe, earlier: EarlierVersion | None
) -> tuple[Projects, FloatArray]:
    """Return the projects to learn from, and how far each log cost lies beyond the usual scatter.

    Costs are judged with every column, even in a retraining that keeps to fewer: a new one may explain them.
    """
    suspects = find_suspects(offered)
    sound = ~suspects.marked
    kept = sound | options.keep_suspect_costs | np.isin(offered.rows, options.keep_suspect_rows)
    findings = suspects.findings(offered, kept)
    projects = kept_to(earlier.inputs, offered, recipe) if earlier and earlier.inputs else offered
    with_all = replace(suspects.quick, errors=suspects.quick.errors[sound])
    findings += columns_that_would_help(offered, with_all, projects.take(sound))
    return projects.take(kept).without([], findings), suspects.excess[kept]


def _ignored_inputs(read: Projects, offered: Projects, inputs: list[str]) -> list[IgnoredInput]:
    """The columns that selection dropped or that never changed, but not those that restate the cost or others."""
    restating = {finding.get("column") for finding in offered.findings if finding["code"] in RESTATING_CODES}
    return [
        IgnoredInput.of(read.schema, column, read.raw[:, column])
        for column, name in enumerate(read.schema.names)
        if name not in inputs and name not in restating and read.schema.kinds[column] != "date"
    ]


def _duplicates(projects: Projects, groups: IntArray) -> list[Finding]:
    repeats = np.delete(projects.rows, np.unique(groups, return_index=True)[1])
    if not len(repeats):
        return []
    message = (
        f"Rows that repeat an earlier project: {len(repeats):,}, the first being row {repeats[0]}. "
        "They were kept, and held out together with it."
    )
    return [Finding(code="duplicate_projects", message=message, row=int(repeats[0]))]


def _payload(projects: Projects, fitted: CostFit, validation: Validation) -> dict[str, Any]:
    guess, drift = validation.held_out.guess, validation.drift
    history = History(
        rows=projects.rows,
        names=projects.names,
        raw=projects.raw[:, fitted.columns],
        log_costs=projects.log_costs,
        held_out_log_costs=guess.log_cost,
        held_out_spreads=validation.spread.of(guess),
    )
    return {
        "target": projects.target,
        "schema": asdict(projects.schema.take(fitted.columns)),
        "predictor": fitted.predictor.to_dict(),
        "history": asdict(history),
        "spread": asdict(validation.spread),
        "curve": asdict(validation.curve),
        "totals": asdict(TotalErrors.fit(history.held_out_log_costs, history.held_out_spreads, history.errors)),
        "drift": asdict(drift) if drift and drift.factor > 1 else None,
        "prices": asdict(projects.prices) if projects.prices else None,
        "year_column": projects.year_column,
        "years_are_dates": projects.years_are_dates,
    }
