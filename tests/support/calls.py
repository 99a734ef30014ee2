"""Short forms of the calls that many tests make."""

import json
import uuid

import numpy as np


def records(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso"))


def unique_name():
    return f"test-{uuid.uuid4().hex[:8]}"


def small_projects(count=30, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    length_km, voltage_kv = rng.uniform(5, 100, count), rng.choice([110, 220, 500], count)
    cost = length_km**0.9 * voltage_kv / 100 * np.exp(rng.normal(0, noise, count))
    columns = {"length_km": length_km.round(1), "voltage_kv": voltage_kv, "cost": cost.round(2)}
    return [{name: values[row].item() for name, values in columns.items()} for row in range(count)]


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()


def submit(client, model, task="project-cost", **fields):
    table = {} if "dataset" in fields else {"rows": small_projects()}
    return ok(client.post(f"/v1/{task}/train", json={"model": model, **table, **fields}))


def ended(client, job):
    return ok(client.get(f"/v1/jobs/{job['id']}", params={"wait": 240}))


def train(client, model, task="project-cost", **fields):
    """Return the result of a training that must succeed."""
    job = ended(client, submit(client, model, task, **fields))
    assert job["status"] == "succeeded", job
    return job["result"]


def predict(client, model, **fields):
    body = {"model": model, "rows": [{"length_km": 40, "voltage_kv": 220}], **fields}
    return client.post("/v1/project-cost/predict", json=body)
