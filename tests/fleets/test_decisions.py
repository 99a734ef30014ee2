import pytest

from gridseer.errors import InvalidInput
from tests.fleets.local import day, loads


@pytest.fixture
def sent(fleet):
    """Two meters read zero: A for three days and B for one."""
    sent = loads(25)
    sent.loc[day(20) : day(22), "A"] = sent.loc[day(21), "B"] = 0
    fleet.night(sent, 25)
    return sent


def test_the_queue_puts_the_most_energy_first(fleet, sent):
    first, second = fleet.exceptions()
    assert (first["meter_id"], first["start"][:10], first["end"][:10]) == ("A", day(20), day(23))
    assert second["meter_id"] == "B" and second["energy_at_stake"] == pytest.approx(36, rel=0.05)
    assert [total["billable"] for total in fleet.totals()] == [False, False, True]


@pytest.mark.parametrize(
    ("action", "values", "energy", "status"),
    [("accept", [], 0, "measured"), ("replace", [], 36, "estimated"), ("enter", [0.5] * 24, 12, "estimated")],
)
def test_a_decision_frees_the_bill_in_the_next_run_until_it_is_undone(fleet, sent, action, values, energy, status):
    span = fleet.exceptions()[1]
    number = fleet.decide("B", span["start"], span["end"], action, values=values)["decision"]
    assert fleet.exceptions()[1]["decision"] == number
    fleet.run(25)
    [total] = fleet.totals(meter_id="B", start=day(21), end=day(22))
    assert total["billable"] and total["value"] == pytest.approx(energy, rel=0.1)
    assert set(fleet.changes()["status"]) == {status} and len(fleet.exceptions()) == 1
    fleet.undo(number)
    fleet.run(25)
    assert fleet.readings().equals(fleet.readings(run=1)) and fleet.exceptions()[1]["start"] == span["start"]
    told = fleet.history("B", span["start"])
    assert [value["cause"] for value in told["published"]] == ["first_published", "decision", "decision_undone"]
    assert (told["decisions"][0]["by"], told["decisions"][0]["undone"]["run"]) == ("tester", 3)
    assert fleet.history("B", span["start"], run=2)["decisions"][0]["undone"] is None


def test_a_new_reading_overrules_a_decision_and_a_repeated_one_does_not(fleet, sent):
    fleet.decide("B", day(21), day(22), "enter", values=[0.5] * 24)
    fleet.night(sent.loc[day(21) :], 25)
    assert set(fleet.readings(meter_id="B", start=day(21), end=day(22))["method"]) == {"entered"}
    fleet.night(loads(25).loc[day(21), ["B"]], 25)
    assert set(fleet.readings(meter_id="B")["status"]) == {"measured"}


@pytest.mark.parametrize(
    ("start", "end", "values", "message"),
    [
        (day(21), day(22), [1.0], "1 entries for 24 steps"),
        (day(24), day(26), [1.0], "published steps"),
        (day(22), day(21), [1.0], "a later `end`"),
        (f"{day(21)}T00:30", day(22), [1.0], "where steps of PT1H begin"),
    ],
)
def test_a_decision_that_fits_no_steps_is_refused(fleet, sent, start, end, values, message):
    with pytest.raises(InvalidInput, match=message):
        fleet.decide("B", start, end, "enter", values=values)
