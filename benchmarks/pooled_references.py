"""Measure what `reference_meters: ["*"]` gains on long gaps.

    python benchmarks/pooled_references.py FILE.csv.gz [FILE.csv.gz ...]

Each file has the columns meter_id, timestamp and value, for meters that were read over the same weeks. From eight
weeks of them, each meter loses two gaps of three days. The figures are pooled ÷ alone, as means over the meters.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridseer.gaps.batch import fill_batch, place
from gridseer.gaps.options import FillOptions
from gridseer.readings import Readings

WINDOWS, WINDOW_DAYS, GAP_DAYS, GAPS = 4, 56, 3, 2
FEWEST_METERS, MOST_METERS, LEAST_READ_SHARE = 4, 20, 0.98


def windows(path: Path, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    long = pd.read_csv(path, parse_dates=["timestamp"], dtype={"meter_id": str})
    wide = long.pivot_table("value", "timestamp", "meter_id", dropna=False)
    per_day = pd.Timedelta("1D") // (wide.index[1] - wide.index[0])
    for first in rng.integers(len(wide) // per_day - WINDOW_DAYS, size=WINDOWS):
        window = wide.iloc[first * per_day : (first + WINDOW_DAYS) * per_day]
        window = window.loc[:, (window > 0).mean() > LEAST_READ_SHARE].iloc[:, :MOST_METERS]
        if window.shape[1] >= FEWEST_METERS:
            yield window


def errors(window: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Return, alone and pooled, each meter's RMSE and the error of its gaps' energy, per mean load."""
    truth, per_day = window.to_numpy().T, len(window) // WINDOW_DAYS
    hidden = np.zeros(truth.shape, bool)
    for row in hidden:
        for day in rng.integers(1, WINDOW_DAYS - GAP_DAYS, GAPS):
            row[day * per_day : (day + GAP_DAYS) * per_day] = True
    stamps = window.index.to_numpy("datetime64[s]")
    meters = [Readings(name, stamps, sent) for name, sent in zip(window, np.where(hidden, np.nan, truth), strict=True)]
    found = []
    for names in ([], ["*"]):
        options = FillOptions(kind="interval", reference_meters=names, replace_suspect=False)
        values = np.array([one.values for one in fill_batch([place(meter, options) for meter in meters], options)])
        misses = np.where(hidden, values - truth, np.nan) / np.nanmean(truth, axis=1, keepdims=True)
        found.append([np.sqrt(np.nanmean(misses**2, axis=1)), np.abs(np.nanmean(misses, axis=1))])
    return np.array(found)


def main() -> None:
    print(f"{'file':32}{'series':>8}{'RMSE':>8}{'energy':>8}")
    for path in map(Path, sys.argv[1:]):
        rng = np.random.default_rng(0)
        if found := [errors(window, rng) for window in windows(path, rng)]:
            joined = np.concatenate(found, axis=2)
            alone, pooled = joined.mean(axis=2)
            print(f"{path.name:32}{joined.shape[2]:8}{pooled[0] / alone[0]:8.3f}{pooled[1] / alone[1]:8.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
