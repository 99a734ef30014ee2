"""Several machines' worth of processes, each with its own folder, sharing only PostgreSQL and S3."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from gridseer.db.schema import now
from gridseer.storage.files import S3_PART_BYTES
from tests.support.calls import ended, ok, predict, problem, small_projects, submit, train, unique_name
from tests.support.chaos import Chaos
from tests.support.cluster import KEY, running_cluster
from tests.support.jobs import fit_processes, fleet_file, frozen_fit, has_ended, submit_fleet, submit_slow
from tests.support.overload import small_fill
from tests.support.processes import Server, frozen, gridseer, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), http_processes=2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    return cluster.server.client


def versions_of(client, jobs):
    return sorted(ended(client, job)["result"]["version"] for job in jobs)


def test_ready_means_that_a_worker_is_alive(cluster, client):
    assert not cluster.was_ready_without_workers
    ok(client.get("/health/ready"))


def test_workers_share_trainings_and_every_process_follows_an_alias(cluster, client):
    name = unique_name()
    assert versions_of(client, [submit(client, name, seed=seed, promote="always") for seed in range(4)]) == [1, 2, 3, 4]
    assert not list(cluster.server.data_dir.parent.rglob("*.joblib"))

    def versions_served():
        # A new connection each time, so that both HTTP processes answer.
        return {ok(predict(cluster.server.client_with(KEY), name))["version"] for _ in range(20)}

    wait_until(lambda: versions_served() == {4})
    ok(client.put(f"/v1/models/{name}/aliases/production", json={"version": 2}))
    wait_until(lambda: versions_served() == {2})
    assert f'gridseer_model_requests_total{{model="{name}"' in client.get("/metrics").text


@pytest.mark.parametrize("fault", ["kill", "terminate"])
def test_another_worker_finishes_the_jobs_of_one_that_is_gone(cluster, client, fault):
    name = unique_name()
    jobs = [submit_slow(client, name)]
    victim = cluster.busy_worker()
    frozen_fit(victim)
    jobs += [submit(client, name), submit(client, name)]
    getattr(victim.process, fault)()
    try:
        assert versions_of(client, jobs) == [1, 2, 3]
    finally:
        cluster.restart(victim)


def test_a_frozen_worker_that_wakes_up_doubles_nothing(cluster, client):
    name = unique_name()
    job = submit_slow(client, name)
    sleeper = cluster.busy_worker()
    fit = frozen_fit(sleeper)
    with frozen([fit, sleeper.process]):  # a step caught at its very end may be gone by the time they wake
        assert versions_of(client, [job]) == [1]
    wait_until(lambda: has_ended(fit))
    assert train(client, name, promote="never")["version"] == 2
    assert client.get(f"/v1/models/{name}/versions/1/artifact").status_code == 200


def test_a_fleet_spreads_over_the_workers_and_outlives_one(cluster, client):
    file = fleet_file(meters=520)
    job = submit_fleet(client, file, method="linear")
    wait_until(lambda: all(map(fit_processes, cluster.workers)), what="both workers to fill at once")
    cluster.restart(cluster.workers[0])
    result = ended(client, job)["result"]
    sent = pd.read_csv(io.StringIO(file))
    filled = pd.read_csv(io.BytesIO(client.get(result["download"]).content), usecols=["meter_id", "value"])
    assert filled["meter_id"].equals(sent["meter_id"])
    assert_allclose(filled["value"], sent["value"].interpolate())


def test_a_backup_moves_everything_from_postgresql_and_s3_to_one_folder(cluster, client, tmp_path):
    name = unique_name()
    train(client, name)
    assert gridseer(tmp_path / "old", "backup", tmp_path / "all.zip", **cluster.settings).returncode == 0
    assert gridseer(tmp_path / "new", "restore", tmp_path / "all.zip").returncode == 0
    with Server(tmp_path / "new", "--no-worker") as moved:
        assert ok(predict(moved.client, name)) == ok(predict(client, name))
        assert ok(moved.client.get("/v1/jobs")) == ok(client.get("/v1/jobs"))


def test_models_answer_while_the_database_is_down_and_jobs_finish_after(cluster, client):
    served, name = unique_name(), unique_name()
    train(client, served)
    before = ok(predict(client, served))
    job = submit_slow(client, name)
    fit = frozen_fit(cluster.busy_worker())
    cluster.postgres.stop()
    try:
        fit.resume()
        wait_until(lambda: has_ended(fit))
        assert ok(predict(client, served)) == before
        assert problem(client.get("/health/ready"), 503)["code"] == "database_unavailable"
    finally:
        cluster.postgres.start()
    wait_until(lambda: client.get("/health/ready").is_success)
    assert versions_of(client, [job, submit(client, name)]) == [1, 2]


def test_a_frozen_database_hangs_nothing_and_no_worker_takes_anothers_job_after(cluster, client):
    served, name = unique_name(), unique_name()
    train(client, served)
    ok(predict(client, served))
    job = submit_slow(client, name)
    fit = frozen_fit(cluster.busy_worker())
    takeovers_before = [worker.log().count("Taking over") for worker in cluster.workers]
    with ThreadPoolExecutor() as pool, frozen(cluster.postgres.family()):
        query = pool.submit(cluster.store.db.revision)
        assert problem(client.get("/health/ready"), 503)["code"] == "database_unavailable"
        assert "gridseer_database_up 0.0" in client.get("/metrics").text
        problem(client.get("/v1/models", headers={"Authorization": "Bearer unknown"}), 401)
        ok(client.post("/v1/impute", json=small_fill()))
        assert len(ok(predict(client, served, rows=small_projects(1000)))["predictions"]) == 1000
        assert isinstance(query.exception(), OperationalError)
    fit.resume()
    assert versions_of(client, [job]) == [1]
    assert [worker.log().count("Taking over") for worker in cluster.workers] == takeovers_before


def test_a_process_that_freezes_in_a_transaction_loses_its_lock(cluster, client):
    with pytest.raises(OperationalError), cluster.store.db.changing() as holder:
        job = submit(client, unique_name())
        holder.execute(text("SELECT 1"))
    assert versions_of(client, [job]) == [1]


def test_a_job_waits_for_s3_and_an_upload_is_told_to(cluster, client):
    name = unique_name()
    job = submit_slow(client, name)
    worker = cluster.busy_worker()
    fit = frozen_fit(worker)
    cluster.s3.stop()
    try:
        fit.resume()
        refused = client.post("/v1/datasets", files={"file": "a,b\n1,2\n"})
        assert problem(refused, 503)["code"] == "storage_unavailable"
        wait_until(lambda: "Waiting for the files" in worker.log())
    finally:
        cluster.s3.start()
    assert versions_of(client, [job]) == [1]


def test_a_write_that_breaks_off_leaves_no_file_and_no_upload(cluster):
    files = cluster.store.files
    with pytest.raises(KeyError), files.creating("broken/file") as file:
        file.write(bytes(S3_PART_BYTES))
        assert cluster.s3.unfinished_uploads() == ["store/broken/file"]
        raise KeyError
    assert files.under("broken") == cluster.s3.unfinished_uploads() == []

    for key in ("store/killed", "store-of-another/file"):
        upload = files.fs.call_s3("create_multipart_upload", Bucket="gridseer", Key=key)["UploadId"]
        files.fs.call_s3("upload_part", Bucket="gridseer", Key=key, UploadId=upload, PartNumber=1, Body=b"part")
    files.remove_unfinished(before=now() - timedelta(hours=1))
    assert len(cluster.s3.unfinished_uploads()) == 2
    files.remove_unfinished(before=now() + timedelta(hours=1))
    assert cluster.s3.unfinished_uploads() == ["store-of-another/file"]


def test_random_faults_during_every_kind_of_job_lose_double_and_strand_nothing(cluster):
    chaos = Chaos(cluster, seed=0)
    chaos.round()
    chaos.check_nothing_is_doubled_or_left()
