"""Accept a training: refuse what is sure to fail, and queue the rest."""

import hashlib
from io import BytesIO
from typing import Any, ClassVar

import pandas as pd
from pydantic import Field

from gridseer.columns.options import CellOptions
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput
from gridseer.jobs.queue import Submission
from gridseer.jobs.records import Job
from gridseer.online_rate.options import RateOptions
from gridseer.project_cost.options import CostOptions
from gridseer.registry.names import Name
from gridseer.registry.promotion import Promote
from gridseer.registry.versions import check_task, locate
from gridseer.storage.parquet import dump_table
from gridseer.training import Task
from gridseer.workflows.services import Services
from gridseer.workflows.sources import TableSource
from gridseer.workflows.training.fitting import TRAINERS
from gridseer.workflows.training.inheriting import inherited_options, version_in_use


class Training(CellOptions, TableSource):
    task: ClassVar[Task]

    model: Name = Field(description="The model's name: letters, digits, `.`, `_`, `-`. Each training adds a version.")
    promote: Promote = Field(
        default="auto",
        description="`auto` gives the version the alias `production` unless that would harm callers: it needs other "
        "columns, its target is on another scale, or its held-out error is clearly worse.",
    )


class CostTraining(CostOptions, Training):
    """Past projects with their costs, and how to learn from them."""

    task = "project-cost"


class RateTraining(RateOptions, Training):
    """A fleet's daily table, and how to learn from it."""

    task = "online-rate"


def fingerprint(table: Table) -> str:
    """Return a SHA-256 of the table's names and values, whatever the order of its columns."""
    frame = table.frame.sort_index(axis="columns")
    digest = hashlib.sha256(repr(list(frame.columns)).encode())
    digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def submit_training(services: Services, training: Training, submission: Submission) -> Job:
    typing_fields = [name for name in CellOptions.model_fields if name != "keep_totals"]
    if training.dataset and (given := [name for name in typing_fields if getattr(training, name) not in (None, [])]):
        raise InvalidInput(f"Field '{given[0]}' is for `rows`. For a dataset, send it with the upload.")
    table = training.as_table(services.store, training)
    with services.db.engine.connect() as connection:
        check_task(connection, training.model, training.task)
    settled = settle(services, training, table)
    request = {
        "model": training.model,
        "promote": training.promote,
        "options": _options_of(training),
        "dataset": training.dataset,
        "data_sha256": fingerprint(table),
    }
    # The job gets its own copy of the table, so deleting the dataset can't harm it.
    return services.queue.submit(training.task, request, BytesIO(dump_table(table)), submission, settled)


def settle(services: Services, training: Training, table: Table) -> dict[str, Any]:
    """Refuse what is sure to fail, and return what the job takes from an earlier version of the model."""
    check = TRAINERS[training.task].check
    earlier = version_in_use(services.db, training.model)
    if not (isinstance(training, CostTraining) and earlier and earlier["task"] == training.task):
        check(table, training)
        return {}
    inherited = inherited_options(earlier, training, table) if training.inherit else {}
    try:
        check(table, training.model_copy(update=inherited))
    except InvalidInput as error:
        if not inherited.keys() & set(error.fields):
            raise
        raise error.about(f"With the options of version {earlier['version']}") from None
    keeps_inputs = training.inherit and "features" not in training.model_fields_set
    located = locate(services.db, training.model, earlier["version"])
    return {
        "options": _options_of(training) | inherited,
        "earlier": {
            "version": earlier["version"],
            "path": located["path"],
            "sha256": located["sha256"],
            "inputs": earlier["summary"]["inputs"] if keeps_inputs else None,
            "inherited": sorted(inherited),
        },
    }


def _options_of(training: Training) -> dict[str, Any]:
    return training.model_dump(mode="json", exclude=set(Training.model_fields) - {"keep_totals"})
