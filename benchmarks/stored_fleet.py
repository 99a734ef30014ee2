"""One night of a stored fleet on real processes: a delivery and a run, after five weeks of generated quarter-hours.

python -m benchmarks.stored_fleet growth    2,000 and 20,000 meters: time, peak memory and storage
python -m benchmarks.stored_fleet workers   20,000 meters on PostgreSQL: one worker held to a core, then two
python -m benchmarks.stored_fleet year      200 meters: a fleet's first nights, beside those after a year of runs
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.fleet_growth import PeakMemory, cpu_seconds
from tests.fleets.local import FIRST_DAY
from tests.support.backends import Postgres
from tests.support.calls import ok
from tests.support.fleets import ServedFleet
from tests.support.processes import Process, Server, wait_until

STEPS_A_DAY, HISTORY_DAYS, GAP_SHARE = 96, 35, 0.05
DAYS_EARLIER = 728  # than the tests' first day, so that a year of nights has ended
NEW_FLEETS, NIGHTS_TIMED = 3, 5
MAX_TIME_RATIO, MAX_PEAK_MB, LEAST_SPEEDUP, MAX_SLOWDOWN = 10, 2000, 1.5, 1.5


def day_file(meters: int, day: int, gap_share: float) -> bytes:
    """A day of households as CSV. Some of them lose up to 12 hours."""
    sizes, rng = np.random.default_rng(0).uniform(0.5, 3, (meters, 1)), np.random.default_rng([1, day])
    steps = np.arange(STEPS_A_DAY)
    values = (0.1 + 0.3 * np.exp(-(((steps / 4 - 19) / 3) ** 2))) * sizes * rng.lognormal(0, 0.3, (meters, STEPS_A_DAY))
    since_gap = steps - rng.integers(1, 46, (meters, 1))
    absent = (since_gap >= 0) & (since_gap < rng.integers(4, 49, (meters, 1))) & (rng.random((meters, 1)) < gap_share)
    meter, step = np.nonzero(~absent)
    stamps = np.datetime64(FIRST_DAY, "m") + 15 * ((day - DAYS_EARLIER) * STEPS_A_DAY + steps)
    columns = {
        "meter_id": pa.array([f"M{number:06}" for number in range(meters)]).take(meter),
        "timestamp": pa.array(np.datetime_as_string(stamps)).take(step),
        "kwh": values[~absent].round(3),
    }
    file = BytesIO()
    pyarrow.csv.write_csv(pa.table(columns), file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return file.getvalue()


class Nights:
    def __init__(self, server: Server, meters: int, past_gap_share: float = GAP_SHARE / 10, first_day: int = 0) -> None:
        """By default the history has a tenth of a night's gaps, which keeps a large fleet's first run short."""
        self.server, self.meters, self.today = server, meters, first_day + HISTORY_DAYS
        self.fleet = ServedFleet(server.client, step="PT15M", target=0.9)
        for day in range(first_day, self.today):
            self.fleet.result(self.fleet.start_delivery(day_file(meters, day, past_gap_share)))
        self._finish(self.fleet.start_run(self.today - DAYS_EARLIER))

    def _finish(self, job: dict) -> dict:
        while job["status"] in ("queued", "running"):
            job = ok(self.server.client.get(f"/v1/jobs/{job['id']}", params={"wait": 60}))
        return self.fleet.result(job)

    def wait_for_upkeep(self) -> None:
        """Real nights are a day apart, so none waits for the compaction after the one before."""

        def is_idle() -> bool:
            time.sleep(0.3)
            return all(job["finished_at"] for job in ok(self.server.client.get("/v1/jobs?limit=3"))["items"])

        wait_until(is_idle, 3600)

    def night(self) -> float:
        file = day_file(self.meters, self.today, GAP_SHARE)
        self.today += 1
        started = time.perf_counter()
        self._finish(self.fleet.start_delivery(file))
        self.run = self._finish(self.fleet.start_run(self.today - DAYS_EARLIER))
        seconds = time.perf_counter() - started
        statuses = self.run["statuses"]
        if not statuses["estimated"] or sum(statuses.values()) < self.meters * STEPS_A_DAY:
            raise SystemExit(f"The run published {statuses}.")
        return seconds


def rested_night(nights: Nights, *others: Nights) -> float:
    for fleet in (nights, *others):
        fleet.wait_for_upkeep()
    return nights.night()


def stored_bytes(data_dir: Path) -> int:
    return sum(path.stat().st_size for path in (data_dir / "fleets").rglob("*.parquet"))


def weighed_fleet(server: Server, meters: int) -> tuple[Nights, float]:
    """Load a fleet and run one night. Return it with the most memory that either took."""
    loading = PeakMemory(server)
    loading.start()
    nights = Nights(server, meters)
    nights.wait_for_upkeep()
    loading.stop.set()
    memory, cpu_before, bytes_before = PeakMemory(server), cpu_seconds(server), stored_bytes(server.data_dir)
    memory.start()
    nights.night()
    memory.stop.set()
    cpu, added = cpu_seconds(server) - cpu_before, stored_bytes(server.data_dir) - bytes_before
    print(
        f"{meters:>6,} meters  {cpu:6.1f} CPU-s  {nights.run['examined']:,} examined  peak {memory.megabytes:.0f} MB "
        f"({loading.megabytes:.0f} for the history)  {added / meters:,.0f} bytes a meter",
        flush=True,
    )
    return nights, max(memory.megabytes, loading.megabytes)


def growth(meters: int) -> None:
    """The larger fleet is weighed alone. The two are timed in turns, since a shared machine's speed drifts."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "large")) as server:
        large, peak = weighed_fleet(server, meters)
        large.wait_for_upkeep()
        with Server(Path(folder, "small")) as other_server:
            small, _ = weighed_fleet(other_server, meters // 10)
            pairs = [(rested_night(small, large), rested_night(large, small)) for _ in range(NIGHTS_TIMED)]
    short, long = np.median(pairs, axis=0)
    print("Each pair's ratio:", *(f"{larger / smaller:.1f}" for smaller, larger in pairs))
    print(f"A night took {short:.1f} s, and {long:.1f} s for ten times the meters: {long / short:.1f} times as long.")
    if long / short > MAX_TIME_RATIO or peak > MAX_PEAK_MB:
        raise SystemExit(f"The targets are {MAX_TIME_RATIO} times and {MAX_PEAK_MB} MB.")


def workers(meters: int) -> None:
    with ExitStack() as stack:
        data_dir = Path(stack.enter_context(tempfile.TemporaryDirectory()), "data")
        url = stack.enter_context(Postgres()).new_database()
        server = stack.enter_context(Server(data_dir, "--no-worker", database_url=url))
        one, two = (Process(data_dir, "worker", prefix=["taskset", "-c", core], database_url=url) for core in "01")
        stack.enter_context(one)
        stack.enter_context(two)
        nights = Nights(server, meters)
        together = rested_night(nights)
        nights.wait_for_upkeep()
        two.kill_all()
        alone = nights.night()
    print(f"One worker {alone:.1f} s, two {together:.1f} s: {alone / together:.2f} times faster.")
    if alone / together < LEAST_SPEEDUP:
        raise SystemExit(f"The target is {LEAST_SPEEDUP} times.")


def year(meters: int, runs: int) -> None:
    """The old fleet takes turns with new ones on the same files, since a shared machine's speed drifts."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "old")) as server:
        old, pairs = Nights(server, meters, GAP_SHARE), []
        for _ in range(runs):
            old.night()
        for number in range(NEW_FLEETS):
            with Server(Path(folder, f"new-{number}")) as other_server:
                new = Nights(other_server, meters, GAP_SHARE, first_day=old.today - HISTORY_DAYS)
                pairs += [(rested_night(new, old), rested_night(old, new)) for _ in range(NIGHTS_TIMED)]
    first, last = np.median(pairs, axis=0)
    print("Each pair's ratio:", *(f"{later / early:.2f}" for early, later in pairs))
    print(f"A night took {first:.2f} s at first and {last:.2f} s after {runs} runs: {last / first:.2f} times as long.")
    if last / first > MAX_SLOWDOWN:
        raise SystemExit(f"The target is {MAX_SLOWDOWN} times.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["growth", "workers", "year"])
    parser.add_argument("--meters", type=int, help="the (larger) fleet's size")
    parser.add_argument("--runs", type=int, default=365, help="for `year`")
    given = parser.parse_args()
    if given.what == "year":
        year(given.meters or 200, given.runs)
    else:
        {"growth": growth, "workers": workers}[given.what](given.meters or 20_000)


if __name__ == "__main__":
    main()
