"""Everything that a worker does."""

from gridseer.events.sending import send_due
from gridseer.jobs.records import JobKind
from gridseer.storage.held import SWEEP_SECONDS, sweep_held
from gridseer.workflows.filling.flow import FLEET_FILL
from gridseer.workflows.job_flow import Chore, JobFlow
from gridseer.workflows.training.flow import TRAINING

JOB_FLOWS: dict[JobKind, JobFlow] = {
    "project-cost": TRAINING,
    "online-rate": TRAINING,
    "impute": FLEET_FILL,
}
CHORES: tuple[Chore, ...] = (
    Chore(lambda store, _: send_due(store), every_seconds=0.5),
    Chore(lambda store, _queue: sweep_held(store.files), SWEEP_SECONDS),
)

TASKS = {task for flow in JOB_FLOWS.values() for task in flow.tasks}
TASK_MODULES = sorted({task.function.partition(":")[0] for task in TASKS})
