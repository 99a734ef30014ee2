from playwright.sync_api import expect

from tests.console.steps import assert_reads_well, follow, press, table_under
from tests.support.calls import ok, small_projects, train, unique_name


def test_promotion_warns_of_the_harm_and_waits_for_a_yes(page, server):
    name, questions = unique_name(), []
    train(server.client, name)
    train(server.client, name, rows=[row | {"cost": 1000 * row["cost"]} for row in small_projects()])
    page.goto(server.url)
    follow(page, name)
    assert [row[2] for row in table_under(page, "All versions")] == ["Promote", "production"]
    assert_reads_well(page)

    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    press(page, "Promote version 2")
    assert "another scale" in questions[0]
    assert ok(server.client.get(f"/v1/models/{name}"))["aliases"] == {"production": 1}

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Promote version 2")
    assert ok(server.client.get(f"/v1/models/{name}"))["aliases"] == {"production": 2}
    assert table_under(page, "Latest promotions")[0][0] == "Production went to version 2, from 1"

    page.locator(".menu summary").click()
    page.locator(".menu").get_by_role("link", name="Version 1").click()
    expect(page.get_by_role("heading", name="Version 1")).to_be_visible()


def test_training_again_starts_from_the_versions_own_settings(page, server):
    page.goto(f"{server.url}/models/demo-cost?version=2")
    follow(page, "Train with other settings")
    expect(page.locator("#training").get_by_label("Recipe")).to_have_value("classic")
    expect(page.locator("#training").get_by_label("Model name")).to_have_value("demo-cost")
