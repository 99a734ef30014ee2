"""Read a number, date or length of time as a person types it, into the form that validation expects.

Each raises ValueError with the remedy, for text that it can't read or could read in two ways.
"""

import re

from gridseer.columns.cells import shown, tidy, to_number

SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3600, "hr": 3600, "minute": 60, "min": 60, "second": 1}
SECONDS_IN |= {"w": 604_800, "d": 86_400, "h": 3600, "s": 1}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_AMOUNT_AND_UNIT = re.compile(r"([\d.,]+) ?([a-z]*)")


def typed_number(text: str, maximum: float | None = None) -> str:
    """A field that can't pass 1 is a fraction, so there 80, 80 % and P80 all mean 0.8."""
    digits = tidy(text).casefold().removesuffix("days").removesuffix("day").removeprefix("p")
    try:
        number = to_number(digits)
    except ValueError as error:
        raise ValueError(f"{error}. Write it like 98.5 or 1234") from None
    if number != number:
        raise ValueError(f"{shown(text)} is not a number. Write it like 98.5, or leave it empty")
    is_fraction = maximum is not None and maximum <= 1
    if (is_fraction and (number > 1 or "%" in digits)) or ("%" in digits and 0 < number <= 1):
        number /= 100
    return f"{number:.15g}"


def typed_moment(text: str, day_first: bool | None = None) -> str:
    """Return an ISO 8601 date, with its time unless that is midnight."""
    from gridseer.columns.dates import read_dates  # NumPy would slow the command line's help

    if _ISO_DATE.fullmatch(text):
        return text
    column = read_dates([text], day_first)
    if column.ambiguity:
        raise ValueError(f"{shown(text)} could have its day or its month first. Name the month, like 3 Apr 2026")
    if column.stray or not column.filled:
        raise ValueError(f"{shown(text)} is not a date. Write it like 31 Dec 2026")
    moment, offset_seconds = str(column.times[0]), float(column.utc_offset_seconds[0])
    if offset_seconds != offset_seconds:
        return moment.removesuffix("T00:00:00")
    hours, minutes = divmod(abs(int(offset_seconds)) // 60, 60)
    return f"{moment}{'-' if offset_seconds < 0 else '+'}{hours:02}:{minutes:02}"


def typed_time(text: str) -> str:
    found = re.fullmatch(r"(\d\d?)(?:[:.h](\d\d))?(?::00)?", text)
    if not found:
        raise ValueError(f"{shown(text)} is not a time of day. Write it like 02:30, on the 24-hour clock")
    return f"{found[1]:0>2}:{found[2] or '00'}"


def typed_duration(text: str, usual_unit: str = "") -> str:
    """Return an ISO 8601 duration. A bare number is in `usual_unit`, where the field has one."""
    if text.upper().startswith("P") or ":" in text:
        return text.upper()
    found = _AMOUNT_AND_UNIT.fullmatch(tidy(text).casefold())
    unit = (found[2] or usual_unit) if found else ""
    unit_seconds = SECONDS_IN.get(unit) or SECONDS_IN.get(unit.removesuffix("s"))
    if not found or not unit_seconds:
        raise ValueError(f"{shown(text)} is not a length of time. Write it like 14 days, 6 hours or 30 minutes")
    return f"PT{round(to_number(found[1]) * unit_seconds)}S"
