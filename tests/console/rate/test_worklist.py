import pytest
from playwright.sync_api import expect

from tests.console.steps import EXAMPLES, assert_reads_well, choose, download, press_enter, table_under
from tests.support.calls import ok


@pytest.mark.usefixtures("either_width")
def test_a_log_and_its_roster_give_the_apis_visits_in_order(page, server):
    files = {"file": (EXAMPLES / "missed.csv").read_bytes(), "roster": (EXAMPLES / "roster.csv").read_bytes()}
    expected = ok(server.client.post("/v1/online-rate/worklist/file", data={"visits": 5}, files=files))
    page.goto(f"{server.url}/worklist")
    choose(page, EXAMPLES / "missed.csv", "readings or a log")
    choose(page, EXAMPLES / "roster.csv", "a roster")
    page.get_by_label("Visits today").fill("5")
    press_enter(page)
    page.reload()

    firsts = {meter["rank"]: meter for meter in reversed(expected["meters"])}
    names = [firsts[rank]["group" if firsts[rank]["incident"] else "meter_id"] for rank in range(1, 6)]
    assert [row[0].split()[1] for row in table_under(page, "Where to go")] == names
    expect(page.get_by_text("roster.csv")).to_be_visible()
    assert list(download(page, "Download CSV")["meter_id"]) == [meter["meter_id"] for meter in expected["meters"]]
    assert_reads_well(page)
