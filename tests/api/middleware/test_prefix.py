import pytest

from tests.support.calls import ok, problem, small_projects
from tests.support.processes import Server

PREFIX = "/tools/gridseer"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("prefix") / "data", "--no-worker", path_prefix=PREFIX, api_key="k") as server:
        yield server


@pytest.mark.parametrize("sent", [PREFIX, ""], ids=["proxy keeps it", "proxy takes it off"])
def test_addresses_that_the_service_gives_out_have_the_prefix(server, client, sent):
    accepted = client.post(f"{sent}/v1/project-cost/train", json={"model": "lines", "rows": small_projects(500)})
    assert accepted.headers["Location"] == f"{PREFIX}/v1/jobs/{ok(accepted)['id']}"
    assert ok(client.get(accepted.headers["Location"]))["status"] == "queued"

    stranger = server.client_with(None)
    assert f"{PREFIX}/openapi.json" in stranger.get(f"{sent}/docs").text
    assert stranger.get(f"{sent}/static-offline-docs/swagger-ui.css").status_code == 200
    assert ok(stranger.get(f"{sent}/openapi.json"))["servers"] == [{"url": PREFIX}]
    problem(stranger.get(f"{sent}/v1/models"), 401)
    page = stranger.get(f"{sent}/datasets?offset=5", headers={"Accept": "text/html"})
    assert page.headers["Location"] == f"{PREFIX}/login?next=/datasets%3Foffset%3D5"
