import numpy as np
import pytest

from gridseer.columns.dates import dates_from_numbers, read_dates


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2025-4-3 0:15", "2025-04-03T00:15"),
        ("2025/04/03", "2025-04-03"),
        ("2025年4月3日 14时30分", "2025-04-03T14:30"),
        ("20250403T143000", "2025-04-03T14:30"),
        ("03.04.2025 14:30", "2025-04-03T14:30"),
        ("13/04/25", "2025-04-13"),
        ("4/13/2025 12:05 AM", "2025-04-13T00:05"),
        ("4/13/2025 12:05:00 PM", "2025-04-13T12:05"),
        ("Thu, 3 Apr 2025 2pm", "2025-04-03T14:00"),
        ("April 3rd, 2025", "2025-04-03"),
        ("3. März 2025", "2025-03-03"),
        ("03-APR-25", "2025-04-03"),
        ("2025-04-03 24:00", "2025-04-04"),
        ("2025-04-03 00:14:59.999", "2025-04-03T00:15"),
        ("2025-04", "2025-04-01"),
        ("04/2025", "2025-04-01"),
    ],
)
def test_usual_spellings(text, moment):
    assert read_dates([text]).times[0] == np.datetime64(moment)


@pytest.mark.parametrize(("zone", "hours"), [("Z", 0), ("+05:30", 5.5), (" -0500", -5), ("+01", 1), (" CEST", 2)])
def test_an_offset_is_kept_beside_the_clock_as_written(zone, hours):
    dates = read_dates([f"2025-04-03T10:00:00{zone}"])
    assert (dates.times[0], dates.utc_offset_seconds[0]) == (np.datetime64("2025-04-03T10:00"), hours * 3600)


@pytest.mark.parametrize("text", ["2025-02-30", "0001-01-01", "9999-12-31", "2025-04-03 25:00", "1.2.10", "12:30"])
def test_impossible_dates_are_stray(text):
    assert read_dates(["2025-04-03", text]).stray == [1]


def test_one_date_decides_the_order_for_its_column():
    assert read_dates(["03/04/2025", "13/04/2025"]).times[0] == np.datetime64("2025-04-03")
    assert read_dates(["03/04/2025", "04/13/2025"]).times[0] == np.datetime64("2025-03-04")


def test_an_open_order_is_left_to_the_caller():
    days = ["01/04/2025", "02/04/2025", "03/04/2025"]
    assert "`day_first`" in read_dates(days).ambiguity[1]
    assert read_dates(days, day_first=False).times[2] == np.datetime64("2025-03-04")


def test_a_short_year_that_may_come_first_is_not_guessed():
    assert "year" in read_dates([f"25-04-{day}" for day in range(13, 25)]).ambiguity[1]


@pytest.mark.parametrize("number", [20250403, 45750, 1743638400, 1743638400000])
def test_numbers_that_stand_for_dates(number):
    assert dates_from_numbers(np.array([float(number)])).times[0] == np.datetime64("2025-04-03")
