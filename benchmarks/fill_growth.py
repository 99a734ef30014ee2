"""Show how gap fill's time and memory grow, from one meter-year of quarter-hours to ten.

    python benchmarks/fill_growth.py

The readings are generated. A tenth are hidden singly, and each month also loses a day.
"""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

from gridseer.gaps.fill import fill_readings
from gridseer.gaps.options import FillOptions
from gridseer.readings import Kind, Readings

PER_DAY = 96
CASES = [("interval", "auto"), ("interval", "lowess"), ("interval", "vee"), ("register", "auto")]


def generated_meter(years: int, kind: Kind) -> Readings:
    rng, steps = np.random.default_rng(0), np.arange(years * 365 * PER_DAY)
    load = (1.5 + np.sin(steps * 2 * np.pi / PER_DAY)) * rng.gamma(20, 0.05, len(steps))
    values = np.cumsum(load) if kind == "register" else load
    values[(rng.random(len(steps)) < 0.1) | (steps // PER_DAY % 30 == 15)] = np.nan
    return Readings("generated", np.datetime64("2016-01-01T00:00:00") + steps * 900, values)


def measure(readings: Readings, options: FillOptions) -> tuple[float, float]:
    """Return CPU seconds and peak megabytes, from separate runs since tracing slows the work."""
    start = time.process_time()
    fill_readings(readings, options)
    seconds = time.process_time() - start
    tracemalloc.start()
    fill_readings(readings, options)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak_bytes / 1e6


def main() -> None:
    print(f"{'kind':9}{'method':8}{'1 year':>18}{'10 years':>20}{'growth':>16}")
    for kind, method in CASES:
        options = FillOptions(kind=kind, method=method)
        (one_s, one_mb), (ten_s, ten_mb) = (measure(generated_meter(years, kind), options) for years in (1, 10))
        print(
            f"{kind:9}{method:8}{one_s:7.2f} s {one_mb:5.0f} MB{ten_s:9.2f} s {ten_mb:5.0f} MB"
            f"{ten_s / one_s:8.1f}× {ten_mb / one_mb:5.1f}×"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
