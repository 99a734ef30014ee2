"""From a dropped spreadsheet to a report, in Chromium."""

import pandas as pd
from playwright.sync_api import expect

from tests.console.steps import assert_reads_well, choose, follow, press, press_enter, settled, table_under
from tests.support.calls import ok, small_projects, unique_name

MARKUP = "<img src=x onerror=alert(1)> 电压"


def drop(page, path, selector):
    files = page.evaluate_handle(
        "([bytes, name]) => { const files = new DataTransfer();"
        "files.items.add(new File([new Uint8Array(bytes)], name)); return files; }",
        [list(path.read_bytes()), path.name],
    )
    page.dispatch_event(selector, "drop", {"dataTransfer": files})
    settled(page)


def test_a_dropped_workbook_is_mended_trained_and_reported(page, server, tmp_path):
    name = unique_name()
    projects = pd.DataFrame(small_projects()).rename(columns={"cost": "Total cost", "voltage_kv": MARKUP})
    with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
        projects.assign(**{"Total cost": 1}).to_excel(book, sheet_name="Draft", index=False)
        projects.to_excel(book, sheet_name="Final", index=False)
    page.expected_statuses = [422, 422]
    page.goto(server.url)
    assert_reads_well(page)

    drop(page, tmp_path / f"{name}.xlsx", "[action='/datasets'] .drop")
    expect(page.get_by_role("alert")).to_contain_text("several tables")
    expect(page.get_by_label("Sheet", exact=True)).to_be_focused()
    page.keyboard.type("Final")
    press_enter(page)

    assert table_under(page, "How it was read")[0] == [f"{value:g}" for value in projects.iloc[0]]
    expect(page.locator("thead")).to_contain_text(MARKUP)
    form = page.locator("#training")
    expect(form.get_by_label("Column to predict")).to_have_value("Total cost")
    assert_reads_well(page)
    form.get_by_label("Unit", exact=True).fill("million EUR")
    form.get_by_text("More settings").click()
    form.get_by_label("Seed").fill("-1")
    press(page, "Train")
    expect(form.get_by_label("Seed")).to_be_focused()
    form.get_by_label("Seed").fill("3")
    page.reload()
    press(page, "Train")

    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{name}, version 1, is ready")
    options = ok(server.client.get(f"/v1/models/{name}/versions/1"))["provenance"]["options"]
    assert (options["target"], options["unit"], options["seed"]) == ("Total cost", "million EUR", 3)
    follow(page, "Read the report")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(name)
    assert_reads_well(page)
    follow(page, "Estimate")
    expect(page.get_by_label(MARKUP)).to_be_visible()


def test_a_table_is_read_again_without_choosing_it_again_and_deleted(page, server, tmp_path):
    (path := tmp_path / "codes.csv").write_text("site,cost\n12,1.5\n13,2.5\n")
    page.goto(f"{server.url}/datasets")
    choose(page, path, "a table")
    expect(page.get_by_role("alert")).to_contain_text("needs 20 past projects, and the table has 2")
    page.get_by_text("Read the file differently").click()
    page.get_by_role("group", name="Text columns").get_by_label("site").check()
    press(page, "Read it again")
    expect(page.locator("thead small")).to_have_text(["text", "number"])

    dataset_id = page.url.partition("?")[0].rpartition("/")[2]
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    assert server.client.get(f"/v1/datasets/{dataset_id}").status_code == 404


def test_a_cancelled_training_adds_nothing_and_keeps_its_settings(page, server):
    name = unique_name()
    page.goto(f"{server.url}/datasets/demo-fleet")
    form = page.locator("#training")
    form.get_by_label("Model name").fill(name)
    form.get_by_text("More settings").click()
    form.get_by_label("Repeats of the selection").fill("1000")
    form.get_by_role("group", name="Leave out").get_by_label("temperature_c").check()
    press(page, "Train")
    press(page, "Cancel")

    expect(page.get_by_text("The job was cancelled")).to_be_visible()
    assert server.client.get(f"/v1/models/{name}").status_code == 404
    follow(page, "Change the settings and train again")
    expect(form.get_by_label("Model name")).to_have_value(name)
    expect(form.get_by_label("Repeats of the selection")).to_have_value("1000")
    expect(form.get_by_role("group", name="Leave out").get_by_label("temperature_c")).to_be_checked()


def test_a_table_with_no_plain_cost_says_so_before_anything_is_pressed(page, server, tmp_path):
    pd.DataFrame(small_projects()).rename(columns={"cost": "Cost centre"}).to_csv(tmp_path / "a.csv", index=False)
    page.goto(f"{server.url}/datasets")
    choose(page, tmp_path / "a.csv", "a table")
    expect(page.get_by_role("alert")).to_contain_text("No column is plainly each project's whole cost")
    expect(page.get_by_label("Column to predict")).to_have_value("")
    assert_reads_well(page)


def test_a_rise_in_prices_that_could_be_a_fraction_or_a_percentage_is_refused(client):
    entries = {"model": unique_name(), "target": "cost", "escalation_rate": "0,5"}
    response = client.post("/datasets/demo-projects", data=entries)
    assert response.status_code == 422
    assert "Write it with a per-cent sign" in response.text
