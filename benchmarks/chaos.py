"""Kills, freezes and outages of server, workers, steps, PostgreSQL and S3, at random moments of every kind of job.

python -m benchmarks.chaos [FAULTS] [SEED]

It stops at the first job that is lost, doubled or stranded, or whose result differs from that of a calm round.
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.support.chaos import FAULTS_A_ROUND, Chaos
from tests.support.cluster import running_cluster


def main(fault_count=200, seed=0):
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="chaos-") as folder, running_cluster(Path(folder)) as cluster:
        chaos = Chaos(cluster, seed)
        while (remaining := fault_count - chaos.faults.total()) > 0:
            chaos.round(min(FAULTS_A_ROUND, remaining))
            minutes = (time.monotonic() - start) / 60
            print(f"{chaos.faults.total():4} faults {len(chaos.caller.accepted):4} jobs {minutes:5.1f} min", flush=True)
        chaos.check_nothing_is_doubled_or_left()
    for (target, fault), count in sorted(chaos.faults.items()):
        print(f"{target:10} {fault:10} {count:3}")
    print("Nothing was lost, doubled or stranded.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
