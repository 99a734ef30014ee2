from datetime import date

import holidays
import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from gridseer.timeline.calendars import Country, day_types


def days(*dates):
    return np.array(dates, "datetime64[D]")


def test_chinas_make_up_workdays_are_working_days():
    holiday, working = day_types(days("2024-02-04", "2024-02-12", "2024-02-24", "2024-02-26"), "CN")
    assert holiday.tolist() == [False, True, False, False]
    assert working.tolist() == [True, False, False, True]


def test_a_subdivision_adds_its_own_holidays():
    st_andrews_day = days("2026-11-30")
    assert day_types(st_andrews_day, "GB-SCT").holiday[0]
    assert not day_types(st_andrews_day, "GB-ENG").holiday[0]


def test_the_weekend_is_the_countrys_own():
    assert day_types(days("2026-01-09", "2026-01-11"), "SA").working.tolist() == [False, True]


def test_own_dates_need_no_country():
    holiday, working = day_types(days("2026-01-05", "2026-01-06"), extra_holidays=[date(2026, 1, 6)])
    assert holiday.tolist() == [False, True]
    assert working.tolist() == [True, False]


def test_years_beyond_the_calendar_keep_plain_weekends():
    assert day_types(days("0001-01-01", "9999-12-26"), "CN").working.tolist() == [True, False]


@pytest.mark.parametrize("code", ["XX", "US-ZZ", "../x", "China!"])
def test_unknown_countries_are_refused(code):
    with pytest.raises(ValidationError):
        TypeAdapter(Country).validate_python(code)


def test_every_listed_subdivision_is_accepted_however_it_is_capitalised():
    for country, subdivisions in holidays.list_supported_countries(include_aliases=False).items():
        for code in (f"{country}-{subdivision}" for subdivision in subdivisions):
            assert TypeAdapter(Country).validate_python(code.lower()) == code
    assert day_types(days("2026-08-12"), "AU-Brisbane").holiday.tolist() == [True]  # the Royal Queensland Show
