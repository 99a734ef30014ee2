"""More work than a server should take on, with real processes."""

import select
from contextlib import contextmanager

import pytest

from gridseer.settings import MEGABYTE
from tests.support.calls import ok, predict, problem, small_projects, train
from tests.support.jobs import frozen_fit, has_ended, request_processes, submit_slow
from tests.support.overload import million_step_fill, send_only, small_fill, status_on, unknown_fields
from tests.support.processes import Server, wait_until

LIMITS = {"request_processes": 1, "max_waiting_requests": 2, "max_request_memory_bytes": 100 * MEGABYTE}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("overload") / "data", upload_stall_seconds=3, **LIMITS) as server:
        train(server.client, "lines")
        yield server


def fill(client):
    return ok(client.post("/v1/impute", json=small_fill()))["series"][0]["values"]


def abandoned_requests(server, route):
    return server.log().count(f'"route":"{route}","status":499')


@contextmanager
def frozen_pool(server):
    fill(server.client)
    child = wait_until(lambda: len(children := request_processes(server)) == 1 and children[0])
    child.suspend()
    try:
        yield child
    finally:
        if not has_ended(child):
            child.resume()


def fill_the_queue(server):
    """Send one more than there is room for, and return the others."""
    lines = [send_only(server, "/v1/impute", small_fill()) for _ in range(4)]
    [refused], _, _ = select.select(lines, [], [], 180)
    assert status_on(refused) == 429
    return [line for line in lines if line is not refused]


def test_a_full_pool_refuses_heavy_requests_of_each_kind_and_light_ones_go_on(server, client):
    with frozen_pool(server):
        waiting = fill_the_queue(server)
        refusals = [
            client.post("/v1/impute/evaluate", json={"kind": "interval", "series": small_fill()["series"]}),
            client.post("/v1/datasets", files={"file": "a,b\n1,2\n"}),
            client.post("/v1/project-cost/predict", json=unknown_fields(5000)),
            client.post("/v1/project-cost/predict", json={"model": "lines", "dataset": "any"}),
            predict(client, "lines", rows=[{}] * 1000),
            client.get("/v1/models/lines/versions/1/report"),
        ]
        assert [problem(refusal, 429)["code"] for refusal in refusals] == ["busy"] * 6
        assert all("Retry-After" in refusal.headers for refusal in refusals)
        page = client.post("/fill", files={"file": "a,b\n1,2\n"})
        assert (page.status_code, page.headers["content-type"]) == (429, "text/html; charset=utf-8")
        for path in ("/health/ready", "/metrics", "/v1/models"):
            assert client.get(path).status_code == 200
        ok(predict(client, "lines"))
        assert "kind" in problem(client.post("/v1/impute", json=small_fill() | {"kind": "dial"}), 422)["detail"]
    assert [status_on(line) for line in waiting] == [200] * 3


def test_work_ends_and_leaves_the_queue_when_its_client_does(server, client):
    with frozen_pool(server) as child:
        for line in fill_the_queue(server):
            line.close()
        wait_until(lambda: has_ended(child))
    assert fill(client) == [1, 2, 3]


def test_a_request_that_needs_too_much_memory_costs_only_itself(client):
    assert problem(client.post("/v1/impute", json=million_step_fill(4)), 413)["code"] == "too_much_memory"
    assert fill(client) == [1, 2, 3]


def test_a_child_that_dies_costs_only_its_request(server, client):
    with frozen_pool(server) as child:
        waiting = fill_the_queue(server)
        child.kill()
    assert sorted(status_on(line) for line in waiting) == [200, 200, 503]


def test_a_child_answers_as_the_http_process_does_and_follows_an_alias_at_once(client):
    rows = small_projects(10_000)  # body and answer take several chunks
    train(client, "moving")
    train(client, "moving", rows=small_projects(seed=1), promote="never")
    for version in (1, 2, 1):
        ok(client.put("/v1/models/moving/aliases/production", json={"version": version}))
        many, one = ok(predict(client, "moving", rows=rows)), ok(predict(client, "moving", rows=rows[-1:]))
        assert (many["version"], len(many["predictions"])) == (version, len(rows))
        assert many["predictions"][-1]["value"] == pytest.approx(one["predictions"][0]["value"])
    lines = client.get("/metrics").text.splitlines()
    counts = [line.split()[1] for line in lines if line.startswith('gridseer_model_requests_total{model="moving"')]
    assert sum(map(float, counts)) == 6


def test_an_upload_that_stalls_is_let_go(server):
    sizes = {"/v1/impute": 10**6, "/v1/project-cost/predict": 1000, "/v1/project-cost/train": 1000}
    lines = [send_only(server, path, {}, declared_bytes=size) for path, size in sizes.items()]
    assert [status_on(line) for line in lines] == [408] * 3


def test_long_polls_end_with_their_client_or_with_the_job(server, client):
    job = submit_slow(client, "slow")
    frozen_fit(server)
    polls = [send_only(server, f"/v1/jobs/{job['id']}?wait=600") for _ in range(100)]
    for line in polls[:90]:
        line.close()
    wait_until(lambda: abandoned_requests(server, "/v1/jobs/{id}") == 90)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
    assert [status_on(line) for line in polls[90:]] == [200] * 10


def test_sigterm_ends_the_server_and_its_children_though_a_request_never_ends(server):
    with frozen_pool(server) as child:
        waiting = fill_the_queue(server)
        server.process.terminate()
        assert server.process.wait(180) == 0
        wait_until(lambda: has_ended(child))
    assert [status_on(line) for line in waiting] == [503] * 3
