"""A generated fleet and its nightly deliveries, for the demo and the tests. No real meter is behind it."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import pandas as pd

from gridseer.timeline.calendars import SATURDAY, weekdays

FIRST_DAY, FIRST_RUN, LAST_RUN = date(2025, 11, 24), date(2026, 2, 9), date(2026, 3, 2)
# Every third day at first, which keeps the demo's start short, and then every day.
MORNINGS = pd.date_range(FIRST_RUN, LAST_RUN, freq="3D").union(pd.date_range(end=LAST_RUN, periods=7))
STEPS_A_DAY = 24
METERS_A_DISTRICT = 12
# The chance that a meter of each district misses part of a day.
DROPOUT_CHANCES = {"north": 0.01, "harbour": 0.02, "hills": 0.04}
LATE_SHARE, LATE_DAYS = 0.5, 2
ERROR_CODE = 6553.5


def example_roster() -> list[dict[str, str]]:
    numbers = range(1, METERS_A_DISTRICT + 1)
    return [{"meter_id": f"{group}-{number:02}", "group": group} for group in DROPOUT_CHANCES for number in numbers]


def example_nights(seed: int = 0) -> Iterator[tuple[date, pd.DataFrame]]:
    """Give each morning with the hourly kWh that came in the night. The first brings the weeks before it."""
    random = np.random.default_rng(seed)
    loads = _loads(random)
    arrivals = _arrivals(loads, random)
    loads.loc["2026-02-24":"2026-02-26", "north-02"] = 0  # away, or a dead meter: a person must say
    loads.loc["2026-02-17 18:00", "harbour-09"] = ERROR_CODE
    loads.loc["2026-02-20":, "hills-03"] = np.nan
    loads.loc["2026-02-28":, "harbour-01":"harbour-05"] = np.nan  # their collector is down
    corrected = loads.loc["2026-01-28", ["north-01"]] * 0.9
    for morning in MORNINGS:
        sent = [loads.where(arrivals == morning), *([corrected] if morning == pd.Timestamp("2026-02-12") else [])]
        rows = pd.concat(table.stack().dropna() for table in sent).round(3)
        yield morning.date(), pd.DataFrame({"kwh": rows}).reset_index()


def _loads(random: np.random.Generator) -> pd.DataFrame:
    stamps = pd.date_range(FIRST_DAY, LAST_RUN, freq="h", inclusive="left", name="timestamp")
    meters = pd.Index([entry["meter_id"] for entry in example_roster()], name="meter_id")
    hours, is_weekend = stamps.hour.to_numpy()[:, None], (weekdays(stamps.to_numpy()) >= SATURDAY)[:, None]
    morning, evening = random.normal(7.5, 0.7, len(meters)) + 2 * is_weekend, random.normal(19, 1, len(meters))
    shape = 0.25 + 0.5 * np.exp(-(((hours - morning) / 1.3) ** 2)) + np.exp(-(((hours - evening) / 2.2) ** 2))
    values = shape * random.uniform(0.5, 1.6, len(meters)) * random.lognormal(0, 0.2, shape.shape)
    return pd.DataFrame(values, stamps, meters)


def _arrivals(loads: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Return the morning on which each reading arrives. Of those that drop out, some come late and some never."""
    days = (LAST_RUN - FIRST_DAY).days
    chances = np.repeat(list(DROPOUT_CHANCES.values()), METERS_A_DISTRICT)
    delays = np.zeros(loads.shape)
    for day, meter in np.argwhere(random.random((days, len(chances))) < chances):
        first, end = day * STEPS_A_DAY + np.sort(random.choice(STEPS_A_DAY + 1, 2, replace=False))
        delays[first:end, meter] = LATE_DAYS if random.random() < LATE_SHARE else days
    due = (
        np.datetime64(FIRST_DAY + timedelta(days=1))
        + np.arange(len(loads))[:, None] // STEPS_A_DAY
        + delays.astype(int)
    )
    mornings = np.append(MORNINGS.to_numpy("datetime64[s]"), np.datetime64("NaT", "s"))
    return pd.DataFrame(mornings[np.searchsorted(mornings, due)], loads.index, loads.columns)
