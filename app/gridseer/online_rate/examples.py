"""A generated fleet, for the demo model and the manual. No real meter is behind it."""

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.timeline.calendars import day_types

# Meters on the first day, and the share of them that has no signal on a quiet day.
DISTRICTS = {"north": (1_800, 0.004), "harbour": (900, 0.007), "hills": (400, 0.009)}
STORM_CHANCE = 0.1


def example_fleet(days: int = 240, seed: int = 0) -> pd.DataFrame:
    """A growing fleet that sags at weekends, loses meters two days after a storm warning, and has one outage."""
    random = np.random.default_rng(seed)
    dates = np.datetime64("2025-01-06") + np.arange(days)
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
