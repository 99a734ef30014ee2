"""The signs of a clock change in stamps that come without a zone or UTC offsets."""

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

# The Sundays on which Europe, North America, Australia and New Zealand change: a month and its earliest day.
FORWARD_SUNDAYS = ((3, 25), (3, 8), (10, 1), (9, 24))
BACK_SUNDAYS = ((10, 25), (11, 1), (4, 1))
SKIPPED_HOURS = (1, 2, 3)
LATEST_REPEATED_SECONDS = 4 * HOUR_SECONDS
# With more gaps of an hour than this, and one more for so many stamps, one can fall on such a Sunday by chance.
FEW_HOLES, STAMPS_PER_HOLE = 2, 2000
_WEEK_DAYS = 7


def could_be_skipped(hour_starts: IntArray) -> BoolArray:
    """Whether some zone's clocks skip the hour that starts at each of these times."""
    days, clocks = np.divmod(hour_starts, DAY_SECONDS)
    return _is_one_of(days, FORWARD_SUNDAYS) & np.isin(clocks, np.multiply(SKIPPED_HOURS, HOUR_SECONDS))


def check_skipped_hour(seconds: IntArray, numbered: bool) -> list[Finding]:
    """Without a zone, the hour that spring skips would be filled with energy. Takes a whole file's sorted stamps."""
    step = infer_step_seconds(seconds)
    if step > HOUR_SECONDS:
        return []
    holes = seconds[:-1][np.diff(seconds) == HOUR_SECONDS + step] + step
    # Where stamps end their intervals, the hole starts a step later.
    skipped = could_be_skipped(holes) | could_be_skipped(holes - step)
    if numbered:  # the day lacks its last hour instead
        ends_early = (holes - step) % DAY_SECONDS == DAY_SECONDS - HOUR_SECONDS
        skipped |= ends_early & _is_one_of((holes - step) // DAY_SECONDS, FORWARD_SUNDAYS)
    if not skipped.any():
        return []
    day = ((holes[skipped][0] - step) // DAY_SECONDS).astype("datetime64[D]")
    cause = f"No meter has readings for one hour of {day}, when clocks go forward"
    if len(holes) <= FEW_HOLES + len(seconds) // STAMPS_PER_HOLE:
        raise needs_timezone(cause)
    message = needs_timezone(f"{cause}; it was taken as a gap").detail
    return [Finding(code="possible_clock_change", message=message, fields=["timezone"])]


def refuse_repeated_hour(seconds: IntArray, has_energy: BoolArray) -> None:
    """Without a zone, one pass of the hour that autumn repeats would be lost."""
    repeated = pd.Series(seconds).duplicated(keep=False).to_numpy()
    days = np.unique(seconds[repeated & has_energy] // DAY_SECONDS)
    for day in days[_is_one_of(days, BACK_SUNDAYS)].tolist():
        clocks = seconds[repeated & (seconds // DAY_SECONDS == day)] % DAY_SECONDS
        if np.ptp(clocks) <= HOUR_SECONDS and 0 < clocks.max() <= LATEST_REPEATED_SECONDS:
            raise needs_timezone(f"An hour comes twice on {np.datetime64(day, 'D')}, when clocks go back")


def needs_timezone(cause: str) -> InvalidInput:
    return InvalidInput(
        f"{cause}. Set `timezone` to the meters' zone, such as Europe/Lisbon, or to UTC if their clock never changes.",
        "timezone_needed",
        fields=["timezone"],
    )


def _is_one_of(days: IntArray, sundays: tuple[tuple[int, int], ...]) -> BoolArray:
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    month, day = months.astype(np.int64) % 12 + 1, (dates - months).astype(np.int64) + 1
    in_its_week = [(month == own) & (day >= first) & (day < first + _WEEK_DAYS) for own, first in sundays]
    return np.asarray(np.is_busday(dates, weekmask="Sun") & np.any(in_its_week, axis=0))
