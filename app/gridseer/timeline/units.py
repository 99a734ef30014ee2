"""Lengths of time in seconds, numbers for days, and the years that gridseer accepts."""

from datetime import date, datetime
from typing import TypeVar

MINUTE_SECONDS = 60
HOUR_SECONDS = 3_600
DAY_SECONDS = 86_400
YEAR_SECONDS = 31_556_952  # the mean Gregorian year
MONTH_SECONDS = YEAR_SECONDS // 12

EPOCH = datetime(1970, 1, 1)
FIRST_YEAR, LAST_YEAR = 1900, 2200

Dated = TypeVar("Dated", bound=date)


def day_number(day: date) -> int:
    """Days count from 1970."""
    return day.toordinal() - EPOCH.toordinal()


def date_of(day: int) -> date:
    return date.fromordinal(EPOCH.toordinal() + int(day))


def in_supported_years(moment: Dated) -> Dated:
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"The year {moment.year} is outside {FIRST_YEAR} to {LAST_YEAR}. Correct the date.")
    return moment
