"""Time gap fill beside two LOWESS libraries, on meter-months of quarter-hours with a tenth hidden.

    python benchmarks/fill_peers.py

The readings are generated. The libraries are there for scale: they fit one fixed window, with no screening, tuning,
bounds or totals. All run in this process on one core.
"""

import time
from functools import partial

import fastlowess
import numpy as np
from statsmodels.nonparametric.smoothers_lowess import lowess
from threadpoolctl import threadpool_limits

from gridseer.arrays import FloatArray
from gridseer.gaps.fill import fill_readings
from gridseer.gaps.options import FillOptions, MethodName
from gridseer.readings import Readings

MONTHS, PER_DAY, WINDOW, HIDDEN_SHARE = 30, 96, 20, 0.1
STEPS = np.arange(31 * PER_DAY)


def by_statsmodels(month: FloatArray) -> FloatArray:
    return np.asarray(lowess(month, STEPS, frac=WINDOW / len(month), xvals=STEPS[np.isnan(month)]))


def by_fastlowess(month: FloatArray) -> FloatArray:
    known, steps = ~np.isnan(month), STEPS.astype(float)
    smoother = fastlowess.Lowess(WINDOW / len(month), delta=0.0, parallel=False)
    return np.interp(steps[~known], steps[known], smoother.fit(steps[known], month[known]).y)


def by_gridseer(method: MethodName, month: FloatArray) -> FloatArray:
    readings = Readings("generated", np.datetime64("2019-01-01T00:00:00") + STEPS * 900, month)
    return fill_readings(readings, FillOptions(kind="interval", method=method)).values[np.isnan(month)]


def main() -> None:
    rng = np.random.default_rng(0)
    truth = (1.5 + np.sin(STEPS * 2 * np.pi / PER_DAY)) * rng.gamma(20, 0.05, (MONTHS, len(STEPS)))
    hidden = rng.random(truth.shape) < HIDDEN_SHARE
    months = np.where(hidden, np.nan, truth)
    fillers = {
        "statsmodels": by_statsmodels,
        "fastlowess": by_fastlowess,
        "gridseer lowess": partial(by_gridseer, "lowess"),
        "gridseer auto": partial(by_gridseer, "auto"),
    }
    print(f"{'':16}{'CPU ms a month':>16}{'RMSE':>8}")
    for name, fill in fillers.items():
        fill(months[0])  # the first call loads code
        start = time.process_time()
        fills = np.concatenate([fill(month) for month in months])
        milliseconds = (time.process_time() - start) * 1000 / MONTHS
        print(f"{name:16}{milliseconds:16.1f}{np.sqrt(np.mean((fills - truth[hidden]) ** 2)):8.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
