import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from tests.fleets.local import LocalFleet, day, export, loads


def nem12(quality, value, updated):
    values = ",".join(str(round(value + step / 1000, 3)) for step in range(48))
    reason = "" if quality == "A" else "78"
    rows = ["100,NEM12,202601060000,MDP,RETAILER", "200,NMI0000001,E1,1,E1,N1,M1,kWh,30,"]
    return "\n".join([*rows, f"300,20260105,{values},{quality},{reason},,2026010{updated}010000,", "900"]).encode()


@pytest.mark.parametrize(
    ("first", "second", "stands"),
    [
        (("A", 1, 6), ("A", 2, 7), 2),
        (("A", 1, 7), ("A", 2, 6), 1),  # the older update arrives last
        (("A", 1, 6), ("S14", 2, 7), 1),  # an estimate doesn't replace an actual reading
        (("A", 1, 6), ("F14", 2, 7), 2),  # unless it is final
        (("S14", 1, 7), ("A", 2, 6), 2),
        (("S14", 1, 6), ("S14", 2, 7), 2),
        (("F14", 1, 7), ("A", 2, 6), 1),
    ],
)
def test_which_reading_stands(tmp_path, first, second, stands):
    fleet = LocalFleet(tmp_path, step="PT30M", timezone="Australia/Brisbane")
    fleet.night(nem12(*first), 1)
    fleet.night(nem12(*second), 1)
    assert fleet.readings()["value"].iloc[0] == stands
    assert [one["value"] for one in fleet.history("NMI0000001", day(0))["received"]] == [1, 2]


def test_a_file_sent_again_cannot_undo_a_correction(fleet):
    first = loads(2)
    fleet.deliver(first)
    fleet.deliver(first + 0.01)
    assert fleet.deliver(first)["duplicate"]
    fleet.run(2)
    assert fleet.readings()["value"].sum() == pytest.approx((first + 0.01).sum().sum())


def test_a_withdrawn_file_comes_back_only_on_request(fleet):
    fleet.deliver(loads(2))
    fleet.withdraw(1)
    assert fleet.deliver(loads(2))["duplicate"]
    assert fleet.deliver(loads(2), again=True)["delivery"] == 2


def test_withdrawing_a_delivery_takes_its_meters_out_again(fleet):
    fleet.deliver(loads(3, "A"))
    fleet.night(loads(3, "X"), 3)
    fleet.withdraw(2)
    fleet.run(3)
    assert [total["meter_id"] for total in fleet.totals()] == ["A"]
    assert set(fleet.changes()["status"]) == {"missing"} and len(fleet.changes()) == 72
    assert set(fleet.rates()["final_rate"]) == {1} and len(fleet.readings(run=1)) == 144


def test_another_unit_or_header_continues_the_same_series(fleet):
    truth = loads(4, "A")
    fleet.deliver(truth[:48])
    in_wh = fleet.deliver(export((truth[48:72] * 1000).round(), "Consumption (Wh)"))
    fleet.deliver(export(truth[72:], "value"))
    fleet.run(4)
    assert "unit_converted" in in_wh["finding_counts"]
    assert fleet.readings()["value"].tolist() == truth["A"].tolist()
    assert set(fleet.readings()["unit"]) == {"kWh"}


@pytest.mark.parametrize("freq", ["15min", "2h"])
def test_readings_of_another_step_keep_their_energy(fleet, freq):
    sent = loads(3, "A", freq)
    fleet.night(sent, 3)
    [total] = fleet.totals()
    assert total["value"] == pytest.approx(sent["A"].sum())


@pytest.mark.parametrize("with_offsets", [False, True])
def test_days_have_23_and_25_hours_when_the_clocks_change(tmp_path, with_offsets):
    for start, hours in (("2025-03-23", 23), ("2025-10-19", 25)):
        fleet = LocalFleet(tmp_path / start, timezone="Europe/London")
        truth = loads(9, "A", start=start, zone="Europe/London")
        sent = truth if with_offsets else truth.tz_localize(None)
        mornings = [f"{moment:%F}" for moment in pd.date_range(start, periods=10)]
        fleet.night(sent[: 7 * 24], mornings[7])
        fleet.night(sent[7 * 24 :], mornings[9])
        assert len(fleet.readings(start=mornings[7], end=mornings[8])) == hours
        assert fleet.totals()[0]["value"] == pytest.approx(truth["A"].sum())
        assert set(fleet.readings()["status"]) == {"measured"} and set(fleet.rates()["online_rate"]) == {1}


def test_times_with_offsets_need_the_fleets_zone(fleet):
    with pytest.raises(InvalidInput, match="no `timezone`"):
        fleet.deliver(loads(2, zone="UTC"))


@pytest.mark.parametrize("year", ["2006", "2126"])
def test_a_mistyped_year_is_refused(fleet, year):
    with pytest.raises(InvalidInput, match=year):
        fleet.deliver(export(loads(2)).replace(b"2026-01-05 03", year.encode() + b"-01-05 03", 1))


def test_a_file_must_say_which_of_several_channels_it_holds(fleet):
    for channel in ("import", "export"):
        fleet.deliver(export(loads(2), channel), value_columns=[channel])
    with pytest.raises(InvalidInput, match="export, import"):
        fleet.deliver(loads(3))
    assert fleet.deliver(loads(3), channel="import")["channels"] == ["import"]


def test_a_correction_is_not_guessed_to_be_stamped_otherwise_than_the_history(fleet):
    end_stamped = loads(2, "A").shift(freq="h")
    fleet.deliver(end_stamped)
    with pytest.raises(InvalidInput, match="seem to start their intervals"):
        fleet.deliver(end_stamped[5:8] + 1)
    fleet.set(stamps="end")
    fleet.night(end_stamped[5:8] + 1, 2)
    assert fleet.readings()["value"].iloc[5] == pytest.approx(end_stamped["A"].iloc[5] + 1)


def test_a_days_total_fills_the_day_and_never_replaces_its_intervals(fleet):
    truth = loads(3, "A")
    fleet.deliver(truth[:48])
    with pytest.raises(InvalidInput, match="Set `step` to P1D"):
        fleet.deliver(truth.resample("D").sum())
    fleet.deliver(truth.resample("D").sum(), step="P1D")
    fleet.run(3)
    assert fleet.readings()["value"][:48].tolist() == truth["A"][:48].tolist()
    assert fleet.totals()[0]["value"] == pytest.approx(truth["A"].sum())


def nem12_streams(stream_minutes, days):
    rows = ["100,NEM12,202602060000,MDP,RETAILER"]
    for suffix, minutes in stream_minutes.items():
        rows.append(f"200,NMI0000001,{''.join(stream_minutes)},1,{suffix},N1,M1,kWh,{minutes},")
        for number in days:
            values = loads(1, "A", f"{minutes}min", seed=number)["A"] * minutes / 30
            rows.append(f"300,{day(number).replace('-', '')},{','.join(map(str, values.round(3)))},A,,,20260206010000,")
    return "\n".join([*rows, "900"]).encode()


@pytest.mark.parametrize(
    ("later", "statuses"),
    [
        ({"E1": 5, "B1": 5}, {"B1": {"measured"}, "E1": {"measured"}}),  # a new meter with a finer step
        ({"E1": 30}, {"B1": {"estimated"}, "E1": {"measured"}}),  # one stream is late
        ({"E2": 30, "B2": 30}, {"B2": {"measured"}, "E2": {"measured"}}),  # a new meter with new streams
    ],
)
def test_a_market_file_whose_streams_change_overnight_counts_no_energy_twice(tmp_path, later, statuses):
    fleet = LocalFleet(tmp_path, step="PT30M", timezone="Australia/Brisbane")
    fleet.night(nem12_streams({"E1": 30, "B1": 30}, range(21)), 21)
    for night in (21, 22):
        fleet.night(nem12_streams(later, [night]), night + 1)
    streams = fleet.readings(start=day(21)).groupby("channel")
    assert streams["status"].agg(set).to_dict() == statuses
    assert streams["value"].sum().to_numpy() == pytest.approx(2 * 48 * 1.5, rel=0.03)
