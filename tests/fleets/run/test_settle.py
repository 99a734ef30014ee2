from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from gridseer.errors import Conflict, InvalidInput
from gridseer.fleets.layers import layout
from gridseer.fleets.layers.columns import LEDGER
from gridseer.fleets.run import window
from gridseer.gaps.ledger import Ledger
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from tests.fleets.local import LocalFleet, day, export, loads, parsed

HOURS = 24


def days(wide, first, end):
    return wide[first * HOURS : end * HOURS]


def test_every_field_of_a_ledger_is_stored():
    assert LEDGER.keys() == Ledger.__dataclass_fields__.keys()


@pytest.mark.parametrize("kind", ["interval", "power", "register"])
def test_a_run_gives_what_the_stateless_fill_gives(tmp_path, kind):
    truth = loads(22)[: 21 * HOURS + (kind == "register")]
    sent = (truth.cumsum() + 5000).round(3) if kind == "register" else truth.copy()
    sent.iloc[20 * HOURS + 5 : 20 * HOURS + 12, 0] = np.nan
    fleet = LocalFleet(tmp_path, kind=kind)
    fleet.night(export(sent[: 20 * HOURS + (kind == "register")], "value"), 20)
    assert fleet.night(export(sent[20 * HOURS :], "value"), 21)["examined"] == 1
    filled = fill_file(BytesIO(export(sent, "value")), FileFillOptions(kind=kind))
    pd.testing.assert_frame_equal(
        *(table.drop(columns="channel") for table in (fleet.readings(), parsed(filled.to_bytes())))
    )
    for total, series in zip(fleet.totals(), filled.series, strict=True):
        assert {name: total[name] for name in series.total} == series.total


def test_an_open_gap_keeps_its_estimates_until_it_closes(fleet):
    truth = loads(30)
    fleet.night(days(truth, 0, 21), 21)
    for today in (22, 23, 24):
        fleet.night(days(truth[["B", "C"]], today - 1, today), today)
        assert fleet.changes().empty
    assert fleet.worklist()["meters"][0]["days_offline"] == 3
    fleet.night(days(truth, 24, 25), 25)
    assert fleet.readings(meter_id="A", start=day(21), end=day(24))["finding"].isna().all()
    assert fleet.history("A", day(22))["published"][-1]["cause"] == "readings_nearby"
    closed = fleet.readings()
    fleet.night(days(truth, 25, 30), 30)
    assert fleet.readings(end=day(25)).equals(closed)


def test_a_late_reading_moves_only_its_own_gap(fleet):
    truth = loads(22, "A")
    fleet.night(days(truth, 0, 21).drop(truth.index[[*range(400, 410), *range(450, 460)]]), 21)
    fleet.night(truth[450:455], 21)
    assert set(fleet.changes().loc["A"].index) <= {stamp.isoformat() for stamp in truth.index[450:460]}
    assert fleet.changes()["value"][:5].tolist() == truth["A"][450:455].tolist()
    rate = fleet.rates().set_index("date").loc[day(19)]
    assert (rate["online_rate"], rate["final_rate"]) == (0, 0)
    fleet.night(truth[455:460], 21)
    rate = fleet.rates().set_index("date").loc[day(19)]
    assert (rate["online_rate"], rate["final_rate"]) == (0, 1)
    assert fleet.rates(run=1).set_index("date").loc[day(19), "final_rate"] == 0


def test_days_that_are_sent_again_unchanged_cost_no_examination(fleet):
    truth = loads(22)
    fleet.night(days(truth, 0, 21), 21)
    result = fleet.night(days(truth, 18, 22), 22)
    assert (result["examined"], result["changed"], result["statuses"]["measured"]) == (0, 0, 72)


def test_a_meter_that_stays_dead_keeps_its_estimates_and_then_holds_its_bill(fleet):
    truth = loads(130, "AB")
    fleet.deliver(days(truth, 0, 28))
    fleet.deliver(truth[["B"]])
    fleet.run(40)
    estimated = fleet.readings(meter_id="A")
    for today in (70, 129, 130):
        fleet.run(today)
    assert fleet.readings(meter_id="A", end=day(40)).equals(estimated) and estimated["value"].notna().all()
    assert fleet.readings(meter_id="A", start=day(40))["value"].isna().all()
    assert [total["billable"] for total in fleet.totals(start=day(129))] == [False, True]


def test_a_silent_registers_days_add_up_and_then_meet_its_next_read(tmp_path):
    fleet, dials = LocalFleet(tmp_path, kind="register"), (loads(27, "A").cumsum() + 5000).round(3)
    fleet.night(export(dials[: 21 * HOURS + 1], "value"), 21)
    for today in (22, 23, 24):
        fleet.run(today)
        rows = fleet.readings()
        assert np.allclose(rows["value"].diff()[1:], rows["consumption"][1:]) and fleet.changes().empty
    fleet.night(export(dials[25 * HOURS - 1 : 25 * HOURS + 1], "value"), 25)
    assert fleet.totals()[0]["value"] == pytest.approx(dials["A"].iloc[25 * HOURS] - dials["A"].iloc[0])


def test_register_reads_anchor_the_estimates_between_them(fleet):
    truth = loads(22, "A")
    dials = (truth.cumsum().shift(fill_value=0) + 5000).round(3)[::HOURS]
    fleet.deliver(export(dials[:20], "reading"), kind="register")
    fleet.night(days(truth, 0, 21).drop(truth.index[19 * HOURS + 3 : 19 * HOURS + 15]), 21)
    assert fleet.totals()[0]["value"] != pytest.approx(days(truth, 0, 21)["A"].sum())
    fleet.deliver(export(dials[20:], "reading"), kind="register")
    fleet.run(21)
    assert fleet.totals()[0]["value"] == pytest.approx(days(truth, 0, 21)["A"].sum())
    assert len(fleet.changes()) == 12


def test_the_roster_says_who_is_expected_and_when(fleet):
    truth = loads(25, "AB")
    silent = {"meter_id": "S", "group": "south", "installed": day(10)}
    fleet.describe([{"meter_id": "A", "group": "north", "installed": "2015-01-01"}, silent])
    fleet.deliver(truth[["A"]])
    fleet.night(days(truth[["B"]], 0, 20), 22)
    assert fleet.readings().groupby("meter_id").size().to_dict() == {"A": 22 * 24, "B": 22 * 24, "S": 12 * 24}
    assert {meter["meter_id"] for meter in fleet.worklist()["meters"]} == {"B", "S"}
    fleet.describe([{"meter_id": "B", "removed": day(20)}, silent | {"installed": day(22)}])
    fleet.night(export(days(loads(25, "S"), 22, 23)), 23)
    assert fleet.readings().groupby("meter_id").size().to_dict() == {"A": 23 * 24, "B": 20 * 24, "S": 24}
    assert fleet.changes().groupby("meter_id").size().to_dict() == {"B": 2 * 24, "S": 12 * 24}
    assert fleet.exceptions() == [] and fleet.worklist()["meters"] == []
    assert [total["meter_id"] for total in fleet.totals(start=day(20))] == ["A", "S"]


def test_a_channel_that_another_takes_over_from_gets_no_estimates(fleet):
    truth = loads(24, "A")
    fleet.deliver(days(truth, 0, 21), channel="E1")
    fleet.run(22)
    fleet.deliver(days(truth, 21, 24), channel="E2")
    fleet.run(23)
    fleet.run(24)
    assert sum(total["value"] for total in fleet.totals()) == pytest.approx(truth["A"].sum())


def test_a_new_multiplier_revises_the_days_from_its_date(fleet):
    truth = loads(22, "AB")
    fleet.night(days(truth, 0, 21), 21)
    fleet.describe(facts=[{"meter_id": "A", "multipliers": [{"start": day(20), "value": 1.25}]}])
    fleet.night(days(truth, 21, 22), 22)
    assert len(fleet.changes()) == HOURS
    assert fleet.totals(start=day(20))[0]["value"] == pytest.approx(1.25 * days(truth, 20, 22)["A"].sum())


def test_a_fault_that_only_later_days_show_holds_the_earlier_ones(fleet):
    sent = loads(25, "A")
    sent[22 * HOURS - 2 :] = 0
    for today in (22, 23, 24, 25):
        fleet.night(days(sent, 0 if today == 22 else today - 1, today), today)
    [span] = fleet.exceptions()
    assert (span["start"], span["steps"]) == (f"{day(21)}T22:00:00", 3 * HOURS + 2)
    assert not fleet.totals(end=day(22))[0]["billable"] and fleet.totals(end=day(22), run=1)[0]["billable"]


def test_parts_and_windows_of_any_size_give_the_same_result(tmp_path, monkeypatch):
    sent = loads(22, "ABCDEFGH")
    sent.iloc[-20:-10, ::3] = np.nan
    results = []
    for folder, part_steps, window_steps in (("whole", 10**5, 10**6), ("split", 50, 1000)):
        monkeypatch.setattr(layout, "PART_STEPS_A_DAY", part_steps)
        monkeypatch.setattr(window, "WINDOW_STEPS", window_steps)
        fleet = LocalFleet(tmp_path / folder)
        fleet.night(days(sent, 0, 21), 21)
        fleet.deliver(days(sent[["B"]], 3, 4) * 1.1)
        fleet.night(days(sent, 21, 22), 22)
        results.append((fleet.readings().to_csv(), fleet.changes().to_csv(), fleet.rates().to_csv()))
    assert results[0] == results[1]


def test_a_run_must_go_forwards_and_keep_near_the_readings(fleet):
    with pytest.raises(InvalidInput, match="No readings"):
        fleet.run(3)
    fleet.night(loads(3), 3)
    with pytest.raises(Conflict, match="or a later one"):
        fleet.run(2)
    with pytest.raises(InvalidInput, match=f"Set `as_of` to {day(3)}"):
        fleet.run(300)
