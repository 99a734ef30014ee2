"""The console with keys on."""

import pytest
from playwright.sync_api import expect

from tests.console.steps import EXAMPLES, choose, follow, press
from tests.support.calls import train
from tests.support.processes import Server, gridseer

ADMIN_KEY = 'an admin; "key"'


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("locked") / "data"
    with Server(data_dir, api_key=ADMIN_KEY, max_body_bytes=50_000) as running:
        train(running.client, "lines", promote="never")
        running.predict_key = gridseer(data_dir, "keys", "create", "planner").stdout.strip()
        yield running


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def test_signing_in_opens_the_console_and_signing_out_closes_it(page, locked):
    page.expected_statuses = [401]
    page.goto(f"{locked.url}/models/lines")
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    assert "a guess" not in page.content()

    sign_in(page, ADMIN_KEY)
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["secure"]) == (True, "Strict", False)
    follow(page, "lines")
    expect(page.get_by_role("button", name="Promote version 1")).to_be_visible()
    follow(page, "Report")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text("lines")
    follow(page, "Train")
    choose(page, EXAMPLES / "readings.csv", "table")
    expect(page.get_by_role("alert")).to_contain_text("over the limit")
    choose(page, EXAMPLES / "projects.csv", "table")
    expect(page.get_by_text("120 rows and 7 columns")).to_be_visible()

    press(page, "Sign out")
    page.goto(locked.url)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_predict_key_estimates_and_is_offered_nothing_more(page, locked):
    page.goto(locked.url)
    sign_in(page, locked.predict_key)
    expect(page.locator("[data-holds=table]")).to_have_count(0)
    follow(page, "lines")
    expect(page.get_by_role("button", name="Promote")).to_have_count(0)
    follow(page, "Estimate")
    press(page, "Estimate")
    expect(page.locator(".headline")).to_be_visible()


@pytest.mark.parametrize(
    "call",
    ["GET /datasets", "POST /datasets", "POST /datasets/a", "POST /datasets/a/delete", "POST /models/lines/promote"],
)
def test_a_predict_key_is_refused_what_the_api_refuses_it(locked, call):
    response = locked.client_with(locked.predict_key).request(*call.split(), params={"version": 1})
    assert (response.status_code, response.headers["content-type"]) == (403, "text/html; charset=utf-8")


def test_the_cookie_is_secure_on_https_and_useless_to_another_site(locked):
    client, form = locked.client_with(None), {"key": locked.predict_key}
    behind_tls = client.post("/login", data=form, headers={"Origin": locked.url.replace("http", "https")})
    assert "; Secure" in behind_tls.headers["set-cookie"]

    client.post("/login", data=form)
    assert client.post("/models/lines/predict").status_code == 200
    assert client.post("/models/lines/predict", headers={"Origin": "http://other.example"}).status_code == 403
