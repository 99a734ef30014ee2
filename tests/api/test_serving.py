import io
import json

import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families

from gridseer.api.middleware.shortcut import SMALL_BODY_BYTES
from tests.support.calls import ok, predict, problem, records, train, unique_name
from tests.support.overload import small_fill, unknown_fields

ROUTES = [
    ("project-cost/predict", "demo-cost", "demo-projects", "predictions"),
    ("project-cost/assess", "demo-cost", "demo-projects", "assessments"),
    ("online-rate/predict", "demo-rate", "demo-fleet", "predictions"),
]
each_route = pytest.mark.parametrize(("route", "model", "dataset", "field"), ROUTES)


@each_route
def test_small_requests_large_ones_and_datasets_get_the_same_answer(client, route, model, dataset, field):
    rows = ok(client.get(f"/v1/datasets/{dataset}/rows", params={"limit": 2}))["rows"]
    body = json.dumps({"model": model, "rows": rows})
    large, small = (
        ok(client.post(f"/v1/{route}", content=content, headers={"Content-Type": "application/json"}))
        for content in (body + " " * SMALL_BODY_BYTES, body)
    )
    assert small == large
    stored = ok(client.post(f"/v1/{route}", json={"model": model, "dataset": dataset}))
    assert stored[field][0]["value"] == pytest.approx(small[field][0]["value"], rel=1e-5)


@each_route
@pytest.mark.parametrize("ending", ["/file", ""])
def test_a_file_comes_back_with_its_estimates_added(client, route, model, dataset, field, ending):
    table = pd.DataFrame(ok(client.get(f"/v1/datasets/{dataset}/rows", params={"limit": 4}))["rows"])
    table["note"] = ["=1+1", "b", "c", "d"]
    answer = client.post(
        f"/v1/{route}{ending}", data={"model": model}, files={"file": table.to_csv(sep=";", index=False)}
    )
    assert answer.status_code == 200, answer.text
    returned = pd.read_csv(io.BytesIO(answer.content))
    expected = pd.DataFrame(ok(client.post(f"/v1/{route}", json={"model": model, "rows": records(table)}))[field])
    assert list(returned.columns[: table.shape[1]]) == list(table.columns)
    assert returned["note"][0] == "'=1+1"
    assert returned["estimate"].tolist() == pytest.approx(expected["value"].tolist())
    assert returned["upper"].tolist() == pytest.approx(expected["upper"].tolist())


def test_an_unknown_or_wrong_model_is_refused_by_name(client):
    assert "nowhere" in problem(predict(client, "nowhere"), 404)["detail"]
    assert "production" in problem(predict(client, "demo-cost", version="canary"), 404)["detail"]
    assert problem(predict(client, "demo-rate"), 409)["code"] == "wrong_task"


def test_a_body_of_countless_fields_is_refused_without_listing_them(client):
    junk = unknown_fields(50_000)
    assert "50,000 fields" in problem(client.post("/v1/project-cost/predict", json=junk), 422)["detail"]
    nested = problem(client.post("/v1/impute", json=small_fill() | {"series": [junk]}), 422)
    assert nested["detail"].startswith("Field 'series', item 1: it has 50,000 fields")


def test_metrics_give_a_models_share_of_requests_outside_its_range(client):
    name = unique_name()
    train(client, name)
    for length_km in (40, 50, 60, 5000):
        ok(predict(client, name, rows=[{"length_km": length_km, "voltage_kv": 220}]))
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert samples["gridseer_model_outside_range_ratio", name] == 0.25
    assert samples["gridseer_http_requests_total", "POST", "/v1/project-cost/predict", "200"] >= 4
    assert samples["gridseer_workers",] == 1
