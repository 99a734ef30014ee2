"""The one transaction that makes a run visible, with the events that it gives rise to."""

from collections import Counter
from datetime import date
from typing import Any

from sqlalchemy import Connection

from gridseer.db.schema import fleet_rates
from gridseer.errors import Conflict
from gridseer.events.feed import record_event
from gridseer.fleets.records.entries import add_entry, mark_taken_in, newest_first
from gridseer.fleets.records.files import add_files
from gridseer.fleets.records.fleets import fleet_of_job
from gridseer.fleets.records.meters import mark_settled
from gridseer.jobs.fleet_results import RunResult, RunSummary
from gridseer.timeline.units import day_number
from gridseer.workflows.job_flow import RunningJob

PROBABLE = 0.5


def publish_run(
    connection: Connection, job: RunningJob, made: dict[str, Any], tallies: list[Any], settled: dict[str, Any]
) -> RunResult:
    """`made` is what the run's steps gave, beside the parts' `tallies`; `settled` is what it newly knew of meters."""
    fleet, number = fleet_of_job(connection, job.request)["name"], made["run"]
    previous = connection.execute(newest_first("run", fleet).limit(1)).mappings().first()
    if number != (previous["number"] if previous else 0) + 1:
        raise Conflict("Another run was published meanwhile, so this one was not. Start it again.", "overtaken")
    summary = RunSummary(
        series=sum(tally["series"] for tally in tallies),
        examined=sum(tally["examined"] for tally in tallies),
        held=sum(tally["held"] for tally in tallies),
        statuses=_added(tallies, "statuses"),
        changed=sum(tally["changed"] for tally in tallies),
        online_rate=made["online_rate"],
        findings=made["findings"],
    )
    kept = {
        name: made[name]
        for name in ("first_day", "options", "outlook", "scorecard", "replaced", "trained_on", "path", "sha256")
    }
    as_of = date.fromisoformat(job.request["as_of"])
    add_entry(connection, "run", fleet, by=job.submitted_by, as_of=as_of, summary=summary, **kept)
    add_files(connection, fleet, [file for tally in tallies for file in tally["files"]])
    if made["counts"]:
        rows = [{**count, "fleet": fleet, "day": date.fromisoformat(count["day"])} for count in made["counts"]]
        connection.execute(fleet_rates.insert(), rows)
    for kind, seen in made["seen"].items():
        mark_taken_in(connection, kind, fleet, number, **seen)
    mark_settled(connection, fleet, settled)

    result = RunResult(run=number, as_of=job.request["as_of"], **summary)
    about = {"run": number, "as_of": job.request["as_of"]}
    record_event(connection, "run.ended", dict(result), fleet)
    already_at_risk = _at_risk(previous["outlook"] if previous else None)
    for district, risk in _at_risk(made["outlook"]).items():
        if district not in already_at_risk:
            record_event(connection, "district.at_risk", about | {"district": district} | risk, fleet)
    for incident in made["incidents"]:
        record_event(connection, "incident.began", about | incident, fleet)
    adjusted = _added(tallies, "adjusted")
    for period in connection.execute(newest_first("period", fleet)).mappings().all():
        start, end = (day_number(period[edge]) for edge in ("start", "end"))
        if steps := sum(count for day, count in adjusted.items() if start <= day < end):
            change = {"period": period["number"], "start": str(period["start"]), "end": str(period["end"])}
            record_event(connection, "closed_period.changed", about | change | {"steps": steps}, fleet)
    return result


def _added(tallies: list[Any], name: str) -> dict[Any, int]:
    total: Counter[Any] = Counter()
    for tally in tallies:
        total.update(tally[name])
    return dict(total)


def _at_risk(outlook: dict[str, Any] | None) -> dict[str | None, dict[str, Any]]:
    """Return the districts that will probably miss their target. A fleet without districts counts as one, unnamed."""
    outlooks = (outlook["districts"] or [outlook]) if outlook else []
    return {
        one.get("district"): {name: one[name] for name in ("breach_probability", "threshold")}
        for one in outlooks
        if one.get("breach_probability", 0) > PROBABLE
    }
