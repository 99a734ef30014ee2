"""The heavy part of a training job, run in a child process: fit the model and store its artifact."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from gridseer import __version__
from gridseer.columns.table import Table
from gridseer.errors import GridseerError
from gridseer.findings import Finding
from gridseer.jobs.child import TaskContext
from gridseer.jobs.paths import artifact_folder, input_path
from gridseer.online_rate import train as online_rate
from gridseer.online_rate.options import RateOptions
from gridseer.presentation.verdicts import verdict_on
from gridseer.project_cost import train as project_cost
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.retraining import EarlierVersion
from gridseer.registry.artifacts import dump_artifact, open_artifact
from gridseer.registry.versions import NewVersion, Provenance
from gridseer.storage.parquet import open_table
from gridseer.training import Progress, Summary, Task, Trained, TrainingOptions


class Trainer(NamedTuple):
    options: type[TrainingOptions]
    check: Callable[[Table, Any], None]
    train: Callable[[Table, Any, Progress], Trained]


TRAINERS: dict[Task, Trainer] = {
    "project-cost": Trainer(CostOptions, project_cost.check, project_cost.train),
    "online-rate": Trainer(RateOptions, online_rate.check, online_rate.train),
}


def fit_version(step: TaskContext, task: Task, request: dict[str, Any]) -> NewVersion:
    trainer = TRAINERS[task]
    with step.files.open(input_path(step.job_id), "this job's table") as source:
        table = open_table(source.read())
    options, earlier = trainer.options.model_validate(request["options"]), request.get("earlier")
    if earlier and isinstance(options, CostOptions):
        trained = project_cost.train(table, options, step.progress, _earlier_version(step, earlier))
        trained.summary["findings"][:0] = _inheritance(earlier)
    else:
        trained = trainer.train(table, options, step.progress)
    # A step can run twice, and the second run must not write over a file whose checksum is recorded.
    path = f"{artifact_folder(request['model'], step.job_id)}/{uuid.uuid4().hex[:8]}.joblib"
    sha256 = step.files.put_bytes(path, dump_artifact(task, trained.payload))
    provenance = Provenance(
        gridseer_version=__version__,
        options=request["options"],
        dataset=request["dataset"],
        rows=len(table.frame),
        data_sha256=request["data_sha256"],
    )
    if earlier and earlier["inputs"]:
        provenance["inherited_inputs"] = earlier["inputs"]
    summary = Summary(**trained.summary, verdict=verdict_on(task, trained.record).text)
    return NewVersion(path=path, sha256=sha256, summary=summary, provenance=provenance, record=trained.record)


def _earlier_version(step: TaskContext, earlier: dict[str, Any]) -> EarlierVersion:
    """A version that was deleted or damaged since must not stop the training that may replace it."""
    model = None
    with suppress(GridseerError):
        model = open_artifact(step.files.read_checked(earlier["path"], earlier["sha256"], "the earlier version"))
    return EarlierVersion(earlier["version"], model if isinstance(model, CostModel) else None, earlier["inputs"])


def _inheritance(earlier: dict[str, Any]) -> list[Finding]:
    taken = [f"`{name}`" for name in earlier["inherited"]]
    if earlier["inputs"]:
        taken.append("the choice of inputs")
    message = f"Taken from version {earlier['version']}: {', '.join(taken)}. To start afresh, turn `inherit` off."
    return [Finding(code="inherited", message=message, fields=["inherit"])] if taken else []
