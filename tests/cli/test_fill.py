from pathlib import Path

import pandas as pd
import pytest
from nemreader import NEMFile

from gridseer.cli import fill
from gridseer.workflows.filling import parts as filling_parts
from tests.console.steps import EXAMPLES
from tests.gaps.meters import FLEET_FACTS, NIGHT_TARIFF, fleet_export

READINGS = EXAMPLES / "readings.csv"
FILL = ["fill", READINGS, "--kind", "interval"]


def test_it_fills_with_no_server_and_leaves_only_its_result(run):
    assert run(*FILL, "-o", "filled.xlsx", "--check").code == 0
    assert [path.name for path in Path().iterdir()] == ["filled.xlsx"]
    filled, sent = pd.read_excel("filled.xlsx", engine="openpyxl"), pd.read_csv(READINGS)
    assert filled["value"].notna().all()
    assert sorted(filled.query("status == 'measured'")["value"]) == sorted(sent["value"].dropna())


def test_a_fleet_filled_in_parts_is_the_same_file(run, monkeypatch):
    whole = run(*FILL)
    monkeypatch.setattr(fill, "FLEET_BYTES", 0)
    monkeypatch.setattr(filling_parts, "PART_STEPS", 1)
    in_parts = run(*FILL, "-o", "filled.csv")
    assert Path("filled.csv").read_text() == whole.stdout
    assert in_parts.stderr.splitlines()[-1] == whole.stderr.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["filled.csv"]


def test_check_fails_when_gaps_stay_empty_and_a_terminal_lists_them(run, on_a_terminal):
    outcome = run(*FILL, "--max-gap", "PT0S", "--check")
    assert outcome.code == 4
    assert outcome.stdout.count("missing") == 50


def test_a_refusal_keeps_the_last_result_and_its_hint_works(run):
    Path("day.csv").write_text("time,kWh\n" + "".join(f"03/04/2025 {hour}:00,{hour}\n" for hour in range(24)))
    Path("out.csv").write_text("yesterday's")
    command = ["fill", "day.csv", "--kind", "interval", "-o", "out.csv"]
    refused = run(*command)
    assert (refused.code, Path("out.csv").read_text()) == (1, "yesterday's")
    assert "--set day_first=VALUE" in refused.stderr
    assert run(*command, "--set", "day_first=true").code == 0
    assert pd.read_csv("out.csv")["timestamp"][0] == "2025-04-03T00:00:00"


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "link.csv", "out.txt", "nowhere/out.csv"])
def test_the_input_is_never_overwritten_and_a_bad_output_is_refused(run, output):
    Path("in.csv").write_bytes(READINGS.read_bytes())
    Path("link.csv").symlink_to("in.csv")
    assert run("fill", "in.csv", "--kind", "interval", "-o", output).code == 2
    assert Path("in.csv").read_bytes() == READINGS.read_bytes()


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--set", "help"], 0, "zero_marks"),
        (["--set", "zero_mark=x"], 2, "zero_marks"),
        (["--timezone", "Mars"], 1, "--timezone VALUE"),
        (["--level", "0"], 1, "--level VALUE"),
    ],
)
def test_fields_are_listed_and_checked(run, options, code, said):
    outcome = run(*FILL, *options)
    assert outcome.code == code
    assert said in outcome.stdout + outcome.stderr


def test_nem12_is_the_same_whole_or_in_parts(run, monkeypatch):
    assert run(*FILL, "--format", "nem12", "-o", "whole.csv").code == 0
    monkeypatch.setattr(fill, "FLEET_BYTES", 0)
    monkeypatch.setattr(filling_parts, "PART_STEPS", 1)
    assert run(*FILL, "--format", "nem12", "-o", Path("parts.csv").resolve()).code == 0
    whole, parts = (NEMFile(name, strict=True).get_data_frame() for name in ("whole.csv", "parts.csv"))
    pd.testing.assert_frame_equal(whole, parts)
    assert sorted(whole.query("quality == 'A'")["value"]) == sorted(pd.read_csv(READINGS)["value"].dropna())


@pytest.mark.parametrize("in_parts", [False, True])
def test_a_held_bill_fails_the_check_until_a_facts_file_settles_it(run, monkeypatch, in_parts):
    if in_parts:
        monkeypatch.setattr(fill, "FLEET_BYTES", 0)
        monkeypatch.setattr(filling_parts, "PART_STEPS", 1)
    for name, content in (("in.csv", fleet_export()), ("facts.csv", FLEET_FACTS), ("tariff.json", NIGHT_TARIFF)):
        Path(name).write_text(content)
    command = ["fill", "in.csv", "--kind", "interval", "-o", "out.csv", "--totals", "totals.csv", "--check"]
    held = run(*command)
    assert (held.code, "held for ends_early" in held.stderr) == (4, True)
    assert pd.read_csv("totals.csv")["holds"].fillna("").tolist() == ["scale_change", "ends_early", ""]
    assert run(*command, "--facts", "facts.csv", "--tariff", "tariff.json").code == 0
    totals = pd.read_csv("totals.csv", index_col="meter_id")
    assert totals["value"].to_dict() == pytest.approx(
        pd.read_csv("out.csv").groupby("meter_id")["value"].sum().to_dict()
    )
    assert totals["value"].tolist() == pytest.approx((totals["band_night_value"] + totals["band_other_value"]).tolist())
