import io

import numpy as np
import pandas as pd
import pytest

from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import PROJECT
from tests.support.calls import ended, ok, problem, records, train, unique_name

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def test_a_retraining_inherits_and_is_compared_on_the_same_projects_in_the_same_money(client):
    name, table = unique_name(), example_projects(50).rename(columns={"cost": "capex"})
    options = {"target": "capex", "unit": "million EUR", "price_index": {"2012": 68, "2025": 100}}
    first = train(client, name, rows=records(table[:40]), **options)
    # The next year's table has newer projects, a longer index, and a new column.
    cable = table.index >= 44
    table = table.assign(cable=cable * 1, year=np.where(cable, 2026, table.year))
    body = {"model": name, "rows": records(table)}
    assert "version 1" in problem(client.post("/v1/project-cost/train", json=body), 422)["detail"]
    request = {"json": body | {"escalation_rate": 0.03}, "headers": {"Idempotency-Key": name}}
    job = ok(client.post("/v1/project-cost/train", **request))
    second = ended(client, job)["result"]
    assert second["promoted"] and set(second["features"]) == set(first["features"])
    assert "new_column_helps" not in {one["code"] for one in second["findings"]}
    assert ok(client.post("/v1/project-cost/train", **request))["id"] == job["id"]
    third = train(client, name, rows=records(table.assign(capex=table.capex * (1 + 2 * cable))), promote="always")
    assert set(third["features"]) == set(first["features"])
    assert ("new_column_helps", "cable") in {(one["code"], one.get("column")) for one in third["findings"]}
    answer = ok(client.post("/v1/project-cost/predict", json={"model": name, "rows": [PROJECT | {"cable": 1}]}))
    assert answer["predictions"][0]["unit"] == "million EUR" and answer["predictions"][0]["flags"] == ["ignored_input"]
    ok(client.put(f"/v1/models/{name}/aliases/production", json={"version": 2}))
    scrambled = table.assign(capex=table.capex.sample(frac=1, random_state=0).to_numpy())
    assert not train(client, name, rows=records(scrambled))["promoted"]


def test_a_workbook_has_drivers_and_totals_in_cells_of_their_own(client):
    fields = {"model": "demo-cost", "explain": "true", "group_by": "terrain", "per": "length_km", "quantiles": [0.9]}
    file = example_projects(6).to_csv(index=False)
    answer = client.post("/v1/project-cost/predict/file", data=fields, files={"file": file}, headers={"Accept": XLSX})
    sheets = pd.read_excel(io.BytesIO(answer.content), sheet_name=None, engine="calamine")
    result, totals = sheets["result"], sheets["totals"]
    assert list(sheets["drivers"].groupby("project").factor.prod().to_numpy() * result.base) == pytest.approx(
        list(result.estimate)
    )
    assert list(result.per_unit * result.length_km) == pytest.approx(list(result.estimate))
    assert totals["mean"][0] == pytest.approx(totals["mean"][1:].sum()) and totals.P90[0] == pytest.approx(
        totals.upper[0]
    )


def test_a_basis_of_estimate_has_its_parts_and_keeps_text_as_text(client):
    body = {"model": "demo-cost", "title": "<script>", "rows": [PROJECT | {"terrain": "<b>"}]}
    page = client.post("/v1/project-cost/basis", json=body).text
    assert all(
        part in page for part in ("Class 5", "Drivers", "Example line", "A check by hand", "No past project has")
    )
    assert "<script>" not in page and "&lt;b&gt;" in page
    problem(client.post("/v1/project-cost/basis", json=body | {"rows": [PROJECT] * 2}), 422)
