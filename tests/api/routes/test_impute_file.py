import csv
import io
import json

import pytest
from openpyxl import load_workbook

from gridseer.tables.write import MEDIA_TYPES
from tests.gaps.meters import DAY, FLEET_FACTS, NIGHT_TARIFF, fleet_export, office
from tests.tables.files import lines
from tests.tables.meters.exports import VALUES, rows

EXPORT = lines(
    "Zähler;Zeit;Verbrauch (kWh)", [*rows("=电表;{t:%d.%m.%Y %H:%M};{c}")[:47], "=电表;15.01.2025 00:00;1,5"]
)


def post(client, path="/v1/impute/file", content=EXPORT, headers=None, **fields):
    files = {"file": ("export.csv", content.encode("utf-8-sig"))}
    return client.post(path, files=files, data={"kind": "interval", **fields}, headers=headers)


def test_an_export_comes_back_filled_with_how_it_was_read(client):
    answer = post(client).raise_for_status()
    table = list(csv.DictReader(io.StringIO(answer.text)))
    assert [float(row["value"]) for row in table[:47]] == VALUES[:47].tolist()
    assert (table[47]["status"], table[47]["meter_id"]) == ("estimated", "'=电表")
    findings = json.loads(answer.headers["Gridseer-Findings"])
    assert {"layout", "decimal_mark", "date_format"} <= {finding["code"] for finding in findings}
    assert post(client, "/v1/impute/file/summary").json()["findings"] == findings


def test_a_workbook_on_request(client):
    answer = post(client, headers={"Accept": MEDIA_TYPES["xlsx"]}).raise_for_status()
    book = load_workbook(io.BytesIO(answer.content))
    assert (book.sheetnames, book["result"].max_row, book["result"]["A2"].data_type) == (
        ["result", "findings", "totals"],
        50,
        "s",
    )


def test_fields_left_empty_count_as_absent(client):
    spec = client.get("/openapi.json").json()
    body = spec["paths"]["/v1/impute/file"]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
    fields = spec["components"]["schemas"][body["$ref"].split("/")[-1]]["properties"]
    assert "timezone" in fields
    empty = {name: "" for name in fields if name not in ("file", "kind")}
    assert post(client, **empty).content == post(client).content


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"kind": "power"}, "kind"),
        ({"timezon": "UTC"}, "timezon"),
        ({"meter_column": "x"}, "meter_column"),
        ({"tariff": "peak"}, "tariff"),
    ],
)
def test_a_mistake_is_refused_by_name(client, fields, named):
    answer = post(client, **fields)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]


def test_many_findings_do_not_overflow_the_header(client):
    answer = post(client, meters=[f"silent {number}" for number in range(200)]).raise_for_status()
    assert len(answer.headers["Gridseer-Findings"]) < 3500
    assert json.loads(answer.headers["Gridseer-Findings"])[-1]["code"] == "more_findings"


def test_a_replaced_value_keeps_its_original_in_the_last_column(client):
    table = list(csv.reader(io.StringIO(post(client, content=fleet_export()).text)))
    assert (table[0][-1], table[5][-1], table[6][-2:]) == ("original", "", ["error_code", "9999"])


def test_the_summary_lists_the_worst_meters_first_until_facts_settle_them(client):
    held = post(client, "/v1/impute/file/summary", fleet_export()).json()
    assert [(row["meter_id"], row["holds"]) for row in held["meters"]] == [
        ("B", ["scale_change"]),
        ("C", ["ends_early"]),
        ("A", []),
    ]
    files = {"file": ("export.csv", fleet_export()), "facts": ("facts.csv", FLEET_FACTS)}
    settled = client.post(
        "/v1/impute/file/summary", files=files, data={"kind": "interval", "tariff": NIGHT_TARIFF}
    ).json()
    assert (held["held"], settled["held"], settled["finding_counts"]["facts_unused"]) == (2, 0, 1)
    [night] = [row["bands"][0] for row in settled["meters"] if row["meter_id"] == "B"]
    assert night["value"] == pytest.approx(office().reshape(-1, DAY)[:, :14].sum())
