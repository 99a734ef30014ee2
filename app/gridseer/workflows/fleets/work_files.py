"""What a job's steps hand each other through files: whatever is long, or names a meter.

These go when the job ends, whereas the steps' results stay in the database as long as the job does.
"""

from typing import Any

import orjson
from sqlalchemy import RowMapping

from gridseer.fleets.records.files import remove_unlisted_files
from gridseer.jobs.paths import work_folder
from gridseer.storage.files import Files
from gridseer.storage.store import Store


def put_note(files: Files, job_id: str, name: str, content: Any) -> None:
    # A database row's keys are a subclass of str.
    files.put_bytes(
        f"{work_folder(job_id)}/{name}.json",
        orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS),
    )


def read_note(files: Files, job_id: str, name: str) -> Any:
    with files.open(f"{work_folder(job_id)}/{name}.json", "this job's work") as file:
        return orjson.loads(file.read())


def remove_unpublished(store: Store, job: RowMapping) -> None:
    remove_unlisted_files(store, job["request"], job["id"])
