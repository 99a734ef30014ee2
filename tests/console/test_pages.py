"""What holds for every page, checked without a browser."""

import pytest

from tests.console.steps import EXAMPLES

HTML = {"Accept": "text/html"}
FORMS = ["/datasets", "/fill", "/models/demo-cost/file", "/models/demo-rate/file", "/models/demo-rate/forecast"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/jobs/demo-fill", 200),
        ("/jobs/demo-rate-training", 200),
        ("/models/demo-rate", 200),
        ("/nowhere", 404),
        ("/logout", 404),
        ("/jobs/none", 404),
        ("/datasets/none", 404),
        ("/models/none", 404),
        ("/models/demo-cost?version=99", 404),
        ("/models/demo-cost?version=first", 422),
        ("/models/demo-cost/forecast", 404),
        ("/models/demo-rate/basis", 404),
    ],
)
def test_every_answer_is_a_page_under_a_strict_policy(client, path, status):
    response = client.get(path, headers=HTML)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "default-src 'none'; script-src 'self';" in response.headers["content-security-policy"]


def test_the_api_keeps_its_problems_and_its_spec(client):
    assert client.get("/v1/nowhere", headers=HTML).headers["content-type"] == "application/problem+json"
    assert all(
        path.startswith(("/v1/", "/health/", "/metrics")) for path in client.get("/openapi.json").json()["paths"]
    )


def test_readings_of_another_kind_are_pointed_out_once(client):
    page = client.post(
        "/fill",
        data={"kind": "register"},
        files={"file": (EXAMPLES / "readings.csv").read_bytes()},
        follow_redirects=True,
    ).text
    assert page.count('<p class="notice warn">Meter') == 1


@pytest.mark.parametrize("path", FORMS)
@pytest.mark.parametrize("content", [b"", b"\x00\xff<script>", b"<script>,b\n"])
def test_a_bad_file_brings_the_form_back_with_the_reason(client, path, content):
    response = client.post(
        path, data={"kind": "interval"}, files={"file": ("<script>.csv", content)}, follow_redirects=True
    )
    assert response.status_code in (200, 422)
    assert 'role="alert"' in response.text
    assert 'type="file"' in response.text
    assert "<script>" not in response.text


@pytest.mark.parametrize("text", ["1e308", "nan", "-1", "\x00", '"><script>'])
@pytest.mark.parametrize("field", ["in.length_km", "quote", "level", "price_year"])
def test_odd_entries_are_answered_or_refused_and_stay_text(client, field, text):
    response = client.get("/models/demo-cost/predict", params={field: text})
    assert response.status_code == 200
    assert "<script>" not in response.text
