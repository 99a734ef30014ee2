"""Project cost: mean absolute log error on unseen projects, beside six standard learners."""

from argparse import Namespace

import numpy as np
import pandas as pd
from service import Service, files, geomean, interval_score, peer_interval_score
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

PEERS = {
    "forest": lambda: RandomForestRegressor(200, random_state=0),
    "boosting": lambda: GradientBoostingRegressor(random_state=0),
    "extra_trees": lambda: ExtraTreesRegressor(200, random_state=0),
    "ridge": lambda: RidgeCV(np.logspace(-3, 3, 25)),
    "lasso": lambda: LassoCV(cv=5, tol=1e-3, random_state=0),
    "plain_svr": SVR,
}


def encode(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Prepare inputs as a careful analyst would: logs of skewed sizes, medians, one-hot, scaling."""
    train, test = train.copy(), test.copy()
    for name, column in train.select_dtypes("number").items():
        if column.min() >= 0 and column.nunique() > 2 and column.skew() > 1:
            floor = column[column > 0].min()
            train[name], test[name] = np.log(column + floor), np.log(test[name].clip(lower=0) + floor)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    return encoder.fit_transform(train), encoder.transform(test)


def score_split(service: Service, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    truth = np.log(test["cost"].to_numpy())
    name, seconds = service.train("project-cost", train)
    ours = service.predict("project-cost", name, test.drop(columns="cost"))
    logs = np.log(ours[["value", "lower", "upper"]].clip(lower=1e-12))
    row = {
        "ours": np.abs(logs["value"] - truth).mean(skipna=False),
        "coverage": ((logs["lower"] <= truth) & (truth <= logs["upper"])).mean(),
        "log_width": (logs["upper"] - logs["lower"]).mean(),
        "seconds": seconds,
    }
    seen, unseen = encode(train.drop(columns="cost"), test.drop(columns="cost"))
    errors = {peer: make().fit(seen, np.log(train["cost"])).predict(unseen) - truth for peer, make in PEERS.items()}
    row["interval_ratio"] = interval_score(logs["lower"], logs["upper"], truth) / peer_interval_score(errors.values())
    return row | {peer: np.abs(error).mean() for peer, error in errors.items()}


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rows = []
    for path in files(args.data / "costs", "*.csv", args.only):
        table = pd.read_csv(path)
        most = len(table) * 3 // 4
        # A tiny table leaves a handful of test rows, so it needs more splits for a steady figure.
        splits = args.splits * (5 if len(table) < 100 else 1)
        for size in sorted({min(80, most), min(400, most)}):
            for split in range(splits):
                shuffled = table.sample(frac=1, random_state=args.seed * 1000 + split)
                scores = score_split(service, shuffled[:size], shuffled[size : size + 200])
                rows.append({"table": path.stem, "rows": size, **scores})
    result = pd.DataFrame(rows).groupby(["table", "rows"], as_index=False).agg(lambda column: column.mean(skipna=False))
    result["ratio"] = result["ours"] / result[list(PEERS)].min(axis=1)
    return result, {
        "ratio": geomean(result["ratio"]),
        "worst_ratio": result["ratio"].max(),
        "ratio_to_plain_svr": geomean(result["ours"] / result["plain_svr"]),
        "coverage": result["coverage"].mean(),
        "lowest_coverage": result["coverage"].min(),
        "interval_ratio": geomean(result["interval_ratio"]),
    }
