"""Online rate: train on a fleet's first 70 % of days, then forecast and estimate the rest."""

import sys
from argparse import Namespace

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from service import Service, estimates, files, geomean, interval_score, peer_interval_score, records
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, QuantileRegressor
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

HORIZON_DAYS = 7
HISTORY_DAYS = 120
THRESHOLD = 0.98
CAUSES = ["no_signal", "weak_signal", "not_yet_installed", "terminated", "not_published"]
LEARNERS = {
    "forest": lambda: RandomForestRegressor(100, random_state=0),
    "boosting": lambda: GradientBoostingRegressor(random_state=0),
    "knn": lambda: make_pipeline(StandardScaler(), KNeighborsRegressor()),
    "plain_svr": lambda: make_pipeline(StandardScaler(), SVR()),
}
# The rate is nearly linear in its causes, and none of the learners above can extrapolate.
SAME_DAY_LEARNERS = {**LEARNERS, "linear": LinearRegression, "median_linear": lambda: QuantileRegressor(alpha=0)}


def peer_forecasts(percent: np.ndarray, cut: int, origins: np.ndarray) -> dict[str, np.ndarray]:
    week = np.stack([percent[day - 6 : day + 1] for day in origins])
    forecasts = {
        "last_value": np.repeat(week[:, -1:], HORIZON_DAYS, axis=1),
        "same_weekday": week,
        "week_median": np.repeat(np.median(week, axis=1, keepdims=True), HORIZON_DAYS, axis=1),
    }
    windows = sliding_window_view(percent[:cut], 7 + HORIZON_DAYS)
    for name, make in LEARNERS.items():
        forecasts[name] = MultiOutputRegressor(make()).fit(windows[:, :7], windows[:, 7:]).predict(week)
    return forecasts


def score_forecast(service: Service, fleet: pd.DataFrame, cut: int) -> dict[str, object]:
    percent = 100 * fleet["online_rate"].to_numpy()
    origins = np.arange(cut - 1, len(fleet) - HORIZON_DAYS)
    truth = np.stack([percent[day + 1 : day + 1 + HORIZON_DAYS] for day in origins])
    name, seconds = service.train("online-rate", fleet[:cut])
    answers = []
    for day in origins:
        history = records(fleet[max(0, day + 1 - HISTORY_DAYS) : day + 1])
        body = {"model": name, "history": history, "threshold": THRESHOLD}
        week = service.call("POST", "/v1/online-rate/forecast", body)["forecasts"]
        estimates(week, HORIZON_DAYS)
        if any(answer.get("date", date) != date for answer, date in zip(week, fleet["date"][day + 1 :], strict=False)):
            sys.exit("A forecast's dates aren't the days that follow its history.")
        answers += week
    value, lower, upper, breach = (
        pd.DataFrame(answers)[field].to_numpy(float).reshape(truth.shape)
        for field in ("value", "lower", "upper", "breach_probability")
    )
    if not ((breach >= 0) & (breach <= 1)).all():
        sys.exit("A breach probability is null or outside 0 to 1.")
    errors = {peer: guess - truth for peer, guess in peer_forecasts(percent, cut, origins).items()}
    peers = {peer: np.abs(error).mean() for peer, error in errors.items()}

    # The breach baseline is the share of bad days in the last week or the last four, whichever scores better.
    bad = percent < 100 * THRESHOLD
    shares = [np.array([bad[day + 1 - days : day + 1].mean() for day in origins])[:, None] for days in (7, 28)]
    breached = truth < 100 * THRESHOLD
    return {
        **compare(np.abs(100 * value - truth).mean(), peers),
        "coverage": ((100 * lower - 1e-9 <= truth) & (truth <= 100 * upper + 1e-9)).mean(),
        "interval_ratio": interval_score(100 * lower, 100 * upper, truth) / peer_interval_score(errors.values()),
        "brier_ratio": ((breach - breached) ** 2).mean() / min(((s - breached) ** 2).mean() for s in shares),
        "seconds": seconds,
    }


def score_same_day(service: Service, fleet: pd.DataFrame, cut: int) -> dict[str, object]:
    causes = [name for name in CAUSES if name in fleet]
    percent = 100 * fleet["online_rate"].to_numpy()
    name, seconds = service.train("online-rate", fleet[["date", *causes, "online_rate"]][:cut])
    ours = 100 * service.predict("online-rate", name, fleet[["date", *causes]][cut:])["value"].to_numpy(float)
    peers = {
        peer: np.abs(make().fit(fleet[causes][:cut], percent[:cut]).predict(fleet[causes][cut:]) - percent[cut:]).mean()
        for peer, make in SAME_DAY_LEARNERS.items()
    }
    return {**compare(np.abs(ours - percent[cut:]).mean(), peers), "seconds": seconds}


def compare(ours: float, peers: dict[str, float]) -> dict[str, object]:
    best = min(peers, key=peers.__getitem__)
    return {"ours": ours, "best_peer": best, "its_error": peers[best], "ratio": ours / peers[best]}


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    rows = []
    for path in files(args.data / "fleets", "*.csv", args.only):
        fleet = pd.read_csv(path)
        shift = np.random.default_rng([args.seed, *path.name.encode()]).uniform(-0.1, 0.1) if args.seed else 0
        cut = int(len(fleet) * (0.7 + shift))
        rows.append({"fleet": path.stem, "task": "forecast", **score_forecast(service, fleet, cut)})
        rows.append({"fleet": path.stem, "task": "same_day", **score_same_day(service, fleet, cut)})
    result = pd.DataFrame(rows)
    forecast, same_day = result[result["task"] == "forecast"], result[result["task"] == "same_day"]
    return result, {
        "forecast_ratio": geomean(forecast["ratio"]),
        "worst_forecast_ratio": forecast["ratio"].max(),
        "coverage": forecast["coverage"].mean(),
        "lowest_coverage": forecast["coverage"].min(),
        "interval_ratio": geomean(forecast["interval_ratio"]),
        "brier_ratio": geomean(forecast["brier_ratio"]),
        "same_day_ratio": geomean(same_day["ratio"]),
        "worst_same_day_ratio": same_day["ratio"].max(),
    }
