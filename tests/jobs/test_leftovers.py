import os
import tempfile
from io import BytesIO
from pathlib import Path

from gridseer.access.keys import LOCAL_USER
from gridseer.db.migrate import migrate
from gridseer.jobs.leftovers import remove_leftovers
from gridseer.jobs.queue import JobQueue, Submission
from gridseer.jobs.records import end_job
from gridseer.jobs.scratch import remove_deserted_scratch, scratch_folder
from gridseer.settings import Settings
from gridseer.storage.store import open_store


def test_only_what_nobody_can_still_need_is_removed(tmp_path):
    store = open_store(Settings(data_dir=tmp_path))
    migrate(store.db)
    for job_id in ("open", "ended"):
        JobQueue(store).submit("impute", {}, BytesIO(b"readings"), Submission(LOCAL_USER, job_id=job_id))
    with store.db.changing() as connection:
        end_job(connection, "ended", "succeeded")
    young = ["jobs/arriving/work/input", "datasets/young.partial"]
    old = ["jobs/ended/result.csv", "jobs/never-accepted/work/input", "datasets/old.partial", "datasets/a.parquet"]
    for path in young + old:
        store.files.put_bytes(path, b"readings")
    for path in [*old, "jobs/open/work/input"]:
        os.utime(tmp_path / path, (0, 0))
    remove_leftovers(store)
    kept = {*young, "jobs/open/work/input", "jobs/ended/result.csv", "datasets/a.parquet"}
    assert {*store.files.under("jobs"), *store.files.under("datasets")} == kept


def test_a_scratch_folder_in_use_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as folder:
        (readings := Path(folder, "readings")).touch()
        remove_deserted_scratch()
        assert readings.exists()
