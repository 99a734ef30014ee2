"""A training: fit in a child process, then add the version, promote it and end the job in one transaction."""

from typing import Any, cast

from sqlalchemy import Connection, RowMapping, select

from gridseer import training
from gridseer.db.schema import aliases, versions
from gridseer.jobs.paths import artifact_folder
from gridseer.jobs.records import TrainingResult
from gridseer.registry.aliases import move_alias, summary_held
from gridseer.registry.names import PRODUCTION
from gridseer.registry.promotion import decide_promotion
from gridseer.registry.versions import NewVersion, add_version
from gridseer.storage.store import Store
from gridseer.workflows.job_flow import JobFlow, RunningJob, Task

FIT = Task("fitting:fit_version", "gridseer.workflows.training.fitting:fit_version")


def train(job: RunningJob) -> None:
    new = job.step(FIT, job.kind, job.request, span=(0.0, 0.99))
    job.publish(lambda connection: add_and_promote(connection, job, cast(training.Task, job.kind), job.request, new))


def add_and_promote(
    connection: Connection, job: RunningJob, task: training.Task, request: dict[str, Any], new: NewVersion
) -> TrainingResult:
    name, summary = request["model"], new["summary"]
    number = add_version(connection, name, task, job.id, new)
    current = summary_held(connection, name, PRODUCTION)
    held = select(aliases.c.version).where(aliases.c.model == name, aliases.c.alias == PRODUCTION)
    promoted, reason = decide_promotion(request["promote"], summary, current, connection.scalar(held))
    if promoted:
        move_alias(connection, name, PRODUCTION, number, job.submitted_by, job.id)
    return TrainingResult(
        model=name,
        version=number,
        promoted=promoted,
        promotion=reason,
        verdict=summary["verdict"],
        features=summary["features"],
        metrics=summary["metrics"],
        findings=summary["findings"],
    )


def remove_unused_artifacts(store: Store, job: RowMapping, name: str) -> None:
    """Remove what broken-off attempts wrote."""
    kept = store.db.all(select(versions.c.path).where(versions.c.model == name, versions.c.job == job["id"]))
    for path in set(store.files.under(artifact_folder(name, job["id"]))) - {row["path"] for row in kept}:
        store.files.remove(path)


TRAINING = JobFlow(train, (FIT,), lambda store, job: remove_unused_artifacts(store, job, job["request"]["model"]))
