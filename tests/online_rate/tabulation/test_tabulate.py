import numpy as np
import pandas as pd
import pytest

from gridseer.errors import GridseerError
from gridseer.online_rate.tabulation.options import RosterEntry, TabulateOptions
from gridseer.online_rate.tabulation.tabulate import tabulate
from gridseer.readings import Quality, Readings
from tests.online_rate.fleets import codes, model_of


def meter(name, days=3, missing=(), start="2025-01-01", **fields):
    """Hourly readings without the `missing` hours."""
    hours = np.delete(np.arange(round(24 * days)), list(missing))
    return Readings(name, np.datetime64(start, "s") + 3_600 * hours, np.ones(len(hours)), **fields)


def counts(readings, roster=(), timezone=None, **options):
    table = tabulate(readings, TabulateOptions(**options), [RosterEntry(**one) for one in roster], None, timezone)
    return [(row["expected"], row["online"], row["silent"], row["partial"]) for row in table["rows"]]


def test_counts_agree_with_a_plain_count_by_day():
    random = np.random.default_rng(0)
    gone = (random.random((30, 20, 24)) < 0.01) | (random.random((30, 20, 1)) < 0.1)
    gone[:, 0] = False
    sent = 24 - gone.sum(axis=2)
    readings = [meter(str(index), 20, np.flatnonzero(mask)) for index, mask in enumerate(gone)]
    assert counts(readings) == [(30, (day == 24).sum(), (day == 0).sum(), (day % 24 > 0).sum()) for day in sent.T]


def test_a_silent_meter_stays_expected_unless_it_is_retired():
    readings = [meter("steady", 40), meter("dead", 2), meter("late", 35, start="2025-01-06")]
    assert [row[0] for row in counts(readings)] == [2] * 5 + [3] * 35
    assert codes(tabulate(readings, TabulateOptions())) == {"long_silent"}
    expected = [row[0] for row in counts(readings, retire_after_days=30)]
    assert expected == [2] * 5 + [3] * 27 + [2] * 8
    assert [row[2] for row in counts(readings, retire_after_days=3)][:7] == [0, 0, 1, 1, 1, 0, 0]


def test_an_outage_of_the_whole_fleet_is_a_rate_of_zero():
    assert counts([meter("a", 3, range(24, 48))], last_day="2025-01-04") == [(1, 1, 0, 0), (1, 0, 1, 0)] * 2


def test_a_roster_decides_who_is_expected():
    roster = [{"meter_id": "a", "removed": "2025-01-03"}, {"meter_id": "mute", "installed": "2025-01-02"}]
    assert counts([meter("a")], roster) == [(1, 1, 0, 0), (2, 1, 1, 0), (1, 0, 1, 0)]


def test_a_roster_may_spell_an_id_in_another_case():
    assert counts([meter("ab1", 1)], [{"meter_id": "AB1"}]) == [(1, 1, 0, 0)]


def test_a_meter_can_move_and_a_group_with_none_expected_has_no_rate():
    roster = [
        RosterEntry(meter_id="a", group="east", removed="2025-01-02"),
        RosterEntry(meter_id="a", group="west", installed="2025-01-02"),
    ]
    table = tabulate([meter("a", 2), meter("b", 2)], TabulateOptions(), roster, {"b": "west"})
    rows = [(row["group"], row["expected"], row["online_rate"]) for row in table["rows"]]
    assert rows == [("east", 1, 1), ("west", 1, 1), ("east", 0, None), ("west", 2, 1)]
    assert codes(table) == {"not_in_roster"}


def test_nulls_estimates_and_repeats_are_not_readings():
    nulls, estimated = meter("nulls", 1), meter("estimated", 1, quality=np.full(24, Quality.ESTIMATED, np.uint8))
    nulls.values[3] = np.nan
    repeats = Readings("repeats", np.repeat(nulls.timestamps[:12], 2), np.ones(24))
    assert counts([nulls, estimated, repeats]) == [(3, 0, 1, 2)]
    assert counts([nulls, estimated, repeats], min_completeness=0.9) == [(3, 1, 1, 1)]


def test_each_meter_has_its_own_step_and_counts_once():
    daily = Readings("daily", np.datetime64("2025-01-01T06", "s") + 86_400 * np.arange(5), np.ones(5))
    assert counts([daily, meter("a", 5), meter("a", 5, [3], channel="export")]) == [(2, 2, 0, 0)] * 5


def test_days_that_the_export_cuts_are_left_out():
    table = tabulate([meter("a", 3, start="2025-01-01T09")], TabulateOptions())
    assert [row["date"] for row in table["rows"]] == ["2025-01-02", "2025-01-03"]
    assert [finding["at"] for finding in table["findings"]] == ["2025-01-01", "2025-01-04"]


@pytest.mark.parametrize("start", ["2025-03-29", "2025-10-25"])
@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Berlin", "America/Nuuk"])
@pytest.mark.parametrize("stamps", ["wall", "offsets", "utc"])
def test_a_day_on_which_the_clocks_change_can_be_complete(start, zone, stamps):
    times = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days=3), freq="30min", tz=zone)[:-1]
    wall, utc = (part.to_numpy("datetime64[s]") for part in (times.tz_localize(None), times.tz_convert(None)))
    offsets = {"wall": None, "offsets": (wall - utc).astype(int), "utc": np.zeros(len(utc), int)}[stamps]
    readings = Readings("a", utc if stamps == "utc" else wall, np.ones(len(utc)), offsets)
    assert counts([readings], timezone=None if stamps == "offsets" else zone) == [(1, 1, 0, 0)] * 3


def at_minutes(name, *stretches):
    """Each stretch is a number of days and the minutes between its readings."""
    spacings = np.concatenate([np.full(round(days * 1_440 / minutes), 60 * minutes) for days, minutes in stretches])
    return Readings(name, np.datetime64("2025-01-01", "s") + np.cumsum(spacings) - spacings, np.ones(len(spacings)))


@pytest.mark.parametrize(
    "stretches",
    [[(3, 30), (7, 15)], [(7, 15), (3, 30)], [(8.5, 60), (1.5, 5)], [(7, 1_440), (3, 30)], [(5, 15), (5, 10)]],
)
def test_a_change_of_step_leaves_every_day_complete(stretches):
    readings = at_minutes("a", *stretches)
    assert counts([readings]) == [(1, 1, 0, 0)] * 10
    holed = readings.take(np.arange(len(readings.values)) != len(readings.values) - 5)
    assert counts([holed]) == [(1, 1, 0, 0)] * 9 + [(1, 0, 0, 1)]


def test_a_meter_that_gets_one_reading_through_a_day_is_partial():
    assert counts([at_minutes("a", (2, 30), (10, 1_440), (1, 30))])[2:12] == [(1, 0, 0, 1)] * 10


@pytest.mark.parametrize("code", [65_535, 6_553.5, -9_999, 4_294_967_295, 99_999.9])
def test_a_day_of_codes_is_silent_but_one_such_reading_among_its_like_is_true(code):
    coded, large = meter("coded"), meter("large")
    coded.values[24:48] = code
    large.values[:] = code + np.arange(72) - 30
    assert counts([coded, large]) == [(2, 2, 0, 0), (2, 1, 1, 0), (2, 2, 0, 0)]
    assert codes(tabulate([coded], TabulateOptions())) == {"no_data_code"}


def test_the_district_that_an_export_names_is_used():
    rows = tabulate([meter("a", 1, group="east"), meter("b", 1, group="west")], TabulateOptions())["rows"]
    assert [row["group"] for row in rows] == ["east", "west"]


def test_its_rows_train_as_they_are():
    random = np.random.default_rng(1)
    readings = [meter(str(index), 70, np.flatnonzero(random.random(70 * 24) < 0.003)) for index in range(40)]
    groups = {str(index): "east" if index % 2 else "west" for index in range(40)}
    rows = tabulate(readings, TabulateOptions(), groups=groups)["rows"]
    answer = model_of(pd.DataFrame(rows)).forecast(rows)
    assert (answer["meters_expected"], len(answer["districts"])) == (40, 2)


@pytest.mark.parametrize(
    ("readings", "roster", "options", "words"),
    [
        ([], [], {}, "no readings"),
        ([meter("a")], [{"meter_id": "a"}] * 2, {}, "twice"),
        ([meter("a")], [], {"first_day": "2026-01-01"}, "first_day"),
        ([meter("a", step_seconds=7 * 86_400)], [], {}, "less than once a day"),
        (
            [meter(str(index)) for index in range(600)],
            [],
            {"first_day": "1900-01-01", "last_day": "2199-01-01"},
            "limits",
        ),
    ],
)
def test_what_cannot_be_counted_is_refused(readings, roster, options, words):
    with pytest.raises(GridseerError, match=words):
        counts(readings, roster, **options)
