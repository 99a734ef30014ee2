import hashlib
import io

import joblib
import numpy as np
import pytest

import gridseer
from gridseer.errors import GridseerError
from tests.support.calls import ok, predict, problem, small_projects, train, unique_name


@pytest.fixture
def name(client):
    """A model whose version 1 holds production, and whose version 2 is in thousands."""
    name = unique_name()
    assert train(client, name)["promoted"]
    second = train(client, name, rows=[row | {"cost": 1000 * row["cost"]} for row in small_projects()])
    assert (second["version"], second["promoted"]) == (2, False)
    assert "another scale" in second["promotion"]
    return name


def value(response):
    return ok(response)["predictions"][0]["value"]


def test_promotion_and_rollback_change_the_answer_and_are_recorded(client, name):
    first = value(predict(client, name))
    assert value(predict(client, name, version=2)) == pytest.approx(1000 * first, rel=0.02)

    ok(client.put(f"/v1/models/{name}/aliases/production", json={"version": 2}))
    assert ok(predict(client, name))["version"] == 2
    ok(client.put(f"/v1/models/{name}/aliases/production", json={"version": 1}))
    assert value(predict(client, name)) == first

    moves = ok(client.get(f"/v1/models/{name}/promotions"))["items"]
    assert [(move["previous_version"], move["version"]) for move in moves] == [(2, 1), (1, 2), (None, 1)]
    assert [move["job"] is None for move in moves] == [True, True, False]


def test_only_a_version_without_an_alias_can_be_deleted_and_its_number_is_not_reused(server, client, name):
    ok(predict(client, name, version=2))
    assert problem(client.delete(f"/v1/models/{name}/versions/1"), 409)["code"] == "version_in_use"
    ok(client.delete(f"/v1/models/{name}/versions/2"))
    assert problem(predict(client, name, version=2), 404)["code"] == "unknown_version"
    assert len(list((server.data_dir / "artifacts" / name).rglob("*.joblib"))) == 1
    assert train(client, name)["version"] == 3
    assert ok(client.get(f"/v1/models/{name}"))["versions"] == [1, 3]


def test_a_downloaded_artifact_answers_as_the_server_does(client, tmp_path):
    content = client.get("/v1/models/demo-cost/versions/production/artifact").content
    sha256 = ok(client.get("/v1/models/demo-cost/versions/1"))["sha256"]
    assert hashlib.sha256(content).hexdigest() == sha256
    (path := tmp_path / "model.joblib").write_bytes(content)
    rows = ok(client.get("/v1/datasets/demo-projects/rows", params={"limit": 5}))["rows"]

    served = ok(predict(client, "demo-cost", rows=rows))["predictions"]
    assert gridseer.load(path, sha256).predict(rows)["predictions"] == served
    with pytest.raises(GridseerError, match="damaged"):
        gridseer.load(path, "0" * 64)


def leaves(value):
    if isinstance(value, dict):
        assert type(value) is dict
        value = [*value, *value.values()]
    if type(value) in (list, tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


@pytest.mark.parametrize("model", ["demo-cost", "demo-rate"])
def test_an_artifact_holds_only_arrays_and_builtins(client, model):
    artifact = joblib.load(io.BytesIO(client.get(f"/v1/models/{model}/versions/1/artifact").content))
    assert artifact["format_version"] == 2
    for leaf in leaves(artifact):
        is_plain_array = isinstance(leaf, np.ndarray | np.generic) and leaf.dtype != object
        assert is_plain_array or type(leaf) in (str, int, float, bool, type(None))


def test_lists_page_without_gaps_or_repeats(client):
    everything = [model["name"] for model in ok(client.get("/v1/models"))["items"]]
    paged, offset = [], 0
    while offset is not None:
        page = ok(client.get("/v1/models", params={"limit": 1, "offset": offset}))
        paged += [model["name"] for model in page["items"]]
        offset = page["next_offset"]
    assert paged == everything
    assert {"demo-cost", "demo-rate"} <= set(paged)
