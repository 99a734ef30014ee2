"""Nights: run a stored fleet for a fortnight of late, lost and corrected deliveries, and audit what it published."""

import io
import sys
import time
import uuid
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd
from gaps import DAY, linear
from service import Service

HISTORY_DAYS = 42
NIGHTS = 14
STEP, STEPS_A_DAY = pd.Timedelta("30min"), 48
TIMED_METERS = 2000


class Fleet:
    """A new fleet on the service. Readings are tables with a row for each time and a column for each meter."""

    def __init__(self, service: Service, start: pd.Timestamp) -> None:
        self.service, self.start, self.path = service, start, f"/v1/fleets/bench-{uuid.uuid4().hex[:12]}"
        service.call("PUT", self.path, {"kind": "interval", "step": "PT30M"})

    def deliver(self, export: bytes) -> None:
        self.service.finish(self.service.upload(f"{self.path}/deliveries", export))

    def run(self, today: pd.Timestamp) -> int:
        job = self.service.call("POST", f"{self.path}/runs", {"as_of": f"{today:%F}"})
        return self.service.finish(job)["result"]["run"]

    def table(self, route: str, **query: object) -> pd.DataFrame:
        answer = self.service.http.get(f"{self.path}/{route}", params=query).raise_for_status()
        table = pd.read_csv(io.BytesIO(answer.content), dtype={"meter_id": str}, float_precision="round_trip")
        table["timestamp"] = pd.to_datetime(table["timestamp"])
        return table.set_index(["timestamp", "meter_id"])[["value", "status"]].sort_index()

    def readings(self, today: pd.Timestamp, **query: object) -> pd.DataFrame:
        return self.table("readings", start=f"{self.start:%F}", end=f"{today:%F}", **query)


def as_export(readings: pd.DataFrame) -> bytes:
    long = readings.rename_axis(index="timestamp", columns="meter_id").stack().dropna().rename("kwh")
    return long.reset_index().to_csv(index=False).encode()


def real_meters(args: Namespace, rng: np.random.Generator) -> pd.DataFrame:
    long = pd.read_csv(args.data / "meters/interval_sgsc.csv.gz", parse_dates=["timestamp"], dtype={"meter_id": str})
    wide = long.pivot(index="timestamp", columns="meter_id", values="value")
    wide = wide.iloc[rng.integers(300) * STEPS_A_DAY :].iloc[: (HISTORY_DAYS + NIGHTS) * STEPS_A_DAY]
    wide = wide.loc[:, (wide > 0).mean() > 0.98]
    return wide.apply(lambda meter: linear(meter.to_numpy()).round(3))


def deliveries(truth: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[pd.Timestamp, pd.DataFrame]]:
    """Each morning and what came in the night. The first meter dies on the fourth night."""
    sent = [truth * np.nan for _ in range(NIGHTS + 3)]
    sent[0].iloc[: HISTORY_DAYS * STEPS_A_DAY] = truth.iloc[: HISTORY_DAYS * STEPS_A_DAY]
    for night in range(1, NIGHTS + 1):
        day = slice((HISTORY_DAYS + night - 1) * STEPS_A_DAY, (HISTORY_DAYS + night) * STEPS_A_DAY)
        for meter in range(night >= 4, truth.shape[1]):
            values = truth.iloc[day, meter].to_numpy(copy=True)
            fate = rng.choice(["whole", "late", "lost", "part", "corrected"], p=[0.84, 0.04, 0.03, 0.05, 0.04])
            if fate in ("late", "corrected"):
                sent[night + 2].iloc[day, meter] = values
            if fate == "part":
                values[10:26] = np.nan
            if fate not in ("late", "lost"):
                sent[night].iloc[day, meter] = (values * (1.1 if fate == "corrected" else 1)).round(3)
    for night in range(NIGHTS + 1):
        yield truth.index[0] + (HISTORY_DAYS + night) * DAY, sent[night]


def differing(before: pd.DataFrame, after: pd.DataFrame) -> pd.Index:
    return before.index[(before != after.loc[before.index]).any(axis=1)]


def audit(service: Service, truth: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    fleet, known = Fleet(service, truth.index[0]), truth * np.nan
    published, rates, before, settled = {}, {}, None, None
    for today, sent in deliveries(truth, rng):
        known = sent.combine_first(known)
        fleet.deliver(as_export(sent))
        run = fleet.run(today)
        now, past = fleet.readings(today), known[known.index < today]
        published[run] = today, now
        rates[f"{today - DAY:%F}"] = past.tail(STEPS_A_DAY).notna().all().mean()
        received = past.stack().dropna()
        yield "every step has a value", len(now) == past.size and now["value"].notna().all()
        yield "the latest reading stands", (now.loc[received.index, "value"] == received).all()
        yield "the rest is marked estimated", (now.drop(received.index)["status"] == "estimated").all()
        if before is not None:
            moved = differing(before, now)
            yield "changes lists what moved", set(fleet.table("changes", run=run).index) == set(moved)
            touched = sent[sent.index < today - DAY].notna().any()
            quiet = moved[moved.get_level_values("meter_id").isin(touched.index[~touched])]
            yield "closed gaps keep their estimates", not quiet.isin(settled).any()
        before, settled = now, past.bfill().stack().dropna().index

    fleet.deliver(as_export(sent))
    yield "a file sent twice changes nothing", fleet.table("changes", run=fleet.run(today)).empty
    for run, (morning, then) in published.items():
        yield "an old run reads as it did", fleet.readings(morning, run=run).equals(then)
    counted = {row["date"]: row["online_rate"] for row in service.call("GET", f"{fleet.path}/rates")["rows"]}
    yield "a day's rate is that of its morning", np.allclose([counted[d] for d in rates], [*rates.values()], atol=1e-4)
    first = service.call("GET", f"{fleet.path}/worklist")["meters"][0]
    yield "the dead meter heads the work list", first["meter_id"] == truth.columns[0]
    since = today - NIGHTS * DAY
    items = service.call("GET", f"{fleet.path}/totals?start={since:%F}&end={today:%F}")["items"]
    totals = pd.DataFrame(items).set_index("meter_id").loc[truth.columns]
    yield "totals add up", np.allclose(totals["value"], now.loc[since:, "value"].unstack().sum()[truth.columns])


def night_speedup(service: Service, truth: pd.DataFrame, rng: np.random.Generator) -> float:
    """One night of a stored fleet, against sending its history again as a job. One meter in twenty has a gap."""
    days = truth.iloc[: (HISTORY_DAYS + 1) * STEPS_A_DAY]
    values = days.to_numpy()[:, rng.integers(days.shape[1], size=TIMED_METERS)] * rng.uniform(0.5, 2, TIMED_METERS)
    values[-38:-20, ::20] = np.nan
    wide = pd.DataFrame(values.round(3), days.index, [f"m{n}" for n in range(TIMED_METERS)])
    today, fleet = days.index[-1] + STEP, Fleet(service, days.index[0])
    fleet.deliver(as_export(wide[:-STEPS_A_DAY]))
    fleet.run(today - DAY)
    night, everything = as_export(wide[-STEPS_A_DAY:]), as_export(wide)
    start = time.perf_counter()
    fleet.deliver(night)
    fleet.run(today)
    stored = time.perf_counter() - start
    fields = {"kind": "interval", "period_start": f"{today - DAY:%F}", "period_end": f"{today:%F}"}
    service.finish(service.upload("/v1/impute/jobs", everything, fields))
    resent = time.perf_counter() - start - stored
    print(f"A night takes {stored:.1f} s stored and {resent:.1f} s sent again.", file=sys.stderr)
    return resent / stored


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rng = np.random.default_rng(args.seed)
    truth = real_meters(args, rng)
    checks = pd.DataFrame(audit(service, truth, rng), columns=["check", "holds"])
    result = checks.groupby("check", as_index=False, sort=False).all()
    figures = {"failed": (~result["holds"]).sum()}
    return result, figures if args.only == "audit" else figures | {"night_speedup": night_speedup(service, truth, rng)}
