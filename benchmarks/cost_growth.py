"""Processor time and peak memory of training a cost model on 500 and on 5,000 generated projects of 100 columns.

python -m benchmarks.cost_growth [--rows 5000]
"""

import argparse
import resource
import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridseer.columns.table import Table
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.train import train

SMALL_ROWS, COLUMNS = 500, 100
MAX_TIME_RATIO, MAX_PEAK_MB = 15, 2000


def generated_projects(rows: int) -> Table:
    """Eight columns drive the cost, with a curve and an interaction among them. The noise alone is an 8.3 % error."""
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 0.5, (rows, COLUMNS))
    log_costs = logs[:, :5] @ [0.9, 0.6, 0.4, 0.3, 0.2] + logs[:, 5] * logs[:, 6] + 0.3 * np.sin(4 * logs[:, 7])
    frame = pd.DataFrame(np.exp(logs)).add_prefix("size_")
    return Table(frame.assign(cost=np.exp(log_costs + rng.normal(0, 0.1, rows))))


def measure(rows: int) -> tuple[float, float]:
    """Return the seconds, and the process's peak megabytes so far."""
    table, start = generated_projects(rows), time.process_time()
    with threadpool_limits(1):
        summary = train(table, CostOptions(), lambda stage, share: None).summary
    seconds = time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{rows:>6,} rows: {seconds:5.1f} s, {peak_mb:5.0f} MB, error {summary['metrics']['error_percent']} %")
    return seconds, peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000, help="the larger table's")
    rows = parser.parse_args().rows
    (small_seconds, _), (large_seconds, peak_mb) = measure(SMALL_ROWS), measure(rows)
    ratio = large_seconds / small_seconds
    print(f"{ratio:.1f} times the time (at most {MAX_TIME_RATIO}), in {peak_mb:.0f} MB (at most {MAX_PEAK_MB})")
    sys.exit(ratio > MAX_TIME_RATIO or peak_mb > MAX_PEAK_MB)


if __name__ == "__main__":
    main()
