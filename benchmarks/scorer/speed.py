"""Speed, each figure as a multiple of what the stock tools do on the same work."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from cost import encode
from scipy.optimize import differential_evolution
from service import AUTH, Service, as_series, records
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from skopt import BayesSearchCV
from statsmodels.nonparametric.smoothers_lowess import lowess

PREDICT = "/v1/project-cost/predict"
Timing = tuple[str, float, float]  # the work, our seconds, the stock tool's seconds


def generated_projects(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    a, b, c, d, e = inputs = rng.uniform(1, 3, (5, count))
    cost = np.exp(a * b / 3 + np.sin(2 * c) + (d - 2) ** 2 + e / 2 + rng.normal(0, 0.1, count))
    return pd.DataFrame({**dict(zip("abcde", inputs.round(4), strict=True)), "cost": cost})


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def stock_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "stock_server:app", "--port", str(port), "--log-level", "warning"]
    process = subprocess.Popen(command, cwd=Path(__file__).parent)
    try:
        with httpx.Client(transport=httpx.HTTPTransport(retries=7), trust_env=False) as client:
            client.get(f"http://127.0.0.1:{port}/openapi.json")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def seconds_per_request(url: str, body: dict, connections: int) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(
            f'wrk.method="POST"\nwrk.headers["Content-Type"]="application/json"\nwrk.body=[=[{json.dumps(body)}]=]'
        )
        script.flush()
        headers = [part for name, value in AUTH.items() for part in ("-H", f"{name}: {value}")]
        command = [
            "wrk",
            *headers,
            "-t1",
            f"-c{connections}",
            "-d3s",
            "--timeout",
            "30s",
            "-s",
            script.name,
            url + PREDICT,
        ]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"Requests failed under load:\n{report}")
    return 1 / float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])


def serving(service: Service, data: Path) -> Iterator[Timing]:
    name, _ = service.train("project-cost", generated_projects(300))
    with stock_server() as stock_url:
        for count, connections in ((1, 16), (1000, 4)):
            body = {"model": name, "rows": records(generated_projects(count).drop(columns="cost"))}
            rounds = [
                [seconds_per_request(url, body, connections) for url in (service.url, stock_url)] for _ in range(3)
            ]
            yield (f"predict_{count}", *np.median(rounds, axis=0))


def training(service: Service, data: Path) -> Iterator[Timing]:
    """Our whole job, from request to stored model, against the stock parameter search alone."""
    projects = pd.read_csv(data / "costs/grid_pjm_upgrades.csv").sample(400, random_state=0)
    inputs, _ = encode(projects.drop(columns="cost"), projects.drop(columns="cost"))
    target = scale(np.log(projects["cost"]))

    def error(logs: np.ndarray) -> float:
        svr = SVR(C=10 ** logs[0], gamma=10 ** logs[1])
        return -cross_val_score(svr, inputs, target, cv=5, scoring="neg_mean_squared_error").mean()

    def evolve() -> object:
        options = {"strategy": "best2bin", "popsize": 10, "maxiter": 20, "tol": 0, "polish": False, "seed": 0}
        return differential_evolution(error, [(-2, 3), (-4, 1)], **options)

    space = {"C": (1e-2, 1e3, "log-uniform"), "gamma": (1e-4, 1e1, "log-uniform")}
    search = BayesSearchCV(SVR(), space, n_iter=30, cv=5, random_state=0)
    yield "train_de", service.train("project-cost", projects, tuner="de")[1], seconds(evolve)
    yield (
        "train_bayes",
        service.train("project-cost", projects, tuner="bayes")[1],
        seconds(lambda: search.fit(inputs, target)),
    )


def filling(service: Service, data: Path) -> Iterator[Timing]:
    """A hundred real meter-months with a tenth hidden: ours over HTTP, one fixed window in process."""
    readings = pd.read_csv(data / "meters/interval_ucsd.csv.gz")["value"].dropna().to_numpy()
    rng, size = np.random.default_rng(0), 31 * 96
    months = np.stack([readings[at : at + size] for at in rng.integers(0, len(readings) - size, 100)])
    months[rng.random(months.shape) < 0.1] = np.nan
    series = [as_series(str(i), pd.Timestamp("2019-01-01"), pd.Timedelta("15min"), m) for i, m in enumerate(months)]
    steps = np.arange(size, dtype=float)
    stock = seconds(lambda: [lowess(m, steps, frac=20 / size, xvals=steps[np.isnan(m)]) for m in months])
    for method in ("lowess", "auto"):
        service.impute("interval", series[:1], method=method)
        start = time.perf_counter()
        answers = service.impute("interval", series, method=method)
        ours = time.perf_counter() - start
        values = np.array([answer["values"] for answer in answers], float)
        # A gap at either end may stay empty, so allow a few.
        if values.shape != months.shape or np.isnan(values).mean() > 0.001:
            sys.exit(f"{method} left gaps unfilled.")
        yield f"fill_{method}", ours, stock


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    parts = [part for part in (serving, training, filling) if args.only in part.__name__]
    result = pd.DataFrame(
        [t for part in parts for t in part(service, args.data)], columns=["work", "ours_ms", "stock_ms"]
    )
    result[["ours_ms", "stock_ms"]] *= 1000
    result["times_faster"] = result["stock_ms"] / result["ours_ms"]
    return result, dict(zip(result["work"], result["times_faster"], strict=True))
