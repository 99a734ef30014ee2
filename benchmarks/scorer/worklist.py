"""Work list: each morning, say how long each offline meter would stay so, and send a crew to the worst."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from service import Service, files, geomean, records

DAYS_AHEAD = 7
HISTORY_DAYS = 365
MORNINGS = 150


def length_class(days_offline: np.ndarray) -> np.ndarray:
    return np.minimum(np.log2(np.maximum(days_offline, 1)).astype(int), 6)


def runs(offline: np.ndarray) -> np.ndarray:
    """For each day and meter, the days that it has been offline without a break."""
    counts = np.cumsum(offline, axis=0)
    return counts - np.maximum.accumulate(np.where(offline, 0, counts), axis=0)


def ask(service: Service, roster: pd.DataFrame, missed: pd.DataFrame, since: str, today: str) -> pd.Series:
    """Send only what is known this morning."""
    known = roster[roster["installed"] < today]
    known = known.assign(removed=known["removed"].where(known["removed"] < today))
    log = missed[(missed["date"] >= since) & (missed["date"] < today)]
    body = {"as_of": today, "since": since, "days": DAYS_AHEAD, "roster": records(known), "missed": records(log)}
    meters = service.call("POST", "/v1/online-rate/worklist", body)["meters"]
    return pd.Series({meter["meter_id"]: meter["expected_days_lost"] for meter in meters}, dtype=float)


def score_fleet(service: Service, path: Path, rng: np.random.Generator) -> dict[str, float]:
    missed, roster = pd.read_csv(path), pd.read_csv(str(path).replace("_missed", "_roster"), dtype=str)
    days = pd.date_range(roster["installed"].min(), missed["date"].max()).strftime("%Y-%m-%d")
    offline = np.zeros((len(days), len(roster)), bool)
    offline[days.get_indexer(missed["date"]), pd.Index(roster["meter_id"]).get_indexer(missed["meter_id"])] = True
    so_far = runs(offline)
    # What a visit saves: the further days, up to a week, until the meter comes back by itself.
    lost = np.minimum(runs(offline[::-1])[::-1] - 1, DAYS_AHEAD)

    first = rng.integers(len(days) // 2, len(days) - DAYS_AHEAD - MORNINGS)
    visits_a_day = max(1, round(offline.sum(axis=1).mean() / 20))
    visited = {rule: np.zeros(len(roster), bool) for rule in ("ours", "longest", "best")}
    saved, squares = dict.fromkeys(visited, 0), {"ours": 0.0, "table": 0.0}
    for day in range(first, first + MORNINGS):
        for done in visited.values():
            done &= offline[day]
        if not (now := np.flatnonzero(offline[day])).size:
            continue
        since = max(0, day + 1 - HISTORY_DAYS)
        ours = ask(service, roster, missed, days[since], days[day + 1]).reindex(roster["meter_id"][now]).to_numpy()
        if not ((ours >= 0) & (ours <= DAYS_AHEAD)).all():
            sys.exit("An offline meter is not listed, or its `expected_days_lost` is out of range.")
        past = slice(since, day + 1 - DAYS_AHEAD)
        table = pd.Series(lost[past][offline[past]]).groupby(length_class(so_far[past][offline[past]])).mean()
        usual = table.reindex(range(7)).ffill().fillna(0).to_numpy()[length_class(so_far[day, now])]
        squares["ours"] += ((ours - lost[day, now]) ** 2).sum()
        squares["table"] += ((usual - lost[day, now]) ** 2).sum()
        for rule, priority in (("ours", ours), ("longest", so_far[day, now]), ("best", lost[day, now])):
            order = now[np.lexsort((rng.random(len(now)), -priority))]
            chosen = order[~visited[rule][order]][:visits_a_day]
            visited[rule][chosen] = True
            saved[rule] += lost[day, chosen].sum()
    return {"error_ratio": squares["ours"] / squares["table"], **{f"saved_{rule}": saved[rule] for rule in saved}}


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rows = []
    for path in files(args.data / "outages", "*_missed.csv.gz", args.only):
        rng = np.random.default_rng([args.seed, *path.name.encode()])
        rows.append({"fleet": path.name.split("_")[0], **score_fleet(service, path, rng)})
    result = pd.DataFrame(rows)
    return result, {
        "error_ratio": geomean(result["error_ratio"]),
        "worst_error_ratio": result["error_ratio"].max(),
        "saved_ratio": result["saved_ours"].sum() / result["saved_longest"].sum(),
        "best_saved_ratio": result["saved_best"].sum() / result["saved_longest"].sum(),
    }
