"""Bills: put ordinary gaps, faults and real events into real meters' last fortnight, and judge its total."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from gaps import DAY, PEERS, like_days, linear, windows
from service import Service, as_series, check_bounds, files, geomean, interval_score, peer_interval_score

BILL_DAYS = 14
# A billable total is silently wrong when the truth lies outside its bounds by this share of itself.
HARM = 0.1


@dataclass
class Case:
    group: str
    name: str
    sent: np.ndarray
    truth: np.ndarray
    kind: str = "interval"
    fields: dict = field(default_factory=dict)


def changed(values: np.ndarray, *spans: tuple[slice, object]) -> np.ndarray:
    values = values.copy()
    for span, new in spans:
        values[span] = new
    return values


def cases(stamps: pd.DatetimeIndex, true: np.ndarray, day: int, rng: np.random.Generator) -> Iterator[Case]:
    def last(days: float) -> slice:
        return slice(len(true) - int(days * day), None)

    def within(days: float) -> slice:
        steps = max(1, int(days * day))
        start = rng.integers(len(true) - BILL_DAYS * day + 1, len(true) - steps - day)
        return slice(start, start + steps)

    yield Case("real", "clean", true, true)
    cut = changed(true, (within(1 / 3), 0))
    yield Case("real", "power_cut", cut, cut)
    vacant = changed(true, (last(10), np.quantile(true[true > 0], 0.03)))
    yield Case("real", "vacant", vacant, vacant)
    opened = changed(true, (slice(len(true) - 5 * day), np.minimum(true, np.quantile(true, 0.2))[: -5 * day]))
    yield Case("real", "holiday_home", opened, opened)
    noon = np.clip(-np.cos(2 * np.pi * np.arange(7 * day) / day), 0, None) * true[last(7)].mean()
    for name, extra in (("heat_pump", noon.max() - noon), ("new_solar", -2.5 * noon)):
        load = changed(true, (last(7), true[last(7)] + extra * rng.uniform(0.7, 1, len(extra))))
        yield Case("real", name, load, load)

    for days in (1, 3, 10):
        yield Case("gaps", f"last_{days}d", changed(true, (last(days), np.nan)), true)
    yield Case("gaps", "scattered", changed(true, *[(within(days), np.nan) for days in (0.1, 0.3, 0.3, 2)]), true)

    def fault(name: str, *spans: tuple[slice, object]) -> Case:
        return Case("faults", name, changed(true, *spans), true)

    yield fault("all_nines", (within(3 / day), 10 ** max(4, np.ceil(np.log10(10 * true.max()))) - 1))
    if true.max() < 6:
        yield fault("65535_wh", (within(4 / day), 65.535))
    for name, factor in (("times_1000", 1000), ("times_40", 40), ("over_40", 1 / 40), ("reversed", -1)):
        span = last(rng.uniform(3, 7))
        yield fault(name, (span, true[span] * factor))
    span = within(3)
    yield fault("times_10_then_back", (span, true[span] * 10))
    yield fault("stuck", (within(3), np.quantile(true, 0.95)))
    span = within(2)
    yield fault("catch_up", (span, np.nan), (slice(span.stop, span.stop + 1), true[span.start : span.stop + 1].sum()))
    yield fault("zeros_then_silence", (last(5.3), 0), (last(5), np.nan))

    dial = 1000 + np.concatenate([[0], np.cumsum(true)])
    frozen = len(true) - 5 * day
    yield Case("faults", "frozen_register", changed(dial, (slice(frozen, None), dial[frozen])), true, "register")
    midnights = [(stamps[0] + n * DAY).isoformat() for n in range(len(true) // day + 1)]
    stale = changed(dial[::day], (slice(-3, None), dial[::day][-4]))
    for name, reads in (("register_in_wh", 1000 * dial[::day]), ("stale_register", stale)):
        reads = [{"timestamp": at, "value": value} for at, value in zip(midnights, reads.tolist(), strict=True)]
        yield Case("faults", name, changed(true, (last(3), np.nan)), true, fields={"register_readings": reads})


def standard_rules(sent: np.ndarray, day: int) -> tuple[float, bool]:
    """California's VEE in brief: like days for gaps; hold a bill that fails the spike or the high/low check."""
    bill = like_days(sent, day)[-BILL_DAYS * day :]
    ranked = np.sort(bill.reshape(-1, day), axis=1)
    spike = (ranked[:, -1] - ranked[:, -3] > 1.8 * ranked[:, -3]) & (ranked[:, -1] > 10 * np.nanmedian(sent))
    usual = np.nanmean(sent[-(BILL_DAYS + 28) * day : -BILL_DAYS * day])
    return bill.sum(), not spike.any() and 0.5 <= bill.mean() / usual <= 1.5


def judge(service: Service, stamps: pd.DatetimeIndex, day: int, case: Case) -> dict[str, object]:
    step, end = stamps[1] - stamps[0], stamps[0] + len(case.truth) // day * DAY
    period = {"start": (end - BILL_DAYS * DAY).isoformat(), "end": end.isoformat()}
    [answer] = service.impute(case.kind, [as_series("m", stamps[0], step, case.sent) | case.fields], period=period)
    total, truth = answer["total"], case.truth[-BILL_DAYS * day :].sum()
    value, lower, upper = (total[name] / truth for name in ("value", "lower", "upper"))
    check_bounds(*np.array([[value], [lower], [upper]]))
    steps = np.array(answer["consumption" if case.kind == "register" else "values"], float)
    if not np.isclose(np.nansum(steps), total["value"], rtol=1e-6):
        sys.exit("A total isn't the sum of its steps.")
    loads = np.diff(case.sent) if case.kind == "register" else case.sent
    rules_total, rules_pass = standard_rules(loads, day)
    row = {
        "error": min(1, abs(value - 1)),
        "held": not total["billable"],
        "silent": total["billable"] and max(lower - 1, 1 - upper) > HARM,
        "altered": case.group == "real" and abs(value - 1) > 0.005,
        "rules_error": min(1, abs(rules_total / truth - 1)),
        "rules_held": not rules_pass,
        "rules_silent": rules_pass and case.group == "faults" and abs(rules_total / truth - 1) > HARM,
    }
    if case.group == "gaps":
        peers = {name: peer(case.sent, day) for name, peer in PEERS.items() if name != "lowess"}
        row |= {name: fill[-BILL_DAYS * day :].sum() / truth - 1 for name, fill in peers.items()}
        row |= {"value": value, "lower": lower, "upper": upper}
    return row


def judge_file(service: Service, path: Path, seed: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng([seed, *path.name.encode()])
    for window in windows(path, rng):
        day, true = DAY // (window.index[1] - window.index[0]), linear(window.to_numpy())
        if true[-BILL_DAYS * day :].sum() > 0:
            for case in cases(window.index, true, day, rng):
                labels = {"file": path.name.split(".")[0], "group": case.group, "case": case.name}
                yield labels | judge(service, window.index, day, case)


def gap_figures(rows: pd.DataFrame) -> pd.Series:
    errors = [rows[name].to_numpy() for name in PEERS if name in rows]
    ours = interval_score(rows["lower"], rows["upper"], np.ones(len(rows)))
    return pd.Series(
        {
            "ratio": (rows["value"] - 1).abs().mean() / min(np.abs(error).mean() for error in errors),
            "interval_ratio": ours / peer_interval_score(errors),
        }
    )


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    paths = files(args.data / "meters", "interval_*.csv.gz", args.only)
    rows = pd.DataFrame(row for path in paths for row in judge_file(service, path, args.seed))
    real, gaps, faults = (rows[rows["group"] == group] for group in ("real", "gaps", "faults"))
    clean = real[real["case"] == "clean"]
    totals = gaps.groupby("file").apply(gap_figures)
    shown = ["error", "held", "silent", "altered", "rules_error", "rules_held", "rules_silent"]
    return rows.groupby(["group", "case"], as_index=False, sort=False)[shown].mean(), {
        "silent": faults["silent"].mean(),
        "rules_silent": faults["rules_silent"].mean(),
        "fault_error": faults["error"].mean(),
        "clean_held": clean["held"].mean(),
        "rules_clean_held": clean["rules_held"].mean(),
        "gaps_held": gaps.loc[gaps["case"] != "last_10d", "held"].mean(),
        "scale_held": faults.loc[faults["case"].str.match("times|over|reversed"), "held"].mean(),
        "real_altered": real["altered"].mean(),
        "total_ratio": geomean(totals["ratio"]),
        "total_coverage": ((gaps["lower"] <= 1) & (gaps["upper"] >= 1)).mean(),
        "total_interval_ratio": geomean(totals["interval_ratio"]),
    }
