"""How a job ends: its outcome is recorded in one transaction, then what it no longer needs is removed."""

from sqlalchemy import RowMapping, select

from gridseer.db.schema import jobs, versions
from gridseer.jobs.paths import artifact_folder, job_folder, work_folder
from gridseer.jobs.records import TrainingResult, end_job, is_open, job_row
from gridseer.registry.aliases import move_alias, summary_held
from gridseer.registry.names import PRODUCTION
from gridseer.registry.promotion import decide_promotion
from gridseer.registry.versions import NewVersion, add_version
from gridseer.storage.store import Store


def publish_version(store: Store, job: RowMapping, new: NewVersion) -> None:
    """Add the version, promote it and end the job, all or nothing. A job that has ended adds none."""
    name, summary = job["request"]["model"], new["summary"]
    with store.db.changing() as connection:
        if not connection.scalar(select(jobs.c.id).where(is_open(job["id"]))):
            return
        number = add_version(connection, name, job["kind"], job["id"], new)
        current = summary_held(connection, name, PRODUCTION)
        promoted, reason = decide_promotion(job["request"]["promote"], summary, current)
        if promoted:
            move_alias(connection, name, PRODUCTION, number, job["submitted_by"], job["id"])
        result = TrainingResult(
            model=name,
            version=number,
            promoted=promoted,
            promotion=reason,
            verdict=summary["verdict"],
            features=summary["features"],
            metrics=summary["metrics"],
            findings=summary["findings"],
        )
        end_job(connection, job["id"], "succeeded", result=result)


def clear_up(store: Store, job_id: str) -> None:
    """Remove an ended job's input, and whatever its broken-off attempts left."""
    job = job_row(store.db, job_id)
    store.files.remove(work_folder(job_id) if job and job["status"] == "succeeded" else job_folder(job_id))
    if job and job["kind"] != "impute":
        name = job["request"]["model"]
        kept = store.db.all(select(versions.c.path).where(versions.c.model == name, versions.c.job == job_id))
        for path in set(store.files.under(artifact_folder(name, job_id))) - {row["path"] for row in kept}:
            store.files.remove(path)
