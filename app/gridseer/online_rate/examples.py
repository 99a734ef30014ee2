"""A generated fleet, for the demo model and the manual. No real meter is behind it."""

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.timeline.calendars import day_types
from gridseer.timeline.runs import Runs

# Meters on the first day, and the share of them that has no signal on a quiet day.
DISTRICTS = {"north": (1_800, 0.004), "harbour": (900, 0.007), "hills": (400, 0.009)}
STORM_CHANCE = 0.1
FIRST_DAY = np.datetime64("2025-01-06")
METERS_PER_FEEDER, CONCENTRATOR_METERS = 50, 8


def example_fleet(days: int = 240, seed: int = 0) -> pd.DataFrame:
    """A growing fleet that sags at weekends, loses meters two days after a storm warning, and has one outage."""
    random = np.random.default_rng(seed)
    dates = FIRST_DAY + np.arange(days)
    storm_warnings = np.where(random.random(days) < STORM_CHANCE, random.uniform(1, 3, days), 0).round(1)
    storm_damage = 0.005 * np.concatenate([[0, 0], storm_warnings[:-2]])
    outage = 0.08 * (np.arange(days) == days // 3)
    counts: dict[str, IntArray] = {}
    no_signal, weak_signal = np.zeros(days, dtype=int), np.zeros(days, dtype=int)
    for district, (first_size, quiet_share) in DISTRICTS.items():
        expected = first_size + random.poisson(first_size / 1_500, days).cumsum()
        drift = np.exp(0.04 * random.normal(size=days).cumsum() * np.hanning(days))
        silent = random.binomial(expected, quiet_share * drift + storm_damage + outage)
        partial = random.binomial(expected - silent, np.where(day_types(dates).working, 0.003, 0.008))
        counts |= {f"expected_{district}": expected, f"online_{district}": expected - silent - partial}
        no_signal, weak_signal = no_signal + silent, weak_signal + partial
    expected = np.sum([counts[f"expected_{district}"] for district in DISTRICTS], axis=0)
    online = expected - no_signal - weak_signal
    return pd.DataFrame(
        {
            "date": dates.astype(str),
            "online_rate": (online / expected).round(6),
            "expected_online": expected,
            "actual_online": online,
            "no_signal": no_signal,
            "weak_signal": weak_signal,
            "under_repair": random.poisson(6, days),
            "storm_warning": storm_warnings,
            "temperature_c": (12 - 9 * np.cos(np.arange(days) / 58) + random.normal(0, 2, days)).round(1),
            **counts,
        }
    )


def example_outages(meters: int = 300, days: int = 240, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A roster and its log of missed days, which ends three days into the failure of a concentrator.

    Meters drop a few readings now and then, and more rarely fall silent, for long in the case of a worn one.
    """
    random = np.random.default_rng(seed)
    roster = pd.DataFrame(
        {
            "meter_id": [f"M{number:06d}" for number in range(meters)],
            "group": [f"feeder-{number // METERS_PER_FEEDER + 1}" for number in range(meters)],
            "daily_energy": random.lognormal(2.2, 0.5, meters).round(1),
        }
    )
    blips, outages = round(0.006 * meters * days), round(0.001 * meters * days)
    failed = random.integers(meters, size=outages)
    lengths = np.where(failed % 3 == 0, random.geometric(0.06, outages), random.geometric(0.5, outages))
    silences = Runs(random.integers(days, size=outages), lengths)
    concentrator = Runs(np.full(CONCENTRATOR_METERS, days - 3), np.full(CONCENTRATOR_METERS, 3))
    parts = [
        (random.integers(meters, size=blips), random.integers(days, size=blips), 0.98),
        (np.repeat(failed, lengths), silences.members, 0.0),
        (np.repeat(np.arange(CONCENTRATOR_METERS), 3), concentrator.members, 0.0),
    ]
    log = pd.concat(pd.DataFrame({"meter": meter, "day": day, "completeness": share}) for meter, day, share in parts)
    log = log[log["day"] < days].groupby(["day", "meter"], as_index=False).min()
    return roster, pd.DataFrame(
        {
            "meter_id": roster["meter_id"].to_numpy()[log["meter"]],
            "date": (FIRST_DAY + log["day"].to_numpy()).astype(str),
            "completeness": log["completeness"],
        }
    )
