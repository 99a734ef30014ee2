"""A run: plan, settle the parts on any workers, count, train and forecast, then publish in one transaction."""

from datetime import date, timedelta
from typing import Any

from sqlalchemy import RowMapping, select

from gridseer.db.schema import versions
from gridseer.errors import GridseerError, NotFound
from gridseer.findings import Finding
from gridseer.fleets.records.fleets import fleet_of_job
from gridseer.fleets.records.runs import runs_since, stored_counts
from gridseer.fleets.run.plan import plan_run
from gridseer.fleets.scorecard.answers import SCORED_DAYS
from gridseer.registry.names import PRODUCTION
from gridseer.registry.versions import NewVersion, locate
from gridseer.storage.store import Store
from gridseer.workflows.fleets.publishing import publish_run
from gridseer.workflows.fleets.upkeep_flow import start_upkeep_if_due
from gridseer.workflows.fleets.work_files import put_note, read_note, remove_unpublished
from gridseer.workflows.job_flow import JobFlow, Part, RunningJob, Task
from gridseer.workflows.outages import outlasting_outages
from gridseer.workflows.training.flow import FIT, add_and_promote, remove_unused_artifacts

SETTLE = Part("fleet:settle", "gridseer.workflows.fleets.tasks:settle", workflow="settle_part")
COUNT = Task("fleet:count", "gridseer.workflows.fleets.advising:count")
FORECAST = Task("fleet:forecast", "gridseer.workflows.fleets.advising:forecast")

RETRAINING_DAYS = 30
MAX_NAME_LENGTH = 64


def rate_model_of(request: dict[str, Any]) -> str:
    name = f"fleet-{request['fleet']}"
    return name if len(name) <= MAX_NAME_LENGTH else f"fleet-{request['folder']}"


def run(job: RunningJob) -> None:
    settle_night(job)
    job.recorded("fleet:start_upkeep", start_upkeep_if_due, job)


def settle_night(job: RunningJob) -> None:
    outset = job.recorded("fleet:plan", _plan, job.id, job.request)
    if outset["parts"] == 1:  # a queue would only add its delay
        tallies = [job.step(SETTLE, 0, span=(0.0, 0.85))]
    else:
        tallies = job.parts(SETTLE, [(part,) for part in range(outset["parts"])], span=(0.0, 0.85))
    as_of, trained_on = date.fromisoformat(job.request["as_of"]), outset["trained_on"]
    is_due = not trained_on or as_of >= trained_on + timedelta(days=RETRAINING_DAYS)
    counted = job.step(COUNT, tallies, is_due and rate_model_of(job.request), span=(0.85, 0.9))
    findings: list[Finding] = list(counted["scorecard"]["findings"])
    try:
        if counted["training"]:
            new = job.step(FIT, "online-rate", counted["training"], span=(0.9, 0.98))
            job.recorded("fleet:add_version", _add_version, job, counted["training"], new)
            trained_on = as_of
    except GridseerError as error:  # bills must not wait for a forecast
        counted["untrained"] = error.detail
    if trained_on and counted["untrained"]:
        findings.append(Finding(code="not_retrained", message=f"The rate model stays as it is. {counted['untrained']}"))
    outlook = None
    try:
        if not trained_on:
            raise NotFound(f"No rate model is trained yet. {counted['untrained']}")
        model = job.recorded("fleet:locate_model", _production_model, job.request)
        outlook = job.step(FORECAST, model, span=(0.98, 0.99))
    except GridseerError as error:
        findings.append(Finding(code="no_outlook", message=error.detail))
    advice = {"outlook": outlook, "trained_on": trained_on, "findings": findings}
    settled = outlasting_outages(job.store, read_note, job.store.files, job.id, "settled")
    job.publish(lambda connection: publish_run(connection, job, outset | counted | advice, tallies, settled))


def _plan(store: Store, job_id: str, request: dict[str, Any]) -> dict[str, Any]:
    with store.db.engine.connect() as connection:
        fleet = fleet_of_job(connection, request)
    outset = plan_run(store.db, fleet, date.fromisoformat(request["as_of"]))
    plan, previous = outset.plan, outset.previous
    for number, part in enumerate(outset.parts):
        put_note(store.files, job_id, f"part-{number}", part)
    put_note(store.files, job_id, "plan", plan)
    put_note(store.files, job_id, "counts", stored_counts(store.db, fleet["name"], plan.run))
    since = date.fromisoformat(plan.as_of) - timedelta(days=SCORED_DAYS)
    put_note(store.files, job_id, "past-runs", runs_since(store.db, fleet["name"], since))
    changed = {name: meter["known"] for name, meter in plan.meters.items() if meter["known"] != meter["settled"]}
    put_note(store.files, job_id, "settled", changed)
    return {
        "run": plan.run,
        "first_day": date.fromisoformat(plan.first_date),
        "options": plan.settings,
        "parts": len(outset.parts),
        "seen": {"delivery": outset.seen_deliveries, "decision": outset.seen_decisions},
        "trained_on": previous and previous["trained_on"],
    }


def _add_version(store: Store, job: RunningJob, request: dict[str, Any], new: NewVersion) -> None:
    with store.db.changing() as connection:
        if not connection.scalar(select(versions.c.version).filter_by(model=request["model"], job=job.id)):
            add_and_promote(connection, job, "online-rate", request, new)


def _production_model(store: Store, request: dict[str, Any]) -> dict[str, Any]:
    return dict(locate(store.db, rate_model_of(request), PRODUCTION))


def _clear_up(store: Store, job: RowMapping) -> None:
    remove_unpublished(store, job)
    remove_unused_artifacts(store, job, rate_model_of(job["request"]))


RUN = JobFlow(run, (SETTLE, COUNT, FIT, FORECAST), _clear_up)
