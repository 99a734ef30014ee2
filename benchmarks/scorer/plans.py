"""Plans: what a capital plan needs of a cost model beyond single estimates."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd
from cost import PEERS, encode
from service import Service, files, geomean, records
from sklearn.model_selection import cross_val_predict

PROGRAMMES = 20
PROJECTS = 30
SIZES = ["capacity_mw", "easement_km", "line_miles", "route_km", "length", "max_voltage_kv", "voltage_kv"]


def peer_totals(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each peer's estimates, scaled so that its held-out ones add up to the training costs."""
    seen, unseen = encode(train.drop(columns="cost"), test.drop(columns="cost"))
    logs = np.log(train["cost"])
    for peer in ("extra_trees", "ridge", "plain_svr"):
        factor = train["cost"].sum() / np.exp(cross_val_predict(PEERS[peer](), seen, logs)).sum()
        yield peer, factor * np.exp(PEERS[peer]().fit(seen, logs).predict(unseen))


def score_totals(service: Service, name: str, train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    rng, peers, rows = np.random.default_rng(seed), dict(peer_totals(train, test)), []
    for _ in range(PROGRAMMES):
        chosen = rng.choice(len(test), PROJECTS, replace=False)
        body = {"model": name, "total": True, "rows": records(test.iloc[chosen].drop(columns="cost"))}
        total, actual = service.call("POST", "/v1/project-cost/predict", body)["total"], test["cost"].iloc[chosen].sum()
        row = {"mean": total["mean"], "actual": actual, "coverage": total["lower"] <= actual <= total["upper"]}
        errors = {"total_error": total["value"]} | {peer: guess[chosen].sum() for peer, guess in peers.items()}
        rows.append(row | {key: abs(np.log(guess / actual)) for key, guess in errors.items()})
    means = pd.DataFrame(rows).mean()
    return {"log_bias": np.log(means.pop("mean") / means.pop("actual")), **means}


def reversals(service: Service, name: str, train: pd.DataFrame, test: pd.DataFrame) -> float:
    """The share of sweeps of one size, over its usual range, in which more of it costs 5 % less."""
    fell = []
    for size in train.columns.intersection(SIZES):
        projects = test[test[size] > 0].drop(columns="cost").head(30)
        levels = train.loc[train[size] > 0, size].quantile(np.linspace(0.05, 0.95, 7))
        swept = pd.concat(projects.assign(**{size: level}) for level in levels)
        values = service.predict("project-cost", name, swept)["value"].to_numpy().reshape(len(levels), -1)
        fell += list((values < 0.95 * np.maximum.accumulate(values)).any(axis=0))
    return np.mean(fell)


def score_split(service: Service, table: pd.DataFrame, seed: int) -> dict[str, float]:
    size = min(300, len(table) * 6 // 10)
    train, test = table[:size], table[size : size + 200]

    def estimate(name: str) -> np.ndarray:
        return np.log(service.predict("project-cost", name, test.drop(columns="cost"))["value"].to_numpy())

    name, _ = service.train("project-cost", train)
    first = estimate(name)
    row = score_totals(service, name, train, test, seed) | {"reversals": reversals(service, name, train, test)}
    row["seed_move"] = np.abs(estimate(service.train("project-cost", train, seed=1)[0]) - first).mean()

    typos = train.copy()
    typos.iloc[:2, typos.columns.get_loc("cost")] *= [1000, 0.001]
    mistyped, _ = service.train("project-cost", typos)
    row["typo_move"] = np.abs(estimate(mistyped) - first).mean()
    row["typo_total_move"] = abs(score_totals(service, mistyped, train, test, seed)["log_bias"] - row["log_bias"])

    service.train("project-cost", table[: size * 11 // 10], model=name)
    body = {"model": name, "rows": records(test.drop(columns="cost").head(1))}
    return row | {"promoted": service.call("POST", "/v1/project-cost/predict", body)["version"] == 2}


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rows = []
    for path in files(args.data / "costs", "*.csv", args.only):
        table = pd.read_csv(path).astype({"cost": float})
        if len(table) > 100 and table.columns.isin(SIZES).any():
            for seed in range(args.seed * 1000, args.seed * 1000 + args.splits):
                rows.append({"table": path.stem, **score_split(service, table.sample(frac=1, random_state=seed), seed)})
    result = pd.DataFrame(rows).groupby("table", as_index=False).mean()
    result["total_ratio"] = result["total_error"] / result[result.columns.intersection(list(PEERS))].min(axis=1)
    return result, {
        "mean_bias": np.exp(result["log_bias"].mean()),
        "total_ratio": geomean(result["total_ratio"]),
        **result[["coverage", "reversals", "seed_move", "typo_move", "typo_total_move", "promoted"]].mean(),
    }
