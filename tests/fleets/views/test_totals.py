import pytest

from gridseer.access.keys import LOCAL_USER
from gridseer.errors import Conflict
from gridseer.events.feed import read_feed
from gridseer.fleets.records.periods import BillingPeriod, close_period
from gridseer.fleets.views.totals import AdjustmentsQuery, adjustments
from tests.fleets.local import day, loads

TARIFF = {"bands": [{"name": "peak", "start": "16:00", "end": "20:00"}]}


def test_totals_by_band_and_month_add_up_and_keep_their_runs_tariff(fleet):
    truth = loads(30)
    fleet.set(tariff=TARIFF)
    fleet.night(truth, 30)
    fleet.set()
    fleet.run(30)
    january, february = fleet.totals(run=1, by="month", meter_id="B")
    assert (str(january["end"]), february["value"]) == ("2026-02-01", pytest.approx(truth.loc["2026-02", "B"].sum()))
    peak = truth.loc["2026-01", "B"].between_time("16:00", "19:00").sum()
    assert {band["name"]: band["value"] for band in january["bands"]}["peak"] == pytest.approx(peak)
    assert "bands" not in fleet.totals()[0]
    by_day = fleet.totals(by="day")
    assert len(by_day) == 90 and fleet.totals(by="day", offset=25, limit=40) == by_day[25:65]


def test_a_period_that_is_not_settled_yet_is_not_billable(fleet):
    fleet.night(loads(3), 3)
    assert [total["holds"] for total in fleet.totals(end=day(4))] == [["period_not_settled"]] * 3


def test_changes_to_a_closed_period_are_adjustments(fleet):
    def close(start, end):
        return close_period(fleet.store.db, fleet.name, BillingPeriod(start=day(start), end=day(end)), "tester")

    truth = loads(21)
    fleet.night(truth, 21)
    period = close(0, 14)
    for start, end in ((10, 20), (14, 22)):
        with pytest.raises(Conflict):
            close(start, end)
    fleet.deliver(truth.loc[day(13) : day(14), ["B"]] + 0.125)
    fleet.night(loads(15, "N").loc[day(12) :], 21)
    items = adjustments(fleet.as_of(), period, AdjustmentsQuery())["items"]
    assert [(one["meter_id"], one["steps"]) for one in items] == [("N", 48), ("B", 24)]
    assert items[1]["difference"] == pytest.approx(3) and items[0]["closed"]["value"] == 0
    events = read_feed(fleet.store.db, LOCAL_USER, 0, 100)["items"]
    assert [event["data"]["steps"] for event in events if event["type"] == "closed_period.changed"] == [72]
    fleet.withdraw(2)
    fleet.withdraw(3)
    fleet.run(21)
    assert adjustments(fleet.as_of(), period, AdjustmentsQuery())["items"] == []
