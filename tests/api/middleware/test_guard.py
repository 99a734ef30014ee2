import json
import socket

import pytest

from tests.support.calls import ok, predict, problem, small_projects, train
from tests.support.processes import Server, gridseer, wait_until

JSON = {"Content-Type": "application/json"}
PREDICT = "/v1/project-cost/predict"


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}]
)
def test_without_a_key_another_sites_page_cant_call(client, headers):
    assert problem(client.get("/v1/models", headers=headers), 403)["code"].startswith("foreign_")


def test_the_servers_own_page_can_call(server):
    ok(server.client.get("/v1/models", headers={"Origin": server.url}))


def test_a_public_address_is_refused_without_a_key(tmp_path):
    refused = gridseer(tmp_path, "serve", "--host", "0.0.0.0")
    assert refused.returncode == 1
    assert "GRIDSEER_API_KEY" in refused.stderr


def test_a_body_that_is_declared_too_large_is_refused_unread(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"rows": [{"a": NaN}]}', b"\xff\xfe", b'{"model": "\\ud800"}', b"[" * 100_000]
)
def test_a_body_that_isnt_a_json_object_is_a_problem(client, body):
    assert "body" in problem(client.post(PREDICT, content=body, headers=JSON), 422)["detail"]


class TestWithKeys:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(tmp_path_factory):
        data_dir = tmp_path_factory.mktemp("keys") / "data"
        with Server(data_dir, api_key="operator", max_body_bytes=50_000) as server:
            train(server.client, "lines")
            yield server

    @staticmethod
    def holder(server, name, scope):
        return server.client_with(gridseer(server.data_dir, "keys", "create", name, "--scope", scope).stdout.strip())

    @pytest.mark.parametrize("key", [None, "wrong"])
    def test_all_but_health_and_docs_needs_a_key(self, server, key):
        stranger = server.client_with(key)
        ok(predict(server.client, "lines"))  # now in memory, where the shortcut answers
        problem(predict(stranger, "lines"), 401)
        for path, operations in ok(stranger.get("/openapi.json"))["paths"].items():
            for method in operations:
                expected = 200 if path.startswith("/health/") else 401
                assert stranger.request(method, path).status_code == expected, path
        assert stranger.get("/docs").status_code == 200

    def test_scopes_nest_and_promotions_name_the_key(self, server):
        dispatch, engineer, admin = (self.holder(server, scope, scope) for scope in ("predict", "train", "admin"))
        ok(predict(dispatch, "lines"))
        problem(dispatch.post("/v1/project-cost/train", json={"model": "lines", "rows": small_projects()}), 403)
        problem(dispatch.get("/v1/models/lines/versions/1/artifact"), 403)
        problem(dispatch.get("/v1/datasets"), 403)
        assert ok(dispatch.get("/v1/jobs"))["total"] == 0

        assert train(engineer, "lines")["promoted"]
        problem(engineer.put("/v1/models/lines/aliases/production", json={"version": 1}), 403)
        problem(engineer.delete("/v1/models/lines/versions/1"), 403)
        ok(admin.put("/v1/models/lines/aliases/production", json={"version": 1}))
        moves = ok(dispatch.get("/v1/models/lines/promotions"))["items"]
        assert [move["by"] for move in moves] == ["admin", "train", "(GRIDSEER_API_KEY)"]

    def test_a_key_is_stored_hashed_and_can_be_revoked(self, server):
        holder = self.holder(server, "short-lived", "predict")
        ok(predict(holder, "lines"))
        secret = holder.headers["Authorization"].removeprefix("Bearer ").encode()
        assert not any(secret in path.read_bytes() for path in [*server.data_dir.glob("*.sqlite*"), server.log_path])
        assert gridseer(server.data_dir, "keys", "revoke", "short-lived").returncode == 0
        wait_until(lambda: predict(holder, "lines").status_code == 401)

    @pytest.mark.parametrize("sizes", [[20_000] * 3, [60_000]])
    def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(self, server, sizes):
        chunks = (b" " * size for size in sizes)
        assert problem(server.client.post(PREDICT, content=chunks, headers=JSON), 413)["code"] == "too_large"

    def test_logs_are_json_with_request_ids_and_no_customer_data(self, server):
        body = {"model": "lines", "rows": [{"length_km": "Private Street 12", "voltage_kv": 220}]}
        refused = server.client.post(PREDICT, json=body, headers={"X-Request-ID": "call-7"})
        assert "Private Street" in problem(refused, 422)["detail"]
        assert refused.headers["X-Request-ID"] == "call-7"
        wait_until(lambda: "call-7" in server.log())
        lines = [json.loads(line) for line in server.log().splitlines()]
        assert [(line["route"], line["status"]) for line in lines if line.get("request_id") == "call-7"] == [
            (PREDICT, 422)
        ]
        assert "Private" not in server.log()


def test_revoking_the_last_key_doesnt_open_the_service(tmp_path):
    gridseer(tmp_path / "data", "keys", "create", "only")
    gridseer(tmp_path / "data", "keys", "revoke", "only")
    with Server(tmp_path / "data", "--no-worker") as server:
        problem(server.client.get("/v1/models"), 401)
