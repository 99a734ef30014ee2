"""Accept a fleet's gap fill as a job, and hand out its result."""

import hashlib
from collections.abc import Iterator
from typing import IO

from gridseer.access.keys import Caller
from gridseer.errors import Conflict
from gridseer.jobs.paths import result_path
from gridseer.jobs.queue import Submission
from gridseer.jobs.records import Job, get_job
from gridseer.settings import MEGABYTE
from gridseer.storage.store import Store
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.services import Services


def submit_fleet(services: Services, source: IO[bytes], options: FileFillOptions, submission: Submission) -> Job:
    sha256 = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
    source.seek(0)
    request = {"options": options.model_dump(mode="json"), "data_sha256": sha256}
    return services.queue.submit("impute", request, source, submission)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(MEGABYTE):
            yield chunk


def open_result(store: Store, job_id: str, caller: Caller) -> Iterator[bytes]:
    job = get_job(store.db, job_id, caller)
    if (job["kind"], job["status"]) != ("impute", "succeeded"):
        raise Conflict(
            f"Only a gap fill that succeeded has a file; this is a {job['status']} {job['kind']} job.", "no_result"
        )
    return chunks_of(store.files.open(result_path(job_id), f"job '{job_id}'"))
