from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from gridseer.online_rate.examples import example_outages
from gridseer.online_rate.tabulation.missed import missed_log
from gridseer.online_rate.tabulation.options import RosterEntry
from gridseer.online_rate.worklist.energy import daily_energy
from gridseer.online_rate.worklist.options import WorklistOptions
from gridseer.online_rate.worklist.outages import offline_days
from gridseer.online_rate.worklist.worklist import DailyEnergy, worklist
from gridseer.readings import Readings
from tests.online_rate.fleets import codes

START = date(2025, 1, 6)


def log_of(outages, days, roster=()):
    """Each outage is a meter, its first day, its length and its completeness."""
    rows = [
        (meter, np.datetime64(START) + first + n, share) for meter, first, days, share in outages for n in range(days)
    ]
    frame = pd.DataFrame(rows, columns=["meter_id", "date", "completeness"])
    return missed_log([RosterEntry(**one) for one in roster], frame, START, START + timedelta(days - 1))


def listed(log, energy=None, **options):
    return worklist(log, WorklistOptions(**options), energy)


def example_log(days, meters=1_000):
    roster, missed = example_outages(meters, 300)
    entries = [RosterEntry(**row) for row in roster.to_dict("records")]
    return missed_log(entries, missed, START, START + timedelta(days - 1))


def test_it_learns_that_a_silent_meter_outlasts_one_that_only_drops_readings():
    outages = [(f"s{day}", day, 9, 0.0) for day in range(200)] + [(f"p{day}", day, 4, 0.9) for day in range(200)]
    answer = listed(log_of(outages, 200))
    by_name = {meter["meter_id"]: meter for meter in answer["meters"]}
    fresh, older = by_name["s199"], by_name["p196"]
    assert (fresh["days_offline"], older["days_offline"]) == (1, 4)
    assert fresh["rank"] < older["rank"]
    assert fresh["expected_days_lost"] == pytest.approx(7, abs=0.6)
    assert older["expected_days_lost"] == pytest.approx(0, abs=0.6)
    assert fresh["return_probability"] < 0.1 < 0.9 < older["return_probability"]
    assert answer["ranking"]["days_saved"] > answer["ranking"]["days_saved_longest_first"]


def test_where_it_cannot_beat_longest_first_it_uses_that_rule():
    dying = [(f"d{day}", day, 200 - day, 0.0) for day in range(0, 200, 2)]
    answer = listed(log_of(dying, 200))
    assert answer["ranking"]["rule"] == "longest_first"
    assert answer["ranking"]["mornings"] > 50
    assert [meter["days_offline"] for meter in answer["meters"]] == list(range(200, 0, -2))


def test_a_log_too_short_to_learn_from_expects_long_outages_to_go_on():
    answer = listed(log_of([("new", 5, 1, 0.0), ("old", 0, 6, 0.0)], 6))
    old, new = answer["meters"]
    assert (old["meter_id"], answer["ranking"]["mornings"]) == ("old", 0)
    assert 7 > old["expected_days_lost"] > 4 > new["expected_days_lost"] > 0
    assert "at least 6 days" in old["reason"]


def test_expected_days_and_chances_of_return_come_true_on_average():
    whole = example_log(300)
    offline = offline_days(whole)
    said, came = [], []
    for days in range(180, 290, 10):
        rows = np.flatnonzero(offline.days == whole.first_day + days - 1)
        further = {whole.meter_ids[offline.meters[row]]: min(offline.further_days[row], 7) for row in rows}
        for meter in listed(whole.between(whole.first_day, whole.first_day + days - 1))["meters"]:
            said.append((meter["expected_days_lost"], meter["return_probability"]))
            came.append((further[meter["meter_id"]], further[meter["meter_id"]] < 7))
    assert np.mean(said, axis=0) == pytest.approx(np.mean(came, axis=0), rel=0.15)
    assert np.corrcoef(np.array(said)[:, 0], np.array(came)[:, 0])[0, 1] > 0.6


def test_what_is_known_of_a_day_does_not_depend_on_later_days():
    short, long = (offline_days(example_log(days)) for days in (150, 300))
    np.testing.assert_allclose(
        short.inputs(np.arange(len(short.days))), long.inputs(np.flatnonzero(long.days <= short.days.max())), atol=1e-9
    )


def test_meters_that_failed_together_are_one_visit():
    answer = listed(example_log(300), visits=3)
    (incident,) = answer["incidents"]
    assert (incident["rank"], incident["group"], incident["offline_since"]) == (1, "feeder-1", "2025-10-30")
    assert set(incident["meter_ids"]) == {f"M00000{number}" for number in range(8)}
    assert [meter["rank"] for meter in answer["meters"]] == [1] * 8 + [2, 3]
    assert answer["meters_offline"] > 10


def test_failures_as_many_as_on_any_day_are_no_incident():
    outages = [(f"{day}-{number}", day, 1, 0.0) for day in range(60) for number in range(5)]
    assert not listed(log_of(outages, 60, [{"meter_id": one[0], "group": "city"} for one in outages]))["incidents"]


def test_energy_follows_the_share_of_each_day_that_was_lost():
    log = log_of([("a", 7, 1, 0.25), ("a", 8, 2, 0.0)], 10)
    (meter,) = listed(log, {"a": DailyEnergy(8.0, "kWh")})["meters"]
    assert (meter["energy_unmeasured"], meter["energy_unit"], meter["offline_since"]) == (22, "kWh", "2025-01-13")
    assert meter["expected_energy_lost"] == pytest.approx(8 * meter["expected_days_lost"])


def test_a_removed_meter_is_not_listed_and_a_moved_one_is_in_its_new_district():
    roster = [
        {"meter_id": "gone", "removed": "2025-01-10"},
        {"meter_id": "moved", "group": "east", "removed": "2025-01-10"},
        {"meter_id": "moved", "group": "west", "installed": "2025-01-10"},
    ]
    answer = listed(log_of([("gone", 2, 8, 0.0), ("moved", 2, 8, 0.0), ("stray", 9, 2, 0.0)], 10, roster))
    assert [(one["meter_id"], one["group"], one["days_offline"]) for one in answer["meters"]] == [
        ("moved", "west", 8),
        ("stray", None, 1),
    ]
    assert codes(answer) == {"not_in_roster", "not_in_service", "outside_period"}


def test_a_late_row_that_completes_a_day_takes_it_off_the_list():
    assert listed(log_of([("a", 4, 1, 0.0), ("a", 4, 1, 1.0)], 5))["meters"] == []


def test_an_empty_list_says_when_the_log_ends():
    assert listed(log_of([], 5))["findings"] == []
    assert [one["at"] for one in listed(log_of([("a", 1, 1, 0.0)], 5))["findings"]] == ["2025-01-07"]


def test_daily_energy_follows_a_change_of_step():
    minutes = np.r_[np.full(96, 30), np.full(192, 15)]
    stamps = np.datetime64("2025-01-01", "s") + 60 * (np.cumsum(minutes) - minutes)
    assert daily_energy([Readings("a", stamps, minutes / 60)], "interval").amount == pytest.approx(24)


HALF_HOURS = np.tile([0.25, 0.75], 24 * 3)


@pytest.mark.parametrize(
    ("values", "unit", "kind", "energy"),
    [
        (HALF_HOURS, "kWh", None, (24, "kWh")),
        (2 * HALF_HOURS, "kW", None, (24, "kWh")),
        (2 * HALF_HOURS, "", "power", (24, "")),
        (5_000 + np.cumsum(HALF_HOURS), "kWh", None, (24, "kWh")),
        ((9_970 + np.cumsum(HALF_HOURS)) % 10_000, "", "register", (24, "")),
        (np.full(144, 5_000.0), "kWh", None, None),
        (HALF_HOURS, "V", None, None),
    ],
)
def test_daily_energy_is_the_same_whatever_the_kind_of_reading(values, unit, kind, energy):
    readings = Readings("a", np.datetime64("2025-01-01", "s") + 1_800 * np.arange(144), values, unit=unit)
    assert daily_energy([readings], kind) == (energy and (pytest.approx(energy[0], rel=0.02), energy[1]))
