"""Numbers as people read them, on a page or a terminal."""

import math

from gridseer.training import Summary, Task

SIGNIFICANT_DIGITS = 4


def figure(value: float) -> str:
    """Round to four significant digits, but never within the whole part."""
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{SIGNIFICANT_DIGITS}g}"
    places = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
    return f"{value:,.{max(places, 0)}f}"


def chance(probability: float) -> str:
    """No forecast is certain, so rounding mustn't make one look it."""
    return "< 1 %" if probability < 0.01 else "> 99 %" if probability > 0.99 else f"{100 * probability:.0f} %"


def held_out_error(task: Task, summary: Summary) -> str:
    """A cost's error is kept as a mean log ratio, and a rate's in points for the day ahead."""
    error = summary["error"]
    return f"{100 * math.expm1(min(error, 20)):,.1f} %" if task == "project-cost" else f"{error:.3f} points"
