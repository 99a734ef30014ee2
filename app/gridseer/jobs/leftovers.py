"""Remove what kills and outages left in the store."""

from datetime import timedelta

from sqlalchemy import select

from gridseer.db.schema import jobs, now
from gridseer.jobs.paths import JOBS_FOLDER, work_folder
from gridseer.jobs.records import OPEN
from gridseer.storage.store import Store

# Anything younger may belong to a request that is still being answered.
LEAST_AGE = timedelta(hours=1)


def remove_leftovers(store: Store) -> None:
    """Remove unfinished files, and the working files of jobs that have ended or were never accepted."""
    long_ago = now() - max(LEAST_AGE, timedelta(seconds=store.settings.max_step_seconds))
    store.files.remove_unfinished(before=long_ago)
    working = {}
    for path in store.files.under(JOBS_FOLDER):
        job_id = path.split("/")[1]
        if path.startswith(f"{work_folder(job_id)}/"):
            working[job_id] = path
    for job_id, path in working.items():
        job = store.db.first(select(jobs.c.status).where(jobs.c.id == job_id))
        is_left_over = job["status"] not in OPEN if job else store.files.written_before(path, long_ago)
        if is_left_over:
            store.files.remove(work_folder(job_id))
