import pandas as pd
import pytest

from tests.support.calls import ended, ok, predict, problem, small_projects, submit, train, unique_name

TRAIN = "/v1/project-cost/train"


def changed(row, **cells):
    rows = small_projects()
    rows[row - 1] |= cells
    return rows


def test_a_file_trains_the_same_model_as_its_rows_in_any_column_order(client):
    file = pd.DataFrame(small_projects())[["cost", "voltage_kv", "length_km"]].to_csv(index=False)
    dataset = ok(client.post("/v1/datasets", files={"file": ("projects.csv", file)}))
    name = unique_name()
    train(client, name)
    job = submit(client, name, dataset=dataset["id"])
    ok(client.delete(f"/v1/datasets/{dataset['id']}"))  # which mustn't harm a job that was accepted
    assert ended(client, job)["status"] == "succeeded"

    assert ok(predict(client, name, version=1))["predictions"] == ok(predict(client, name, version=2))["predictions"]
    first, second = (ok(client.get(f"/v1/models/{name}/versions/{number}"))["provenance"] for number in (1, 2))
    assert first["data_sha256"] == second["data_sha256"]
    problem(client.get(f"/v1/datasets/{dataset['id']}"), 404)


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"target": "price"}, 422, ["price"]),
        ({"rows": changed(14, length_km="abt 3")}, 422, ["length_km", "row 14", "abt 3"]),
        ({"rows": changed(3, cost=0)}, 422, ["cost", "row 3"]),
        ({"rows": small_projects(5)}, 422, ["20"]),
        ({"rows": [row | {"cost": 7} for row in small_projects()]}, 422, ["cost"]),
        ({"rows": [*small_projects(), "text"]}, 422, ["'rows', row 31"]),
        ({"rows": None}, 422, ["rows", "dataset"]),
        ({"rows": None, "dataset": "absent"}, 404, ["absent"]),
        ({"rows": None, "dataset": "demo-projects", "decimal": "comma"}, 422, ["decimal"]),
        ({"tunner": "de"}, 422, ["tunner", "no such field"]),
        ({"model": "../lines"}, 422, ["model", "letters"]),
        ({"model": "demo-rate"}, 409, ["online-rate"]),
    ],
)
def test_bad_input_is_refused_by_name_before_a_job_is_queued(client, fields, status, words):
    jobs = ok(client.get("/v1/jobs"))["total"]
    refusal = problem(client.post(TRAIN, json={"model": "lines", "rows": small_projects(), **fields}), status)
    assert [word for word in words if word not in refusal["detail"]] == [], refusal
    assert ok(client.get("/v1/jobs"))["total"] == jobs


def test_a_retry_with_its_idempotency_key_gets_the_first_job(client):
    name = unique_name()
    body, headers = {"model": name, "rows": small_projects()}, {"Idempotency-Key": name}
    first, retry = (client.post(TRAIN, json=body, headers=headers) for _ in range(2))
    assert (first.status_code, retry.status_code) == (202, 202)
    assert first.headers["Location"] == retry.headers["Location"] == f"/v1/jobs/{ok(first)['id']}"

    other = client.post(TRAIN, json=body | {"rows": changed(1, cost=9.0)}, headers=headers)
    assert problem(other, 409)["code"] == "idempotency_key_reused"
    ended(client, ok(first))
    assert ok(client.get(f"/v1/models/{name}"))["versions"] == [1]


def test_deleting_a_job_keeps_its_version(client):
    name = unique_name()
    job = ended(client, submit(client, name))
    assert ok(client.delete("/v1/jobs", params={"older_than_days": 1})) == {"deleted": 0}
    ok(client.delete(f"/v1/jobs/{job['id']}"))
    problem(client.get(f"/v1/jobs/{job['id']}"), 404)
    assert ok(predict(client, name))["version"] == 1
