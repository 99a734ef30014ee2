"""Start each fleet's daily run. One that was missed is made up as soon as a worker is back."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from gridseer.access.keys import Caller, Scope
from gridseer.db.schema import fleets, now
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.deliveries import delivered_days
from gridseer.fleets.records.fleets import job_request, options_of
from gridseer.fleets.records.runs import latest_run
from gridseer.jobs.queue import JobQueue, Submission
from gridseer.storage.store import Store
from gridseer.workflows.job_flow import Chore

SCHEDULE_CALLER = Caller("(schedule)", Scope.ADMIN)


def last_due(options: FleetOptions, moment: datetime) -> datetime | None:
    """Return the latest time for a daily run, up to this moment, on the fleet's clock."""
    if options.run_at is None:
        return None
    local = options.local_time(moment)
    times = (datetime.combine(local.date() - timedelta(days=back), options.run_at, local.tzinfo) for back in range(3))
    # Comparing in UTC keeps the order right while the clocks change.
    return next(due for due in times if due.astimezone(UTC) <= moment)


def start_due_runs(store: Store, queue: JobQueue) -> None:
    moment = now()
    for fleet in store.db.all(select(fleets)):
        options = options_of(fleet)
        due = last_due(options, moment)
        if due is None or due <= fleet["scheduled_at"]:
            continue
        run = latest_run(store.db, fleet["name"])
        has_work = run["as_of"] <= due.date() if run else delivered_days(store.db, fleet["name"], options.kind)
        if has_work:
            # Every worker gets here, and the key lets only the first one add a job.
            submission = Submission(SCHEDULE_CALLER, f"{fleet['folder']} {due.isoformat()}")
            queue.submit("fleet-run", job_request(fleet) | {"as_of": due.date().isoformat()}, None, submission)
        store.db.write(fleets.update().filter_by(name=fleet["name"]).values(scheduled_at=moment))


SCHEDULE = Chore(start_due_runs, every_seconds=5)
