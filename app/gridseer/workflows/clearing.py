"""Remove what ended jobs left."""

from datetime import timedelta

from sqlalchemy import RowMapping, select

from gridseer.db.schema import jobs, now
from gridseer.jobs.leftovers import remove_leftovers
from gridseer.jobs.paths import job_folder, work_folder
from gridseer.jobs.records import OPEN, job_row
from gridseer.storage.store import Store
from gridseer.workflows.catalogue import JOB_FLOWS

# A frozen step or file store can write long after its job has ended elsewhere, and its worker may die before it sees.
CLEARED_AGAIN_FOR = timedelta(days=2)


def clear_up_if_ended(store: Store, job_id: str, as_it_began: RowMapping | None = None) -> None:
    """Remove the job's input, and whatever its broken-off attempts left. It may have been deleted since it began."""
    job = job_row(store.db, job_id)
    if job and job["status"] in OPEN:
        return
    has_succeeded = job and job["status"] == "succeeded"
    store.files.remove(work_folder(job_id) if has_succeeded else job_folder(job_id))
    store.files.remove_unfinished(job_folder(job_id))
    if known := job or as_it_began:
        _clear_up_outside_its_folder(store, known)


def clear_up_again(store: Store) -> None:
    """Only the files of jobs that the database knows are touched, in case it is an old copy."""
    remove_leftovers(store)
    for job in store.db.all(select(jobs).where(jobs.c.finished_at > now() - CLEARED_AGAIN_FOR)):
        _clear_up_outside_its_folder(store, job)


def _clear_up_outside_its_folder(store: Store, job: RowMapping) -> None:
    if clear_up := JOB_FLOWS[job["kind"]].clear_up:
        clear_up(store, job)
