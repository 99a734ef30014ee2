"""The spec is current, its examples work, and the service keeps to it."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from gridseer.api.app import create_api
from tests.support.calls import ok
from tests.support.processes import BIN, environment

ROOT = Path(__file__).parents[2]
SPEC = ROOT / "openapi" / "gridseer.json"


@pytest.fixture(scope="module")
def server(demo_server):
    """A server of this module's own, since generated requests delete and promote whatever they find."""
    with demo_server(api_key="spec") as server:
        yield server


def test_the_stored_spec_is_current():
    assert json.loads(SPEC.read_text()) == create_api().openapi(), "Run `make spec`."


def test_every_request_field_has_a_description():
    spec = create_api().openapi()
    bodies = [
        media["schema"]["$ref"].rpartition("/")[2]
        for path in spec["paths"].values()
        for operation in path.values()
        for media in operation.get("requestBody", {}).get("content", {}).values()
    ]
    fields = {
        (body, name): field
        for body in bodies
        for name, field in spec["components"]["schemas"][body]["properties"].items()
    }
    assert len(fields) > 100
    assert [place for place, field in fields.items() if not field.get("description")] == []


def test_a_generated_client_drives_all_three_jobs(server, tmp_path, monkeypatch):
    command = [BIN / "openapi-python-client", "generate", "--path", SPEC, "--meta", "none", "--fail-on-warning"]
    subprocess.run(
        [*command, "--output-path", tmp_path / "generated"], env=environment(tmp_path), cwd=tmp_path, check=True
    )
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module("generated.models")
    client = sys.modules["generated"].AuthenticatedClient(server.url, "spec", httpx_args={"trust_env": False})

    def call(operation, *arguments, **fields):
        return importlib.import_module(f"generated.api.{operation}").sync(*arguments, client=client, **fields)

    def finish(job):
        assert call("jobs.get_job", job.id, wait=240).result.version == 1

    finish(call("project_cost.train_cost", body=models.CostTraining(model="lines", dataset="demo-projects")))
    costs = call("project_cost.predict_cost", body=models.CostPrediction(model="lines", dataset="demo-projects"))
    expected = ok(server.client.post("/v1/project-cost/predict", json={"model": "lines", "dataset": "demo-projects"}))
    assert costs.to_dict() == expected

    finish(call("online_rate.train_rate", body=models.RateTraining(model="fleet", dataset="demo-fleet")))
    week = call("online_rate.forecast_rate", body=models.RateForecast(model="fleet", threshold=0.98)).forecasts
    assert [0.9 < day.value <= 1 and 0 <= day.breach_probability <= 1 for day in week] == [True] * 7

    series = {"meter_id": "A", "start": "2026-01-05T00:00:00", "step": "PT1H", "values": [1, None, 3]}
    body = models.FillRequest.from_dict({"kind": "interval", "method": "linear", "series": [series]})
    assert call("gap_fill.impute", body=body).series[0].values == [1, 2, 3]
    assert call("models.get_model", "absent").code == "unknown_model"


def test_generated_requests_find_no_server_error_and_no_answer_outside_the_spec(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [BIN / "schemathesis", "run", SPEC, "--url", server.url, "--header", "Authorization: Bearer spec"]
    command += ["--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "0"]
    command += ["--generation-database", "none", "--suppress-health-check", "all", "--request-timeout", "240"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-8000:]
