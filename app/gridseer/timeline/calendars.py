"""Which days are holidays and which are working days, by country or by the caller's own dates."""

from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache
from typing import Annotated, NamedTuple

import holidays
import numpy as np
from pydantic import AfterValidator, StringConstraints

from gridseer.arrays import BoolArray, IntArray, TimeArray

SATURDAY = 5
# The years for which the `holidays` package has rules.
FIRST_CALENDAR_YEAR, LAST_CALENDAR_YEAR = 1900, 2100


@cache
def _subdivisions() -> dict[str, list[str]]:
    return holidays.list_supported_countries()


def _known_country(code: str) -> str:
    country, _, subdivision = code.upper().partition("-")
    if country not in _subdivisions():
        raise ValueError(f"{code!r} is not a country with a holiday calendar. Use an ISO 3166 code: CN, GB, US-CA.")
    spellings = {name.upper(): name for name in _subdivisions()[country]}
    if subdivision and subdivision not in spellings:
        known = ", ".join(_subdivisions()[country]) or "none"
        raise ValueError(f"{country} has no subdivision {subdivision!r}. Leave it out, or use one of: {known}.")
    return f"{country}-{spellings[subdivision]}" if subdivision else country


Country = Annotated[str, StringConstraints(min_length=2, max_length=40), AfterValidator(_known_country)]


class DayTypes(NamedTuple):
    holiday: BoolArray
    working: BoolArray


def weekdays(days: TimeArray) -> IntArray:
    """Return 0 for Monday to 6 for Sunday."""
    return (days.astype("datetime64[D]").astype(np.int64) + 3) % 7


def day_types(days: TimeArray, country: str | None = None, extra_holidays: Iterable[date] = ()) -> DayTypes:
    """Mark holidays and working days. A weekend day worked in exchange for a holiday, as in China, is working."""
    days = days.astype("datetime64[D]")
    holiday = np.isin(days, np.array(list(extra_holidays), "datetime64[D]"))
    working = weekdays(days) < SATURDAY
    if country:
        years = days.astype("datetime64[Y]").astype(np.int64) + 1970
        for year in np.unique(years[(years >= FIRST_CALENDAR_YEAR) & (years <= LAST_CALENDAR_YEAR)]):
            public, worked = _public_calendar(country, int(year))
            holiday |= np.isin(days, public)
            working = np.where(years == year, np.isin(days, worked), working)
    return DayTypes(holiday, working & ~holiday)


@lru_cache(maxsize=512)
def _public_calendar(code: str, year: int) -> tuple[TimeArray, TimeArray]:
    """Return a year's public holidays and its working days."""
    country, _, subdivision = code.partition("-")
    # A make-up workday in December can belong to the next year's New Year holiday.
    calendar = holidays.country_holidays(country, subdiv=subdivision or None, years=[year, year + 1])
    days = np.arange(f"{year}", f"{year + 1}", dtype="datetime64[D]")
    public = np.array([day for day in calendar if day.year == year], "datetime64[D]")
    return public, days[[calendar.is_working_day(day) for day in days.tolist()]]
