"""The steps of a run that look at the whole fleet: its rates, work list, scorecard, training table and outlook."""

import uuid
from collections import Counter
from datetime import date, timedelta
from typing import Any

import orjson

from gridseer.columns.typed import table_from_rows
from gridseer.errors import InvalidInput
from gridseer.fleets.layers.layout import written_by
from gridseer.fleets.layers.reading import Layers
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.runs import as_rates, read_worklist
from gridseer.fleets.run.counting import FleetLog
from gridseer.fleets.run.output import Tally
from gridseer.fleets.run.plan import RunPlan
from gridseer.fleets.scorecard.answers import SCORED_DAYS, Scorecard
from gridseer.fleets.scorecard.estimates import score_estimates
from gridseer.fleets.scorecard.forecasts import score_forecasts
from gridseer.fleets.scorecard.worklists import score_worklists
from gridseer.jobs.child import TaskContext
from gridseer.jobs.paths import input_path
from gridseer.online_rate import train as rate_training
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions, RateOptions
from gridseer.online_rate.worklist.answers import Worklist
from gridseer.registry.artifacts import open_artifact
from gridseer.storage.parquet import dump_table
from gridseer.workflows.fleets.work_files import put_note, read_note
from gridseer.workflows.training.submit import fingerprint

RATE_HISTORY_DAYS = 730


def count(step: TaskContext, tallies: list[Tally], model: str | None) -> dict[str, Any]:
    """Count the online rate, store the work list and score the past. If `model` is given, prepare its training."""
    step.progress("counting", 0.0)
    plan = RunPlan(**read_note(step.files, step.job_id, "plan"))
    stored, past_runs = (read_note(step.files, step.job_id, name) for name in ("counts", "past-runs"))
    log = FleetLog(plan, Layers(step.files, plan.files + [file for tally in tallies for file in tally["files"]]))
    counts = log.changed_counts(min(tally["recount_from"] for tally in tallies), stored)
    history: list[Any] = [
        {name: value for name, value in row.items() if name != "final_rate"}
        for row in as_rates(stored + counts)
        if row["expected"] and row["date"] >= _days_before(plan, RATE_HISTORY_DAYS)
    ]
    put_note(step.files, step.job_id, "history", history)
    yesterday = [row for row in history if row["date"] == _days_before(plan, 1)]
    expected, online = (sum(row[name] for row in yesterday) for name in ("expected", "online"))
    replaced: Counter[str] = Counter()
    for tally in tallies:
        replaced.update(tally["replaced"])
    worklist = log.worklist()
    path = f"{written_by(plan.folder, step.job_id)}/worklist-{uuid.uuid4().hex[:12]}.json"
    return {
        "counts": counts,
        "online_rate": online / expected if expected else None,
        "path": path,
        "sha256": step.files.put_bytes(path, orjson.dumps(worklist, option=orjson.OPT_SERIALIZE_NUMPY)),
        "incidents": _new_incidents(step, worklist, past_runs),
        "replaced": dict(replaced),
        "scorecard": _scorecard(step, plan, log, history, past_runs, dict(replaced), worklist["days"]),
        **(_training(step, model, history, plan.options) if model else {"training": None, "untrained": None}),
    }


def _days_before(plan: RunPlan, days: int) -> str:
    return (date.fromisoformat(plan.as_of) - timedelta(days=days)).isoformat()


def _new_incidents(step: TaskContext, worklist: Worklist, past_runs: list[Any]) -> list[dict[str, Any]]:
    earlier = read_worklist(step.files, past_runs[-1])["incidents"] if past_runs and worklist["incidents"] else []
    known = {(one["group"], one["offline_since"]) for one in earlier}
    return [
        {"district": one["group"], "offline_since": one["offline_since"], "meters": len(one["meter_ids"])}
        for one in worklist["incidents"]
        if (one["group"], one["offline_since"]) not in known
    ]


def _scorecard(
    step: TaskContext,
    plan: RunPlan,
    log: FleetLog,
    history: list[Any],
    past_runs: list[Any],
    replaced: dict[str, int],
    days_ahead: int,
) -> Scorecard:
    """Of a morning's several runs, the last one counts."""
    mornings = list({run["as_of"]: run for run in past_runs}.values())
    ripe = (read_worklist(step.files, run) for run in mornings if run["as_of"] <= _days_before(plan, days_ahead))
    forecasts, forecast_findings = score_forecasts([run["outlook"] for run in mornings if run["outlook"]], history)
    tonight = {"as_of": plan.as_of, "replaced": replaced}
    estimates, estimate_findings = score_estimates([*past_runs, tonight], plan.options.level)
    worklists, worklist_findings = score_worklists(ripe, log.last_year)
    return Scorecard(
        run=plan.run,
        since=_days_before(plan, SCORED_DAYS),
        forecasts=forecasts,
        estimates=estimates,
        worklists=worklists,
        findings=forecast_findings + estimate_findings + worklist_findings,
    )


def _training(step: TaskContext, model: str, history: list[Any], fleet: FleetOptions) -> dict[str, Any]:
    """Return the request of an ordinary training, whose table becomes this job's input; or why there is none."""
    days = len({row["date"] for row in history})
    if days < rate_training.FEWEST_DAYS:
        reason = f"It takes {rate_training.FEWEST_DAYS} days of online rates, and there are {days}."
        return {"training": None, "untrained": reason}
    table, options = table_from_rows(history), RateOptions(country=fleet.country)
    try:
        rate_training.check(table, options)
    except InvalidInput as error:
        return {"training": None, "untrained": error.detail}
    step.files.put_bytes(input_path(step.job_id), dump_table(table))
    request = {"model": model, "promote": "auto", "dataset": None, "data_sha256": fingerprint(table)}
    return {"training": request | {"options": options.model_dump(mode="json")}, "untrained": None}


def forecast(step: TaskContext, version: dict[str, Any]) -> dict[str, Any]:
    step.progress("forecasting", 0.0)
    plan, history = RunPlan(**read_note(step.files, step.job_id, "plan")), read_note(step.files, step.job_id, "history")
    model = open_artifact(step.files.read_checked(version["path"], version["sha256"], f"model '{version['model']}'"))
    assert isinstance(model, RateModel)  # a name keeps its task
    options = ForecastOptions(threshold=plan.options.target, as_of=date.fromisoformat(plan.as_of))
    return {"model": version["model"], "version": version["version"], **model.forecast(history, options)}
