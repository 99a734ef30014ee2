"""A key that may only predict sees no dataset and no past project."""

import json

import pytest

from gridseer.project_cost.examples import example_projects
from tests.support.calls import ok, problem, records, train
from tests.support.processes import Server, gridseer

TABLE = example_projects(30).assign(cost=lambda frame: frame.cost + 0.0137)
ASKED = {"model": "lines", "rows": [records(TABLE)[0] | {"project": "New", "cost": 1}], "explain": True}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("privacy") / "data", api_key="operator") as server:
        server.dataset = ok(server.client.post("/v1/datasets", files={"file": TABLE.to_csv(index=False)}))["id"]
        train(server.client, "lines", rows=records(TABLE))
        key = gridseer(server.data_dir, "keys", "create", "app", "--scope", "predict").stdout.strip()
        server.predictor = server.client_with(key)
        yield server


def shows_a_project(text):
    return "Example line" in text or sum(f"{cost:.4f}" in text for cost in TABLE.cost) > 0


@pytest.mark.parametrize(
    "route", ["project-cost/predict", "project-cost/assess", "online-rate/predict", "online-rate/forecast"]
)
def test_a_dataset_needs_a_key_that_may_read_it(locked, route):
    body = {"model": "lines", "dataset": locked.dataset}
    assert "train" in problem(locked.predictor.post(f"/v1/{route}", json=body), 403)["detail"]


@pytest.mark.parametrize("route", ["predict", "assess"])
def test_similar_projects_are_withheld_on_every_way_in(locked, route):
    path, as_json = f"/v1/project-cost/{route}", {"Content-Type": "application/json"}
    file = TABLE[:1].assign(project="New", cost=1).to_csv(index=False)
    for request in (
        {"json": ASKED},
        {"content": json.dumps(ASKED) + " " * 20_000, "headers": as_json},
        {"data": {"model": "lines", "explain": "true"}, "files": {"file": file}},
    ):
        assert shows_a_project(locked.client.post(path, **request).text)
        answer = locked.predictor.post(path, **request)
        assert answer.status_code == 200 and not shows_a_project(answer.text)


def test_the_record_and_the_report_list_no_single_project(locked):
    path = "/v1/models/lines/versions/1"
    assert shows_a_project(locked.client.get(path).text)
    assert not shows_a_project(json.dumps(ok(locked.predictor.get(path))))
    report = locked.predictor.get(f"{path}/report").text
    assert "Beside other methods" in report and "Estimated against actual" not in report
