"""Do a fleet's job in this process, with no queue and no child: quick for a small fleet that nobody else is using."""

import pkgutil
import tempfile
import uuid
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from gridseer.access.keys import LOCAL_USER
from gridseer.fleets.options import DeliveryOptions
from gridseer.fleets.records.files import remove_unlisted_files
from gridseer.fleets.records.fleets import fleet_row, job_request
from gridseer.jobs.child import TaskContext
from gridseer.jobs.paths import input_path, job_folder
from gridseer.storage.store import Store
from gridseer.workflows.fleets.delivery_flow import deliver
from gridseer.workflows.fleets.run_flow import settle_night
from gridseer.workflows.fleets.submit import delivery_request
from gridseer.workflows.job_flow import Part, Result, RunningJob, Span, Task


class InlineJob(RunningJob):
    def __init__(self, store: Store, request: dict[str, Any]) -> None:
        self.store, self.request = store, request
        self.id, self.submitted_by = uuid.uuid4().hex, LOCAL_USER.name
        self.result: Any = None

    def do(self, flow: Callable[[RunningJob], None]) -> Any:
        try:
            flow(self)
        finally:
            self.store.files.remove(job_folder(self.id))
            remove_unlisted_files(self.store, self.request, self.id)
        return self.result

    def recorded(self, name: str, work: Callable[..., Result], *arguments: Any) -> Result:
        return work(self.store, *arguments)

    def step(self, task: Task, *arguments: Any, span: Span) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            context = TaskContext(self.id, self.store.files, Path(scratch), lambda _stage, _share: None)
            return pkgutil.resolve_name(task.function)(context, *arguments)

    def parts(self, part: Part, arguments: Sequence[tuple[Any, ...]], span: Span) -> list[Any]:
        return [self.step(part, *own, span=span) for own in arguments]

    def publish(self, write: Callable[[Connection], Any]) -> None:
        with self.store.db.changing() as connection:
            self.result = write(connection)


def deliver_inline(store: Store, fleet: str, export: bytes, filename: str, options: DeliveryOptions) -> Any:
    job = InlineJob(store, delivery_request(fleet_row(store.db, fleet), BytesIO(export), filename, options))
    store.files.put_bytes(input_path(job.id), export)
    return job.do(deliver)


def run_inline(store: Store, fleet: str, as_of: str) -> Any:
    return InlineJob(store, job_request(fleet_row(store.db, fleet)) | {"as_of": as_of}).do(settle_night)
