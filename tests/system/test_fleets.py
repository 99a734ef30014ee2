"""Stored fleets with real processes: keys, kills, erasure, backups, the schedule, and a cluster."""

from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from sqlalchemy import select

from gridseer.access.keys import Scope, create_key
from gridseer.db import schema
from gridseer.settings import Settings
from gridseer.storage.store import open_store
from gridseer.workflows.clearing import clear_up_again
from tests.fleets.local import day, loads
from tests.support.backends import Postgres, S3Server
from tests.support.calls import ended, ok, problem
from tests.support.fleets import ServedFleet
from tests.support.jobs import frozen_fit
from tests.support.processes import Process, Server, gridseer, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("fleets") / "data", api_key="admin") as running:
        yield running


@pytest.fixture
def store(server):
    return open_store(Settings(data_dir=server.data_dir))


def stored_files(server, store, fleet):
    folder = store.db.first(select(schema.fleets).filter_by(name=fleet.name))["folder"]
    return [path for path in (server.data_dir / "fleets" / folder).rglob("*") if path.is_file()]


def test_delivering_reading_and_deciding_are_separate_rights(server, store):
    fleet = ServedFleet(server.client)
    fleet.night(loads(2), 2)
    decision = {"meter_id": "A", "start": day(0), "end": day(1), "action": "accept", "reason": "Checked."}
    for scope in (Scope.PREDICT, Scope.TRAIN, Scope.DELIVER, Scope.READ, Scope.DECIDE):
        client = server.client_with(create_key(store.db, f"{scope}-key", scope))
        answers = {
            Scope.DELIVER: client.post(f"{fleet.path}/runs", json={"as_of": day(2)}),
            Scope.READ: client.get(f"{fleet.path}/readings"),
            Scope.DECIDE: client.post(f"{fleet.path}/decisions", json=decision),
            Scope.ADMIN: client.delete(fleet.path),
        }
        assert {right for right, answer in answers.items() if answer.status_code != 403} == {scope} & answers.keys()
    assert fleet.get("decisions")["items"][0]["by"] == "decide-key"


def test_a_key_that_only_predicts_gets_nothing_of_a_fleet(server, store):
    client = server.client_with(create_key(store.db, "released", Scope.PREDICT))
    for path, operations in ok(client.get("/openapi.json"))["paths"].items():
        for method in operations if path.startswith("/v1/fleets") else ():
            assert client.request(method, path.format(fleet="any", number=1)).status_code == 403, (method, path)


def test_an_erased_meter_is_in_no_file_and_no_row(server, store):
    secret = "erased-4711"
    fleet, sent = ServedFleet(server.client), loads(22, ["A", secret])
    fleet.night(sent[: 21 * 24 - 5], 21)
    fleet.night(sent[21 * 24 :].rename(lambda stamp: stamp + timedelta(seconds=20)), 22)  # a finding names each meter
    decision = {"meter_id": secret, "start": day(0), "end": day(1), "action": "accept", "reason": "Checked."}
    ok(server.client.post(f"{fleet.path}/decisions", json=decision))
    fleet.result(ok(server.client.post(f"{fleet.path}/compactions")))
    kept = [fleet.download("readings", run=run, meter_id="A") for run in (1, 2)]

    def traces():
        files = stored_files(server, store, fleet)
        texts = [
            path.read_text() if path.suffix == ".json" else pq.read_table(path).to_pandas().to_csv() for path in files
        ]
        return [
            text
            for text in texts + [str(store.db.all(select(table))) for table in schema.metadata.sorted_tables]
            if secret in text
        ]

    stray = stored_files(server, store, fleet)[0].with_name("written-late.json")
    stray.write_text(secret)
    assert traces()
    fleet.result(ok(server.client.delete(f"{fleet.path}/meters", params={"meter_id": secret})))
    assert fleet.result(fleet.start_run(22))["series"] == 1
    assert traces() == []
    assert [fleet.download("readings", run=run) for run in (1, 2)] == kept

    files = stored_files(server, store, fleet)
    fleet.result(ok(server.client.delete(fleet.path)))
    assert not any(path.exists() for path in files)
    assert problem(server.client.get(fleet.path), 404)["code"] == "unknown_fleet"


def test_what_a_frozen_step_writes_after_its_job_is_removed_and_nothing_else_is(server, store):
    fleet = ServedFleet(server.client)
    fleet.night(loads(2), 2)
    fleet.night(loads(2) + 1, 2)
    fleet.result(ok(server.client.post(f"{fleet.path}/compactions")))
    files = stored_files(server, store, fleet)
    of_unknown_job = files[0].parent.with_name("unknown-job") / "received.parquet"
    of_unknown_job.parent.mkdir()
    for path in (of_unknown_job, *(file.with_name("late.parquet") for file in files)):
        path.touch()
    clear_up_again(store)
    assert set(stored_files(server, store, fleet)) == {*files, of_unknown_job}


def test_erasing_a_meter_removes_stray_files_too_and_no_other_meters_readings(server, store):
    fleet = ServedFleet(server.client)
    fleet.night(loads(2), 2)
    strays = {file.with_name("late.parquet") for file in stored_files(server, store, fleet)}
    for path in strays:
        path.touch()
    before = fleet.download("readings")
    fleet.result(ok(server.client.delete(f"{fleet.path}/meters", params={"meter_id": "A"})))
    assert len(strays) > 1
    assert not any(path.exists() for path in strays)
    assert fleet.download("readings").splitlines() == [row for row in before.splitlines() if row[:2] != b"A,"]


def test_a_retention_period_erases_old_days_and_leaves_the_rest(server, store):
    fleet, sent = ServedFleet(server.client, retention_days=90), loads(101, "A")
    fleet.night(sent[: 100 * 24], 100)
    assert fleet.night(sent[100 * 24 :], 101)["examined"] == 0
    fleet.result(ok(server.client.post(f"{fleet.path}/compactions")))
    assert fleet.readings(start=day(0))["value"].tolist() == sent.loc[day(11) :, "A"].tolist()
    assert fleet.get("totals", start=day(0))["items"][0]["holds"] == ["period_erased"]
    fleet.result(fleet.start_run(101))
    files = [path for path in stored_files(server, store, fleet) if path.name.startswith(("received", "published"))]
    oldest = min(pq.read_table(path)["instant"].to_numpy().min() for path in files)
    assert f"{datetime.fromtimestamp(oldest, UTC):%F}" == day(11)


def test_jobs_that_are_sent_at_once_run_in_order(server):
    fleet = ServedFleet(server.client)
    jobs = [fleet.start_delivery(loads(5)), *(fleet.start_run(today) for today in range(1, 6))]
    assert [fleet.result(job).get("run") for job in jobs] == [None, 1, 2, 3, 4, 5]


def test_a_missed_night_is_made_up_once(server, store):
    due = datetime.now(UTC) - timedelta(hours=2)
    fleet = ServedFleet(server.client, run_at=f"{due:%H:%M}")
    fleet.result(fleet.start_delivery(loads(3, start=due.date() - timedelta(days=3))))
    assert fleet.get("runs")["total"] == 0
    # As if no worker had run for two days.
    own = schema.fleets.update().filter_by(name=fleet.name)
    store.db.write(own.values(scheduled_at=due - timedelta(days=2)))
    [run] = wait_until(lambda: fleet.get("runs")["items"], what="the missed run")
    assert (run["as_of"], run["by"]) == (f"{due:%F}", "(schedule)")
    store.db.write(own.values(scheduled_at=due - timedelta(days=2)))
    wait_until(lambda: store.db.first(select(schema.fleets).filter_by(name=fleet.name))["scheduled_at"] > due)
    assert fleet.result(fleet.start_delivery(loads(1, start=due.date()))) and fleet.get("runs")["total"] == 1


def test_a_killed_or_cancelled_job_publishes_all_or_nothing(server, store):
    fleet, sent = ServedFleet(server.client), loads(23, "ABCDEFGH")
    sent.iloc[5::50] = None
    fleet.night(sent[: 21 * 24], 21)
    first = fleet.download("readings")
    for start in (lambda: fleet.start_delivery(sent[21 * 24 :]), lambda: fleet.start_run(22)):
        job = start()
        frozen_fit(server)
        server.kill_all()
        server.start()
        fleet.result(job)
    assert [fleet.get(route)["total"] for route in ("deliveries", "runs")] == [2, 2]
    assert fleet.download("readings", end=day(21)) == first and len(fleet.readings()) == 8 * 22 * 24

    job = fleet.start_run(23)
    frozen_fit(server)
    ok(server.client.post(f"/v1/jobs/{job['id']}/cancel"))
    assert fleet.result(fleet.start_run(22))["run"] == 3
    listed = {row["path"] for table in (schema.fleet_files, schema.fleet_runs) for row in store.db.all(select(table))}
    assert {str(path.relative_to(server.data_dir)) for path in stored_files(server, store, fleet)} <= listed


def test_a_backup_moves_a_fleet_to_a_cluster_where_nights_stay_in_order(server, tmp_path, monkeypatch):
    # At a step of one minute, this many meters make several parts.
    meters = [f"M{number}" for number in range(70)]
    fleet, sent = ServedFleet(server.client, step="PT1M"), loads(3, meters, "min")
    fleet.night(sent[:1440], 1)
    before = [fleet.download(route) for route in ("readings", "totals", "rates", "worklist")]
    assert gridseer(server.data_dir, "backup", tmp_path / "backup.zip").returncode == 0
    with Postgres() as postgres, S3Server(tmp_path / "s3") as s3:
        for name, value in s3.environment.items():
            monkeypatch.setenv(name, value)
        shared = {"database_url": postgres.new_database(), "files_url": "s3://gridseer/fleets", "api_key": "admin"}
        restored = gridseer(tmp_path / "one", "restore", tmp_path / "backup.zip", **shared)
        assert restored.returncode == 0, restored.stderr
        with Server(tmp_path / "one", **shared) as cluster, Process(tmp_path / "two", "worker", **shared):
            moved = ServedFleet(cluster.client, fleet.name)
            assert [moved.download(route) for route in ("readings", "totals", "rates", "worklist")] == before
            jobs = [moved.start_delivery(sent[1440:]), moved.start_run(2), moved.start_run(3)]
            assert [moved.result(job).get("run") for job in jobs] == [None, 2, 3]
            ok(cluster.client.post(f"{moved.path}/meters", json={"roster": [{"meter_id": "M1", "group": "north"}]}))
            moved.result(ok(cluster.client.delete(f"{moved.path}/meters", params={"meter_id": "M0"})))
            assert ended(cluster.client, moved.start_run(3))["result"]["series"] == 69
            totals = {one["meter_id"]: one["value"] for one in moved.get("totals")["items"]}
            assert totals == pytest.approx(sent.drop(columns="M0").sum().to_dict())
            assert 'gridseer_scorecard_off{fleet="' in cluster.client.get("/metrics").text
            moved.result(ok(cluster.client.delete(moved.path)))
