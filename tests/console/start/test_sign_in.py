"""The console with keys on, behind a proxy that ends TLS and serves it under a path prefix."""

import pytest
from playwright.sync_api import expect

from tests.console.steps import ADMIN_KEY, EXAMPLES, PREFIX, choose, follow, press
from tests.support.calls import ok
from tests.support.processes import gridseer


@pytest.fixture(scope="module")
def predict_key(locked):
    return gridseer(locked.data_dir, "keys", "create", "planner").stdout.strip()


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def test_signing_in_opens_the_console_and_signing_out_closes_it(page, locked):
    page.expected_statuses = [401]
    page.goto(f"{locked.public_url}/models/demo-cost/predict?in.length_km=12,5")
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    assert "a guess" not in page.content()

    sign_in(page, ADMIN_KEY)
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["secure"]) == (True, "Strict", True)
    assert cookie["path"] == f"{PREFIX}/"
    expect(page.get_by_label("length_km")).to_have_value("12,5")
    follow(page, "Versions")
    expect(page.get_by_role("button", name="Promote version 2")).to_be_visible()
    follow(page, "Train")
    choose(page, EXAMPLES / "readings.csv", "a table")
    expect(page.get_by_role("alert")).to_contain_text("over the limit")
    choose(page, EXAMPLES / "projects.csv", "a table")
    expect(page.get_by_text("120 rows and 7 columns")).to_be_visible()

    page.get_by_label("Unit", exact=True).fill("k EUR")
    page.context.clear_cookies()
    press(page, "Train")
    sign_in(page, ADMIN_KEY)
    expect(page.get_by_label("Unit", exact=True)).to_have_value("k EUR")

    assert list(locked.data_dir.rglob("upload"))
    press(page, "Sign out")
    assert not list(locked.data_dir.rglob("upload"))
    page.goto(f"{locked.public_url}/")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_predict_key_estimates_and_is_offered_nothing_more(page, locked, predict_key):
    page.goto(f"{locked.public_url}/")
    sign_in(page, predict_key)
    expect(page.get_by_label("File of a table")).to_have_count(0)
    follow(page, "demo-cost")
    expect(page.get_by_role("button", name="Promote")).to_have_count(0)
    follow(page, "Estimate")
    press(page, "Estimate")
    expect(page.locator(".headline")).to_be_visible()


@pytest.mark.parametrize(
    "call",
    [
        "GET /datasets",
        "POST /datasets",
        "POST /datasets/a",
        "POST /datasets/a/delete",
        "POST /models/a/promote",
    ],
)
def test_a_predict_key_is_refused_what_the_api_refuses_it(locked, predict_key, call):
    response = locked.client_with(predict_key).request(*call.split(), params={"version": 1})
    assert (response.status_code, response.headers["content-type"]) == (403, "text/html; charset=utf-8")


def test_a_key_that_may_only_read_fleets_changes_none(locked, predict_key):
    ok(locked.client.put("/v1/fleets/city", json={"kind": "interval", "step": "PT1H"}))
    reader = locked.client_with(gridseer(locked.data_dir, "keys", "create", "clerk", "--scope", "read").stdout.strip())
    assert locked.client_with(predict_key).get("/fleets/city/meters").status_code == 403
    assert 'type="file"' not in reader.get("/fleets/city/deliveries").raise_for_status().text
    ends = ["deliveries", "deliveries/1/withdraw", "runs", "meters", "meter?meter=A", "decisions/1/undo", "settings"]
    ends += ["periods", "periods/1/reopen"]
    assert {reader.post(f"/fleets/city/{end}").status_code for end in ends} == {403}
    assert reader.post("/new-fleet").status_code == 403


def test_the_cookie_is_useless_to_another_site(locked, predict_key):
    client = locked.client_with(None)
    signed_in = client.post(f"{PREFIX}/login", data={"key": predict_key})
    assert "; Secure" not in signed_in.headers["set-cookie"]
    assert client.post(f"{PREFIX}/forget").status_code == 303
    assert client.post(f"{PREFIX}/forget", headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(
    "wanted", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"]
)
def test_signing_in_never_leads_to_another_site(locked, predict_key, wanted):
    response = locked.client_with(None).post("/login", params={"next": wanted}, data={"key": predict_key})
    assert response.headers["location"] == f"{PREFIX}/"


def test_a_held_file_opens_for_its_sender_alone(locked, predict_key):
    content = "time,kWh\n" + "".join(f"2025-04-03 {hour:02}:00,{hour}\n" for hour in range(24))
    sent = locked.client.post("/fill", data={"kind": "interval"}, files={"file": ("own.csv", content)})
    assert "worst first" in locked.client.get(sent.headers["location"]).text
    others = locked.client_with(predict_key).get(sent.headers["location"]).text
    assert "Choose it again" in others and "own.csv" not in others
