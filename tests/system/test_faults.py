"""One machine's faults, with real processes."""

import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.support.calls import ended, ok, predict, problem, small_projects, submit, train, unique_name
from tests.support.jobs import artifacts, fleet_file, frozen_fit, has_ended, state, submit_fleet, submit_slow
from tests.support.needs import unavailable
from tests.support.processes import Server, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    server = Server(folder / "data", max_queued_jobs=4)
    server.environment["TMPDIR"] = str(folder)
    with server:
        yield server


def assert_one_whole_version(server, job, name):
    assert ended(server.client, job)["status"] == "succeeded"
    assert ok(server.client.get(f"/v1/models/{name}"))["versions"] == [1]
    assert ok(predict(server.client, name))["version"] == 1
    wait_until(lambda: len(artifacts(server.data_dir, name)) == 1, what="leftovers to be removed")


def kill_during_fit(server, victim):
    fit = frozen_fit(server)
    if victim == "fit":
        fit.kill()
    else:
        fit.parent().parent().kill()
        fit.resume()
    wait_until(lambda: has_ended(fit), what="the fit to end")


def test_cancelling_ends_the_fit_and_leaves_no_version(server, client):
    name = unique_name()
    running = submit_slow(client, name)
    fit = frozen_fit(server)
    queued = submit(client, name)
    for job in (queued, running):
        assert ok(client.post(f"/v1/jobs/{job['id']}/cancel"))["status"] == "cancelled"
        assert not (server.data_dir / "jobs" / job["id"] / "work").exists()
    wait_until(lambda: has_ended(fit))
    wait_until(lambda: not any((server.data_dir / "jobs" / job["id"]).exists() for job in (queued, running)))
    problem(client.get(f"/v1/models/{name}"), 404)


def frozen_part(server, job):
    """Hold a fleet's job while it fills, with readings in a scratch folder."""
    wait_until(lambda: state(server.client, job)["progress"]["stage"] == "filling")
    return frozen_fit(server)


def test_a_fleet_that_is_cancelled_and_deleted_while_it_runs_holds_up_no_other(server, client):
    job = submit_fleet(client, fleet_file(meters=100))
    frozen_part(server, job)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
    ok(client.delete(f"/v1/jobs/{job['id']}"))
    assert ended(client, submit_fleet(client, fleet_file(meters=1)))["status"] == "succeeded"
    wait_until(lambda: not (server.data_dir / "jobs" / job["id"]).exists())


def test_a_part_that_is_given_up_says_so_and_its_readings_leave_the_scratch_folder(server, client):
    job = submit_fleet(client, fleet_file(meters=100))
    frozen_part(server, job)
    server.kill_all()
    [scratch] = server.data_dir.parent.glob("gridseer-step-*")
    assert any(scratch.iterdir())
    with closing(sqlite3.connect(server.data_dir / "gridseer.sqlite")) as database, database:
        database.execute("UPDATE workflow_status SET recovery_attempts = 9 WHERE parent_workflow_id = ?", [job["id"]])
    server.start()
    assert ended(client, job)["error"]["code"] == "crashed"
    wait_until(lambda: not scratch.exists())


def test_a_full_queue_refuses_and_trainings_of_one_name_get_a_number_each(server, client):
    name = unique_name()
    jobs = [submit_slow(client, name)]
    fit = frozen_fit(server)
    with ThreadPoolExecutor() as pool:
        jobs += pool.map(lambda seed: submit(client, name, seed=seed), range(3))
    refused = client.post("/v1/project-cost/train", json={"model": name, "rows": small_projects()})
    assert problem(refused, 429)["code"] == "queue_full"
    assert "Retry-After" in refused.headers
    fit.resume()
    assert sorted(ended(client, job)["result"]["version"] for job in jobs) == [1, 2, 3, 4]


@pytest.mark.parametrize("victim", ["fit", "worker"])
def test_a_job_outlives_the_process_that_runs_it(server, client, victim):
    name = unique_name()
    job = submit_slow(client, name)
    kill_during_fit(server, victim)
    assert_one_whole_version(server, job, name)


@pytest.mark.parametrize(("victim", "deaths"), [("fit", 3), ("worker", 4)])
def test_a_job_whose_process_always_dies_fails_and_leaves_nothing(server, client, victim, deaths):
    name = unique_name()
    job = submit_slow(client, name)
    for _ in range(deaths):
        kill_during_fit(server, victim)
    assert ended(client, job)["error"]["code"] == "crashed"
    problem(client.get(f"/v1/models/{name}"), 404)


@pytest.mark.parametrize("moment", ["accepted", "fitting", "artifact written"])
def test_kill_9_of_the_server_loses_and_doubles_nothing(server, client, moment):
    earlier, name = unique_name(), unique_name()
    train(client, earlier)
    before = ok(predict(client, earlier))
    job = submit_slow(client, name)
    with closing(sqlite3.connect(server.data_dir / "gridseer.sqlite", timeout=60)) as database:
        if moment != "accepted":
            frozen_fit(server).resume()
        if moment == "artifact written":
            database.execute("BEGIN IMMEDIATE")  # holds the job between its file and its record
            wait_until(lambda: [path for path in artifacts(server.data_dir, name) if path.suffix == ".joblib"])
        family = server.family()
        server.process.kill()
        wait_until(lambda: all(map(has_ended, family)), what="the server's children to follow it")
    server.start()
    assert_one_whole_version(server, job, name)
    assert ok(predict(client, earlier)) == before


def test_sigterm_under_load_fails_no_request_and_the_job_resumes(server, client):
    served, name = unique_name(), unique_name()
    train(client, served)
    job = submit_slow(client, name)
    fit, statuses = frozen_fit(server), []

    def call_until_refused():
        with server.client_with(None) as own, pytest.raises(httpx.TransportError):
            for _ in range(200_000):
                statuses.append(predict(own, served).status_code)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ended, server.client_with(None), job)
        callers = [pool.submit(call_until_refused) for _ in range(4)]
        wait_until(lambda: len(statuses) > 300)
        server.process.terminate()
        assert waiting.result()["status"] == "running"
        for caller in callers:
            caller.result()
    assert set(statuses) == {200}
    assert server.process.wait(60) == 0
    fit.resume()
    server.start()
    assert_one_whole_version(server, job, name)


@pytest.mark.parametrize(("harm", "code"), [("damage", "file_damaged"), ("remove", "file_missing")])
def test_a_harmed_artifact_is_never_served_or_promoted(server, client, harm, code):
    name = unique_name()
    train(client, name)
    before = ok(predict(client, name))
    train(client, name, promote="never", seed=1)
    for path in artifacts(server.data_dir, name):
        path.write_bytes(path.read_bytes()[:-1] + b"!") if harm == "damage" else path.unlink()
    assert problem(predict(client, name, version=2), 503)["code"] == code
    assert problem(client.put(f"/v1/models/{name}/aliases/production", json={"version": 2}), 503)["code"] == code
    assert ok(predict(client, name)) == before


def test_a_step_that_never_returns_is_ended(tmp_path):
    with Server(tmp_path / "data", max_step_seconds=3) as server:
        job = submit_slow(server.client, "lines")
        fit = frozen_fit(server)
        assert ended(server.client, job)["error"]["code"] == "timed_out"
        assert has_ended(fit)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True).returncode:
        unavailable("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_new_work_and_keeps_serving(small_disk):
    with Server(small_disk, worker_timeout_seconds=5) as server:
        client = server.client
        train(client, "served")
        before = ok(predict(client, "served"))
        job = submit_slow(client, "lines")
        fit = frozen_fit(server)
        with (small_disk / "filler").open("wb", buffering=0) as filler, pytest.raises(OSError, match="No space"):
            for _ in range(10_000):
                filler.write(os.urandom(4096))
        fit.resume()
        wait_until(lambda: has_ended(fit))

        refused = client.post("/v1/project-cost/train", json={"model": "other", "rows": small_projects()})
        assert problem(refused, 503)["code"] == "disk_full"
        assert ok(predict(client, "served")) == before
        assert state(client, job)["status"] != "succeeded"

        (small_disk / "filler").unlink()
        # The job either failed for want of room or, if even that couldn't be recorded, ran again.
        outcome = ended(client, job)
        if outcome["status"] == "failed":
            assert outcome["error"]["code"] == "disk_full"
            job = submit(client, "lines")
        assert_one_whole_version(server, job, "lines")
