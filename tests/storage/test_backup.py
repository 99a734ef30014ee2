from dataclasses import replace

import pytest

from gridseer.columns.typed import table_from_rows
from gridseer.db.migrate import migrate
from gridseer.errors import Unavailable
from gridseer.registry.datasets import add_dataset, delete_dataset, list_datasets
from gridseer.settings import Settings
from gridseer.storage.backup import back_up, restore
from gridseer.storage.files import Files
from gridseer.storage.store import open_store
from tests.support.calls import ended, ok, predict, submit
from tests.support.processes import Server, gridseer

LISTS = ["/v1/models", "/v1/datasets", "/v1/jobs", "/v1/models/demo-cost/promotions", "/v1/datasets/demo-fleet/rows"]
FILES = ["/v1/models/demo-rate/versions/1/artifact", "/v1/models/demo-cost/versions/2", "/v1/jobs/demo-fill/result"]


def test_a_running_service_is_restored_whole(server, client, tmp_path):
    backup = tmp_path / "backup.zip"
    assert gridseer(server.data_dir, "backup", backup).returncode == 0
    assert "exists" in gridseer(server.data_dir, "backup", backup).stderr
    assert "in use" in gridseer(server.data_dir, "restore", backup).stderr
    assert gridseer(tmp_path / "data", "restore", backup).returncode == 0
    with Server(tmp_path / "data", "--no-worker") as restored:
        for path in LISTS + FILES:
            answer = restored.client.get(path)
            assert (answer.status_code, answer.content) == (200, client.get(path).content), path


def test_a_job_that_was_queued_at_the_backup_runs_after_the_restore(tmp_path):
    with Server(tmp_path / "old", "--no-worker") as old:
        job = submit(old.client, "lines")
        gridseer(old.data_dir, "backup", tmp_path / "backup.zip")
    gridseer(tmp_path / "new", "restore", tmp_path / "backup.zip")
    with Server(tmp_path / "new", worker_timeout_seconds=5) as new:
        assert ended(new.client, job)["status"] == "succeeded"
        assert ok(predict(new.client, "lines"))["version"] == 1


def test_a_file_that_isnt_a_backup_is_refused(tmp_path):
    (tmp_path / "notes.zip").write_text("notes")
    refused = gridseer(tmp_path / "data", "restore", tmp_path / "notes.zip")
    assert refused.returncode == 1
    assert "not a whole gridseer backup" in refused.stderr


def test_a_backup_needs_no_lock_and_allows_for_a_file_that_goes_meanwhile(tmp_path):
    store = open_store(Settings(data_dir=tmp_path / "old"))
    migrate(store.db)
    for name in ("a", "b"):
        add_dataset(store, table_from_rows([{"cost": 1}]), name, name)
    with store.db.changing():
        back_up(store, tmp_path / "locked.zip")

    class DeletingFiles(Files):
        def read_checked(self, path, sha256, what):
            if path == "datasets/a.parquet":
                delete_dataset(store, "b")
            return super().read_checked(path, sha256, what)

    back_up(replace(store, files=DeletingFiles(store.files.url)), tmp_path / "changing.zip")
    restored = open_store(Settings(data_dir=tmp_path / "new"))
    migrate(restored.db)
    restore(restored, tmp_path / "changing.zip")
    assert [dataset["id"] for dataset in list_datasets(restored.db)["items"]] == ["a"]

    store.files.remove("datasets/a.parquet")
    with pytest.raises(Unavailable, match="is missing"):
        back_up(store, tmp_path / "harmed.zip")
