"""Several machines' worth of processes, each with its own folder, sharing only PostgreSQL and S3."""

import io
from contextlib import ExitStack

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.support.backends import Postgres, s3_server
from tests.support.calls import ended, ok, predict, problem, submit, train, unique_name
from tests.support.jobs import fit_processes, fleet_file, frozen_fit, has_ended, submit_fleet, submit_slow
from tests.support.processes import Process, Server, gridseer, wait_until


class Cluster:
    def __init__(self, folder, stack):
        self.postgres = stack.enter_context(Postgres())
        self.settings = {
            "database_url": self.postgres.new_database(),
            "files_url": "s3://gridseer/store",
            "worker_timeout_seconds": 6,
        }
        self.server = stack.enter_context(Server(folder / "server", "--no-worker", "--workers", 2, **self.settings))
        self.was_ready_without_workers = self.server.client.get("/health/ready").is_success
        self.workers = [stack.enter_context(Process(folder / name, "worker", **self.settings)) for name in "ab"]

    def busy_worker(self):
        return wait_until(lambda: next(filter(fit_processes, self.workers), None), what="a worker to start a step")

    def restart(self, worker):
        worker.kill_all()
        worker.log_path.unlink()
        worker.start()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in stack.enter_context(s3_server(tmp_path_factory.mktemp("s3"))).items():
            patch.setenv(name, value)
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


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
        return {ok(predict(cluster.server.client_with(None), name))["version"] for _ in range(20)}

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
    sleeper.process.suspend()
    try:
        assert versions_of(client, [job]) == [1]
    finally:
        fit.resume()
        sleeper.process.resume()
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
    assert versions_of(client, [job, submit(client, name)]) == [1, 2]
