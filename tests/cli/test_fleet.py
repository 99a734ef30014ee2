from io import StringIO

import pandas as pd
import pytest

from gridseer.cli.arguments import Exit
from tests.fleets.local import day, export, loads
from tests.support.calls import ok, unique_name


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["list"], "demo-spare"),
        (["meters", "demo"], "hills-03"),
        (["deliveries", "demo"], "2026-03-01"),
        (["runs", "demo"], "2026-03-02"),
        (["totals", "demo", "--start", "2026-02-01"], "zero_run"),
        (["exceptions", "demo"], "north-02"),
        (["decisions", "demo"], "enter"),
        (["adjustments", "demo"], "north-01"),
        (["history", "demo", "north-01", "2026-02-03T03:00"], "entered"),
        (["rates", "demo"], "harbour"),
        (["outlook", "demo"], "harbour"),
        (["worklist", "demo"], "hills-03"),
        (["scorecard", "demo"], "coverage"),
    ],
)
@pytest.mark.parametrize("is_terminal", [False, True])
def test_each_listing_shows_the_demo_fleet(call, monkeypatch, command, expected, is_terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(is_terminal)))
    monkeypatch.setenv("COLUMNS", "200")
    outcome = call("fleet", *command)
    assert outcome.code == 0 and expected in outcome.stdout, outcome


def test_setting_one_option_keeps_the_others(call, client):
    name = unique_name()
    assert call("fleet", "set", name, "--kind", "power", "--step", "PT15M", "--target", "north:0.97").code == 0
    assert call("fleet", "set", name, "--run-at", "02:30", "--set", "retention_days=400").code == 0
    assert call("fleet", "set", name, "--unset", "run_at").code == 0
    options = ok(client.get(f"/v1/fleets/{name}"))["options"]
    assert [options[field] for field in ("kind", "target", "retention_days", "run_at")] == [
        "power",
        {"north": 0.97},
        400,
        None,
    ]


def test_a_night_from_the_command_line_fails_the_check_while_a_bill_is_held(call, tmp_path):
    name, sent = unique_name(), loads(22)
    sent.loc[day(20), "B"] = 0
    (tmp_path / "night.csv").write_bytes(export(sent))
    (tmp_path / "roster.csv").write_text("meter_id,group\nA,north\n")
    call("fleet", "set", name, "--kind", "interval", "--step", "PT1H")
    assert call("fleet", "meters", name, "--roster", "roster.csv").code == 0
    assert "delivery 1" in call("fleet", "deliver", name, "night.csv").stdout
    assert call("fleet", "run", name, "--as-of", day(22), "--check").code == Exit.CHECK_FAILED
    call("fleet", "decide", name, "B", "accept", "--start", day(20), "--end", day(21), "--reason", "Away.")
    assert call("fleet", "run", name, "--as-of", day(22), "--check").code == 0
    totals = pd.read_csv(StringIO(call("fleet", "totals", name).stdout))
    assert totals["value"].tolist() == pytest.approx(sent.sum().tolist())
