"""Numbers and dates as people read them, in a report, on a page or on a terminal."""

import math
import re
from datetime import date, timedelta

from gridseer.training import Task, VersionFacts

SMALLEST_PLAIN, LARGEST_PLAIN = 1e-5, 1e15  # beyond these, a number is written with an exponent
YEAR_LIKE = re.compile(r"^(−?\d),(\d{3})(?!,)")
LEAST_CHANCE = 0.01
LEAST_POINTS = 0.001
PERCENTS_WITH_A_DECIMAL = (10, 20)
MOST_LOG_ERROR = 20
SPACE = "\N{NO-BREAK SPACE}"


def figure(value: float, digits: int = 4) -> str:
    """Round to significant digits, but never within the whole part."""
    if value == 0:
        return "0"
    if not SMALLEST_PLAIN <= abs(value) < LARGEST_PLAIN:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(places, 0)}f}"


def significant(value: float, digits: int = 6) -> float:
    """Round as `figure` does, for a spreadsheet."""
    return round(value, 0) if abs(value) >= 10**digits else float(f"{value:.{digits}g}")


def measured(value: float, digits: int = 3) -> str:
    """Write a figure for print: with a true minus, and no comma in four digits, which may be a year."""
    return YEAR_LIKE.sub(r"\1\2", figure(value, digits).replace("-", "−"))


def number(value: float, digits: int = 3) -> str:
    """Write as `measured` does, without trailing zeros."""
    return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", measured(value, digits))


def percent(value: float) -> str:
    lowest, highest = PERCENTS_WITH_A_DECIMAL
    return f"{measured(value, 3 if lowest <= abs(value) < highest else 2)}{SPACE}%"


def share(fraction: float) -> str:
    return f"{100 * fraction:.0f}{SPACE}%"


def chance(probability: float) -> str:
    """No forecast is certain, so rounding mustn't make one look it."""
    if probability < LEAST_CHANCE:
        return f"<{SPACE}{share(LEAST_CHANCE)}"
    if probability > 1 - LEAST_CHANCE:
        return f">{SPACE}{share(1 - LEAST_CHANCE)}"
    return share(probability)


def points(error: float) -> str:
    """Write an error in points of the rate, where less than 0.0001 is nothing."""
    return measured(round(error, 4), 3 if error >= 1 else 1 if error < LEAST_POINTS else 2)


def day(iso: str | date) -> str:
    when = date.fromisoformat(str(iso)[:10])
    return f"{when.day} {when:%b %Y}".replace(" ", SPACE)


def days_until(start: date, end: date) -> str:
    """Write a period by its first and last days. `end` is the day after the last."""
    return f"{day(start)} to {day(end - timedelta(days=1))}"


def weekday(iso: str) -> str:
    when = date.fromisoformat(iso[:10])
    return f"{when:%a} {when.day} {when:%b}".replace(" ", SPACE)


def day_and_time(iso: str) -> str:
    """Midnight, and a date with no time, are written as the day alone."""
    time = iso[11:16]
    return day(iso) if time in ("", "00:00") else f"{day(iso)}, {time}"


def rate(value: float, scale: str = "fraction") -> str:
    return f"{100 * value if scale == 'fraction' else value:.2f}{SPACE}%"


def energy(value: float) -> str:
    """A bill's energy keeps its decimals however large it is, so that a column of them lines up."""
    return f"{value:,.2f}" if abs(value) >= 1 else figure(value, 2)


def energy_unit(unit: str, kind: str) -> str:
    return f"{unit}h" if unit and kind == "power" else unit


def reading(value: float | None) -> str:
    """Six digits tell any two readings apart, and spare a fill its other ten."""
    return "" if value is None else number(value, 6)


def for_typing(iso: str) -> str:
    """Write a moment for a form, from which it is read back: 2026-02-24 06:00, with any UTC offset."""
    return f"{iso[:10]} {iso[11:16]}{iso[19:]}"


def counted(count: int, thing: str, things: str = "") -> str:
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def as_typed(value: object) -> str:
    """Show a user's own value in full, without the separators that would make a year look odd."""
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def held_out_error(task: Task, summary: VersionFacts) -> str:
    """A cost's error is kept as a mean log ratio, and a rate's in points for the day ahead."""
    if task == "project-cost":
        return percent(100 * math.expm1(min(summary["error"], MOST_LOG_ERROR)))
    return f"{points(summary['error'])} points"
