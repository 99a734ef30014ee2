import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gridseer.gaps.ledger import Ledger
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import Status
from gridseer.gaps.totals import total_of
from tests.gaps.meters import DAY, MONDAY, changed, dial, fill, holds, household, office, readings, scaled, without

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LOAD = office()
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri"]
TARIFF = {
    "bands": [
        {"name": "peak", "days": WEEKDAYS, "start": "16:00", "end": "19:00"},
        {"name": "night", "start": "23:00", "end": "07:00"},
    ]
}


@pytest.mark.parametrize(("kind", "sent"), [("interval", LOAD), ("power", 2 * LOAD), ("register", dial(LOAD))])
def test_every_kind_gives_the_same_energy_bands_and_demand(kind, sent):
    total = fill(sent, kind, tariff=TARIFF, holidays=["2026-01-07"]).total
    times = pd.date_range(MONDAY, periods=len(LOAD), freq="30min")
    peak = (times.day_of_week < 5) & times.hour.isin([16, 17, 18]) & (times.normalize() != "2026-01-07")
    night = (times.hour < 7) | (times.hour == 23)
    expected = {"peak": LOAD[peak].sum(), "night": LOAD[night].sum(), "other": LOAD[~peak & ~night].sum()}
    assert {band["name"]: band["value"] for band in total["bands"]} == pytest.approx(expected)
    assert total["lower"] == total["value"] == total["upper"] == pytest.approx(LOAD.sum())
    assert (total["billable"], total["estimated_share"]) == (True, 0)
    assert total["demand"]["value"] == total["demand"]["upper"] == pytest.approx(2 * LOAD.max())
    assert (total["demand"]["measured"], total["demand"]["at"]) == (True, times[LOAD.argmax()].isoformat())
    assert total["bands"][0]["demand"]["value"] == pytest.approx(2 * LOAD[peak].max())


def test_bands_follow_the_meters_clock_through_a_change():
    hours = pd.date_range("2026-10-24", "2026-10-26", freq="h", tz="Europe/London", inclusive="left")
    meter = readings(np.ones(len(hours)), stamps=hours.tz_localize(None))
    total = fill(meter, timezone="Europe/London", tariff={"bands": TARIFF["bands"][1:]}).total
    assert [band["value"] for band in total["bands"]] == [17, 32]


def test_steps_longer_than_the_bands_hold_the_bill_unless_bands_are_whole_days():
    days = readings(np.full(14, 24.0), freq="D")
    assert holds(fill(days, tariff=TARIFF)) == ["step_spans_bands"]
    filled = fill(days, tariff={"bands": [{"name": "week", "days": WEEKDAYS, "end": "24:00"}]})
    assert (holds(filled), [band["value"] for band in filled.total["bands"]]) == ([], [240, 96])


def test_empty_steps_add_nothing_and_hold_the_bill():
    filled = fill(without(LOAD, slice(100, 110)), max_gap="PT1H")
    assert filled.total["value"] == pytest.approx(LOAD.sum() - LOAD[100:110].sum())
    assert holds(filled) == ["gap_too_long"]


def test_80_percent_bounds_of_a_sum_and_of_demand_hold_about_80_percent():
    sums, demands = [], []
    for seed in range(50):
        true = household(28, seed)
        total = fill(without(true, slice(-4 * DAY, None)), period={"start": "2026-01-29", "end": "2026-02-02"}).total
        demand, true = total["demand"], true[-4 * DAY :]
        sums.append(total["lower"] <= true.sum() <= total["upper"])
        demands.append([demand["lower"] <= 2 * true.max() <= demand["upper"], demand["value"] / (2 * true.max())])
        assert (total["estimated_share"], demand["measured"]) == (1, False)
    assert 0.68 <= np.mean(sums) <= 0.94
    assert np.mean(demands, axis=0) == pytest.approx([0.8, 1], abs=0.15)


def test_a_known_total_is_exact_and_only_a_part_of_it_has_bounds():
    sent = without(dial(LOAD), slice(9 * DAY - 20, 9 * DAY + 20))
    whole, part = (
        fill(sent, "register").total,
        fill(sent, "register", period={"start": MONDAY, "end": "2026-01-14"}).total,
    )
    assert whole["lower"] == whole["upper"] == pytest.approx(LOAD.sum())
    assert part["lower"] < part["value"] < part["upper"]
    assert whole["estimated_share"] == pytest.approx(LOAD[9 * DAY - 21 : 9 * DAY + 20].sum() / LOAD.sum())


@pytest.mark.parametrize(("kind", "sent"), [("interval", LOAD), ("register", dial(LOAD))])
def test_a_stored_ledger_totals_any_period_as_a_new_fill_would(kind, sent):
    sent = without(sent, slice(400, 500), 600)
    stored = pd.DataFrame(vars(fill(sent, kind).ledger)).query("'2026-01-14' <= starts < '2026-01-20'")
    ledger = Ledger(**{name: column.to_numpy() for name, column in stored.items()})
    fresh = fill(sent, kind, period={"start": "2026-01-14", "end": "2026-01-20"}, tariff=TARIFF)
    assert total_of(ledger, FillOptions(kind=kind, tariff=TARIFF)) == fresh.total


places = st.builds(lambda first, count: slice(first, first + count), st.integers(1, 700), st.integers(30, 200))
loads = st.builds(lambda make, seed: make(21, seed), st.sampled_from([household, office]), st.integers(0, 99))


@given(loads, places, st.sampled_from(["gap", "zeros", "frozen dial"]), st.sampled_from([None, True, False]))
def test_known_energy_is_neither_made_nor_lost(load, place, fault, replace):
    place = slice(place.start, place.stop + DAY)
    held_back = changed(changed(load, place.stop, load[place.start : place.stop + 1].sum()), place, 0)
    sent = {"gap": without(held_back, place), "zeros": held_back, "frozen dial": dial(held_back)}[fault]
    kind = "register" if fault == "frozen dial" else "interval"
    filled = fill(sent, kind, method="like_day", replace_suspect=replace, tariff=TARIFF)
    assert filled.total["value"] == pytest.approx(load.sum())
    assert sum(band["value"] for band in filled.total["bands"]) == pytest.approx(load.sum())
    assert (filled.total["demand"]["value"] < 4 * load.max()) == filled.total["billable"] == (replace is not False)


@given(
    loads,
    st.lists(
        st.tuples(places, st.sampled_from([np.nan, 0, 1000, -1, 0.02]), st.sampled_from([9999, -1, 70])), max_size=3
    ),
    st.sampled_from(["interval", "power", "register"]),
    st.sampled_from([None, True, False]),
)
def test_what_was_sent_can_always_be_recovered(load, faults, kind, replace):
    sent = dial(load) if kind == "register" else load
    for place, factor, code in faults:
        sent = changed(scaled(sent, place, factor), place.stop + 9, code)
    filled = fill(sent, kind, method="linear", replace_suspect=replace)
    recovered = filled.values.copy()
    for record in filled.fills:
        recovered[record["index"] : record["index"] + record["count"]] = np.array(record.get("original"), float)
    assert_array_equal(recovered, sent)
    assert not (filled.total["billable"] and (filled.status >= Status.SUSPECT)[1:].any())
