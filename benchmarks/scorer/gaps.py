"""Gap fill: hide real readings, have them filled, and compare with the usual methods."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from service import Service, as_series, check_bounds, files, geomean, interval_score, peer_interval_score
from statsmodels.nonparametric.smoothers_lowess import lowess

METERS_PER_FILE = 12
WINDOW_DAYS = 84
DAY = pd.Timedelta("1D")
# Name → (length of each gap, share of readings hidden). No length means single readings.
MASKS = {
    "10%": (None, 0.1),
    "50%": (None, 0.5),
    "2h": ("2h", 0.05),
    "8h": ("8h", 0.1),
    "1d": ("1D", 0.1),
    "3d": ("3D", 0.15),
}
DAILY_MASKS = {"10%": (None, 0.1), "7d": ("7D", 0.1)}
REGISTER_MASKS = {name: MASKS[name] for name in ("8h", "1d")}


def linear(values: np.ndarray, per_day: int = 0) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def fixed_lowess(values: np.ndarray, per_day: int = 0) -> np.ndarray:
    gap, steps = np.isnan(values), np.arange(len(values), dtype=float)
    filled = values.copy()
    filled[gap] = lowess(values[~gap], steps[~gap], frac=min(1, 20 / (~gap).sum()), it=0, xvals=steps[gap])
    return np.where(np.isnan(filled), linear(values), filled.clip(min=0))


def like_days(values: np.ndarray, per_day: int) -> np.ndarray:
    """Average the same time on the three nearest same weekdays that have it."""
    filled = linear(values)
    offsets = [sign * weeks * 7 * per_day for weeks in range(1, 9) for sign in (-1, 1)]
    for at in np.flatnonzero(np.isnan(values)):
        like = [values[at + o] for o in offsets if 0 <= at + o < len(values) and not np.isnan(values[at + o])]
        if like:
            filled[at] = np.mean(like[:3])
    return filled


def profile(values: np.ndarray, per_day: int, period_days: int) -> np.ndarray:
    slots = np.arange(len(values)) % (period_days * per_day)
    return linear(pd.Series(values).groupby(slots).transform("mean").to_numpy())


def seasonal(period_days: int, residual: bool):
    """The mean daily or weekly profile, alone or with its residual interpolated across the gap."""

    def fill(values: np.ndarray, per_day: int) -> np.ndarray:
        mean = profile(values, per_day, period_days)
        guess = mean + linear(values - mean) if residual else mean
        return np.where(np.isnan(values), guess.clip(min=0), values)

    return fill


PEERS = {
    "linear": linear,
    "lowess": fixed_lowess,
    "like_days": like_days,
    "day_profile": seasonal(1, residual=False),
    "week_profile": seasonal(7, residual=False),
    "day_profile+linear": seasonal(1, residual=True),
    "week_profile+linear": seasonal(7, residual=True),
}


def register_peer(peer, register: np.ndarray, per_day: int) -> np.ndarray:
    """Spread each gap's known total in the shape that `peer` gives (evenly, for None)."""
    steps = np.diff(register)
    shape = np.ones_like(steps) if peer is None else peer(steps, per_day) + 1e-9
    clock = np.concatenate([[0], np.cumsum(shape)])
    known = ~np.isnan(register)
    return np.interp(clock, clock[known], register[known])


def windows(path: Path, rng: np.random.Generator) -> Iterator[pd.Series]:
    """Yield well-measured stretches of randomly chosen meters, each starting at midnight."""
    readings = pd.read_csv(path, parse_dates=["timestamp"], dtype={"meter_id": str})
    meters = [meter.set_index("timestamp")["value"] for _, meter in readings.groupby("meter_id")]
    order, found = rng.permutation(len(meters)), 0
    for attempt in range(10 * METERS_PER_FILE):
        meter = meters[order[attempt % len(meters)]]
        per_day = DAY // (meter.index[1] - meter.index[0])
        length = (365 if per_day == 1 else WINDOW_DAYS) * per_day
        midnights = np.flatnonzero(meter.index == meter.index.normalize())
        window = meter.iloc[rng.choice(midnights[midnights <= len(meter) - length]) :].iloc[:length]
        if window.isna().mean() < 0.02 and (window > 0).mean() > 0.5 and window.min() >= 0:
            yield window
            found += 1
            if found == METERS_PER_FILE:
                return


def make_mask(size: int, length: int, share: float, rng: np.random.Generator) -> np.ndarray:
    hidden = np.zeros(size, bool)
    while hidden.mean() < share:
        for at in rng.integers(1, size - length, max(1, int((share - hidden.mean()) * size / length / 2))):
            if length == 1 or not hidden[at - 1 : at + length + 1].any():
                hidden[at : at + length] = True
    return hidden


def ask(service: Service, kind: str, window: pd.Series, sent: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the filled values and their bounds, having checked what every answer promises."""
    series = as_series("m", window.index[0], window.index[1] - window.index[0], sent)
    [answer] = service.impute(kind, [series], replace_suspect=False)
    values, gap = np.array(answer["values"], float), np.isnan(sent)
    if len(values) != len(sent):
        sys.exit(f"Sent {len(sent)} values and got {len(values)}.")
    if pd.Timestamp(answer.get("start", window.index[0])) != window.index[0]:
        sys.exit("The series came back with another start.")
    lower, upper = np.full((2, len(sent)), np.nan)
    for fill in answer["fills"]:
        span = slice(fill["index"], fill["index"] + fill["count"])
        lower[span], upper[span] = fill["lower"], fill["upper"]
    if not np.array_equal(values[~gap], sent[~gap]):
        sys.exit("A measured value came back changed.")
    if not np.array_equal(gap & ~np.isnan(values), ~np.isnan(lower)):
        sys.exit("The fill records don't match the filled values.")
    check_bounds(*np.stack([values, lower, upper])[:, ~np.isnan(lower)])
    if np.nanmin(np.diff(values) if kind == "register" else values) < -1e-9:
        sys.exit("A fill implies negative consumption on a meter that has none.")
    return values, lower, upper


def score_window(service: Service, kind: str, window: pd.Series, mask: tuple, rng: np.random.Generator) -> dict:
    step = window.index[1] - window.index[0]
    per_day, truth = DAY // step, window.to_numpy()
    hidden = make_mask(len(truth), max(1, pd.Timedelta(mask[0] or step) // step), mask[1], rng)
    # A register is the running sum of real interval readings; it is scored on the consumption it implies.
    whole = np.cumsum(linear(truth)) if kind == "register" else truth
    sent = np.where(hidden, np.nan, whole)
    values, lower, upper = ask(service, kind, window, sent)
    judged = hidden & ~np.isnan(truth)
    if np.isnan(values[judged]).any():
        sys.exit("A hidden reading was left unfilled.")
    coverage = ((lower - 1e-9 <= whole) & (whole <= upper + 1e-9))[judged].mean()
    if kind == "register":
        fills = {name: register_peer(None if name == "linear" else peer, sent, per_day) for name, peer in PEERS.items()}
    else:
        fills = {name: peer(sent, per_day) for name, peer in PEERS.items()}
    intervals = {
        "interval": interval_score(lower[judged], upper[judged], whole[judged]) / np.nanmean(truth),
        "peer_interval": peer_interval_score((fill - whole)[judged] for fill in fills.values()) / np.nanmean(truth),
    }
    fills["ours"] = values
    if kind == "register":
        fills = {name: np.diff(fill, prepend=0) for name, fill in fills.items()}
    errors = {name: (fill - truth)[judged] / np.nanmean(truth) for name, fill in fills.items()}
    rmse = {name: np.sqrt((error**2).mean()) for name, error in errors.items()}
    return {**rmse, **intervals, "bias": errors["ours"].mean(), "coverage": coverage}


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rows = []
    for path in files(args.data / "meters", "[id]*.csv.gz", args.only):
        rng = np.random.default_rng([args.seed, *path.name.encode()])
        daily = path.name.startswith("daily")
        tasks = {"interval": DAILY_MASKS} if daily else {"interval": MASKS, "register": REGISTER_MASKS}
        for window in windows(path, rng):
            for kind, masks in tasks.items():
                for name, mask in masks.items():
                    if args.mask not in (None, name):
                        continue
                    scores = score_window(service, kind, window, mask, rng)
                    rows.append({"file": path.name.split(".")[0], "kind": kind, "mask": name, **scores})
    result = pd.DataFrame(rows).groupby(["file", "kind", "mask"], as_index=False, sort=False).mean()
    peers = result[list(PEERS)]
    result = result.assign(best_peer=peers.idxmin(axis=1), its_error=peers.min(axis=1))
    result["ratio"] = result["ours"] / result["its_error"]
    result["interval_ratio"] = result["interval"] / result["peer_interval"]
    shown = ["file", "kind", "mask", "ours", "best_peer", "its_error", "ratio", "bias", "coverage", "interval_ratio"]
    return result[shown], {
        "ratio": geomean(result["ratio"]),
        "worst_ratio": result["ratio"].max(),
        "ratio_to_linear": geomean(result["ours"] / result["linear"]),
        "ratio_to_lowess": geomean(result["ours"] / result["lowess"]),
        "bias": result["bias"].mean(),
        "coverage": result["coverage"].mean(),
        "lowest_coverage": result["coverage"].min(),
        "interval_ratio": geomean(result["interval_ratio"]),
    }
