"""Jobs that rewrite a fleet's files: compaction, the retention period, and erasure."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, RowMapping, select

from gridseer.access.keys import Caller, Scope
from gridseer.db.schema import jobs, now
from gridseer.errors import NotFound, TooMany
from gridseer.fleets.layers.compaction import FILES_WORTH_MERGING, files_to_merge
from gridseer.fleets.layers.layout import fleet_folder, slot_of
from gridseer.fleets.records import erasure
from gridseer.fleets.records.files import listed_files, remove_retired_files, remove_unlisted_files, replace_files
from gridseer.fleets.records.fleets import fleet_of_job, job_request, jobs_of
from gridseer.fleets.records.runs import latest_run
from gridseer.jobs.fleet_results import RewriteResult
from gridseer.jobs.queue import Submission
from gridseer.storage.store import Store
from gridseer.workflows.fleets.work_files import put_note, remove_unpublished
from gridseer.workflows.job_flow import JobFlow, RunningJob, Task

REWRITE = Task("fleet:rewrite", "gridseer.workflows.fleets.rewriting:rewrite")

UPKEEP_CALLER = Caller("(upkeep)", Scope.ADMIN)
# A download or a backup that began before a compaction may go on reading the merged files for this long.
GRACE = timedelta(hours=6)
FILES_A_STEP = 64


def _fleet(store: Store, request: dict[str, Any]) -> RowMapping:
    with store.db.engine.connect() as connection:
        return fleet_of_job(connection, request)


def _retention_day(store: Store, fleet: RowMapping) -> date | None:
    """Return the first day to keep, if there may be older ones."""
    days, run = fleet["options"]["retention_days"], latest_run(store.db, fleet["name"])
    if not days or not run:
        return None
    kept_from: date = run["as_of"] - timedelta(days=days)
    return (
        max(kept_from, fleet["kept_from"] or date.min) if fleet["kept_from"] or kept_from > run["first_day"] else None
    )


def start_upkeep_if_due(store: Store, run: RunningJob) -> None:
    # A full queue only puts it off until the next run.
    with suppress(NotFound, TooMany):
        fleet = _fleet(store, run.request)
        remove_retired_files(store, fleet["name"], now() - GRACE)
        if files_to_merge(listed_files(store.db, fleet["name"])) or _retention_day(store, fleet):
            request = job_request(fleet) | {"fewest_files": FILES_WORTH_MERGING}
            run.queue.submit("fleet-upkeep", request, None, Submission(UPKEEP_CALLER, run.id))


def keep_up(job: RunningJob) -> None:
    steps, kept_from = job.recorded("fleet:plan_upkeep", _plan_upkeep, job.id, job.request)

    def forget(connection: Connection, fleet: str) -> None:
        if kept_from:
            erasure.forget_days(connection, fleet, kept_from)

    _rewrite(job, steps, forget)


def _plan_upkeep(store: Store, job_id: str, request: dict[str, Any]) -> tuple[int, date | None]:
    fleet = _fleet(store, request)
    files, kept_from = listed_files(store.db, fleet["name"]), _retention_day(store, fleet)
    groups = files_to_merge(files, request["fewest_files"])
    worklists = []
    if kept_from:
        merged = {file["path"] for group in groups for file in group}
        groups += [[file] for file in files if erasure.may_predate(file, kept_from) and file["path"] not in merged]
        worklists = erasure.worklists(store.db, fleet["name"], fleet["kept_from"] or date.min, kept_from)
    return _note_steps(store, job_id, fleet, groups, worklists, kept_from=kept_from), kept_from


def erase(job: RunningJob) -> None:
    if job.request["whole"]:
        job.recorded("fleet:erase_files", _erase_files, job)
        job.publish(lambda connection: erasure.forget_fleet(connection, fleet_of_job(connection, job.request)["name"]))
        return
    steps, meter_id = job.recorded("fleet:plan_erasure", _plan_erasure, job), job.request["meter_id"]

    def forget(connection: Connection, fleet: str) -> None:
        erasure.forget_meter(connection, fleet, meter_id)
        connection.execute(jobs.update().filter_by(id=job.id).values(request=job.request | {"meter_id": None}))

    _rewrite(job, steps, forget)


def _erase_files(store: Store, job: RunningJob) -> None:
    fleet = _fleet(store, job.request)
    job.queue.delete_where(jobs_of(fleet["name"]) & jobs.c.finished_at.is_not(None))
    store.files.remove(fleet_folder(fleet["folder"]))


def _plan_erasure(store: Store, job: RunningJob) -> int:
    fleet, meter_id = _fleet(store, job.request), job.request["meter_id"]
    ended = store.db.all(select(jobs).where(jobs_of(fleet["name"]), jobs.c.finished_at.is_not(None)))
    remove_unlisted_files(store, job.request, *(row["id"] for row in ended))  # a stray file could name the meter too
    naming = [row["id"] for row in ended if erasure.names([row["request"], row["result"], row["error"]], meter_id)]
    job.queue.delete_where(jobs.c.id.in_(naming))
    slot, files = slot_of(meter_id), listed_files(store.db, fleet["name"])
    groups = [[file] for file in files if file["first_slot"] <= slot < file["end_slot"]]
    return _note_steps(store, job.id, fleet, groups, erasure.worklists(store.db, fleet["name"]), meter_id=meter_id)


def _note_steps(
    store: Store, job_id: str, fleet: RowMapping, groups: list[Any], worklists: list[Any], **drop: Any
) -> int:
    """Share the work among steps, so that none runs long, and return how many there are."""
    starts = range(0, max(len(groups), 1), FILES_A_STEP)
    for number, start in enumerate(starts):
        work = {"groups": groups[start : start + FILES_A_STEP], "worklists": [] if number else worklists}
        put_note(
            store.files, job_id, f"rewrite-{number}", work | drop | job_request(fleet) | {"options": fleet["options"]}
        )
    return len(starts)


def _rewrite(job: RunningJob, steps: int, also: Callable[[Connection, str], None]) -> None:
    """Rewrite the noted files, then put them in place of the old ones, and do `also`, in one transaction."""
    done = [job.step(REWRITE, number, span=(number / steps, (number + 1) / steps)) for number in range(steps)]
    replaced, written, worklists = ([item for one in done for item in one[at]] for at in range(3))

    def record(connection: Connection) -> RewriteResult:
        fleet = fleet_of_job(connection, job.request)["name"]
        replace_files(connection, fleet, replaced, written)
        erasure.replace_worklists(connection, fleet, worklists)
        also(connection, fleet)
        return RewriteResult(files_replaced=len(replaced), files_written=len(written))

    job.publish(record)


def _clear_up(store: Store, job: RowMapping) -> None:
    """What was erased must not linger in files that are merely out of use."""
    remove_unpublished(store, job)
    with suppress(NotFound):
        fleet = _fleet(store, job["request"])
        retired_before = (job["finished_at"] or now()) if job["kind"] == "fleet-erasure" else now() - GRACE
        remove_retired_files(store, fleet["name"], retired_before, fleet["kept_from"])


UPKEEP = JobFlow(keep_up, (REWRITE,), _clear_up)
ERASURE = JobFlow(erase, (REWRITE,), _clear_up)
