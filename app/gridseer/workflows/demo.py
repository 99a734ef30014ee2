"""Datasets, models and a fleet made from generated data, so that every example in Swagger UI answers at once."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

from gridseer.access.keys import LOCAL_USER
from gridseer.columns.typed import table_from_rows
from gridseer.errors import NotFound, Unavailable
from gridseer.gaps.examples import example_readings
from gridseer.jobs.queue import Submission
from gridseer.jobs.records import OPEN, get_job, job_row
from gridseer.online_rate.examples import example_fleet
from gridseer.project_cost.examples import example_projects
from gridseer.registry.datasets import add_dataset, get_dataset
from gridseer.storage.store import Store
from gridseer.workflows.filling.jobs import submit_fleet
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.fleets.demo import prepare_demo_fleet
from gridseer.workflows.services import Services
from gridseer.workflows.training.submit import CostTraining, RateTraining, Training, submit_training

# The spare dataset and the classic version are there to be compared, or deleted by the examples that delete.
DATASETS = {"demo-projects": example_projects, "demo-fleet": example_fleet, "demo-spare": example_projects}
TRAININGS: dict[str, Training] = {
    "demo-cost-training": CostTraining(model="demo-cost", dataset="demo-projects"),
    "demo-rate-training": RateTraining(model="demo-rate", dataset="demo-fleet"),
    "demo-classic-training": CostTraining(
        model="demo-cost", dataset="demo-projects", recipe="classic", promote="never"
    ),
}
FILL_JOB = "demo-fill"

logger = logging.getLogger(__name__)


def _add_datasets(store: Store) -> None:
    for dataset_id, generate in DATASETS.items():
        with suppress(NotFound):
            get_dataset(store.db, dataset_id)
            continue
        rows = [{str(name): cell for name, cell in row.items()} for row in generate().to_dict("records")]
        add_dataset(store, table_from_rows(rows), f"{dataset_id} (generated)", dataset_id)


def _wait_for(store: Store, job_id: str) -> None:
    while (job := get_job(store.db, job_id, LOCAL_USER))["status"] in OPEN:
        time.sleep(0.05)
    if job["error"]:
        raise Unavailable(f"The demo job '{job_id}' failed: {job['error']['detail']}")


def prepare_demo(store: Store) -> None:
    """Add whatever part of the demo is absent. A worker must be running."""
    # The fleet is made in this process, while the worker trains the models.
    with ThreadPoolExecutor(1) as beside:
        fleet = beside.submit(prepare_demo_fleet, store)
        _add_models_and_fill(store)
        fleet.result()


def _add_models_and_fill(store: Store) -> None:
    services = Services(store)
    _add_datasets(store)
    for job_id, training in TRAININGS.items():
        if not job_row(store.db, job_id):
            logger.info(f"Training {training.model} on generated data")
            submit_training(services, training, Submission(LOCAL_USER, job_id=job_id))
            _wait_for(store, job_id)
    if not job_row(store.db, FILL_JOB):
        readings = BytesIO(example_readings().to_csv(index=False).encode())
        submit_fleet(services, readings, FileFillOptions(kind="interval"), Submission(LOCAL_USER, job_id=FILL_JOB))
        _wait_for(store, FILL_JOB)
