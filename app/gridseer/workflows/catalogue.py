"""Everything that a worker does."""

from gridseer.events.sending import send_due
from gridseer.jobs.records import JobKind
from gridseer.storage.held import SWEEP_SECONDS, sweep_held
from gridseer.workflows.filling.flow import FLEET_FILL
from gridseer.workflows.fleets.delivery_flow import DELIVERY
from gridseer.workflows.fleets.run_flow import RUN
from gridseer.workflows.fleets.schedule import SCHEDULE
from gridseer.workflows.fleets.upkeep_flow import ERASURE, UPKEEP
from gridseer.workflows.job_flow import Chore, JobFlow
from gridseer.workflows.training.flow import TRAINING

JOB_FLOWS: dict[JobKind, JobFlow] = {
    "project-cost": TRAINING,
    "online-rate": TRAINING,
    "impute": FLEET_FILL,
    "fleet-delivery": DELIVERY,
    "fleet-run": RUN,
    "fleet-upkeep": UPKEEP,
    "fleet-erasure": ERASURE,
}
CHORES: tuple[Chore, ...] = (
    Chore(lambda store, _: send_due(store), every_seconds=0.5),
    Chore(lambda store, _queue: sweep_held(store.files), SWEEP_SECONDS),
    SCHEDULE,
)

TASKS = {task for flow in JOB_FLOWS.values() for task in flow.tasks}
# Arrow imports these on first use, which would be once in every child.
_LATE_IMPORTS = ["pyarrow.acero", "pyarrow.pandas_compat"]
TASK_MODULES = [*sorted({task.function.partition(":")[0] for task in TASKS}), *_LATE_IMPORTS]
