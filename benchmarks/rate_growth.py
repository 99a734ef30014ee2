"""CPU time to train on five generated years of 5 districts, and of 50.

python -m benchmarks.rate_growth
"""

import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridseer.columns.table import Table
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.train import train

DAYS = 5 * 365
MAX_TIME_RATIO = 15


def district(number: int) -> pd.DataFrame:
    """A growing district with a drifting share of silent meters, and more partial ones at weekends."""
    random = np.random.default_rng(number)
    dates = pd.date_range("2021-01-01", periods=DAYS, unit="s")
    expected = random.integers(200, 3_000) + random.poisson(0.3, DAYS).cumsum()
    silent = random.binomial(expected, 0.008 * np.exp(0.02 * random.normal(size=DAYS).cumsum()))
    partial = random.binomial(expected - silent, np.where(dates.day_of_week >= 5, 0.008, 0.003))
    counts = {
        "expected": expected,
        "silent": silent,
        "partial": partial,
        "online_rate": 1 - (silent + partial) / expected,
    }
    return pd.DataFrame(counts, dtype=float).assign(date=dates, district=f"district {number}")


def training_seconds(districts: int) -> float:
    table = Table(pd.concat(map(district, range(districts)), ignore_index=True))
    start = time.process_time()
    train(table, RateOptions(), lambda stage, share: None)
    seconds = time.process_time() - start
    print(f"{districts} districts: {seconds:.1f} s")
    return seconds


if __name__ == "__main__":
    with threadpool_limits(1):
        few, many = training_seconds(5), training_seconds(50)
    print(f"Ratio: {many / few:.2f} (at most {MAX_TIME_RATIO})")
    sys.exit(many / few > MAX_TIME_RATIO)
