"""The service under test, seen only through its HTTP routes."""

import json
import os
import sys
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

TRAINING_LIMIT_SECONDS = 600
AUTH = {"Authorization": f"Bearer {key}"} if (key := os.environ.get("GRIDSEER_API_KEY")) else {}


class Service:
    def __init__(self, url: str, extra_fields: dict[str, str]) -> None:
        self.url = url
        self.extra_fields = extra_fields
        self.http = httpx.Client(base_url=url, headers=AUTH, timeout=600, trust_env=False)

    def call(self, method: str, path: str, body: dict | None = None) -> dict:
        answer = self.http.request(method, path, json=body)
        if answer.is_error:
            sys.exit(f"{method} {path}: {answer.status_code} {answer.text[:500]}")
        return answer.json()

    def train(self, job: str, table: pd.DataFrame, **fields: object) -> tuple[str, float]:
        """Return a new model's name and the seconds from request to finished job."""
        name = f"bench-{uuid.uuid4().hex[:12]}"
        body = {"model": name, "rows": records(table), **self.extra_fields, **fields}
        start = time.perf_counter()
        state = self.call("POST", f"/v1/{job}/train", body)
        while state["status"] in ("queued", "running"):
            if time.perf_counter() - start > TRAINING_LIMIT_SECONDS:
                sys.exit(f"{job} training is still {state['status']} after {TRAINING_LIMIT_SECONDS} seconds.")
            state = self.call("GET", f"/v1/jobs/{state['id']}?wait=30")
        if state["status"] != "succeeded":
            sys.exit(f"{job} training {state['status']}: {state['error']}")
        return name, time.perf_counter() - start

    def predict(self, job: str, name: str, table: pd.DataFrame) -> pd.DataFrame:
        answer = self.call("POST", f"/v1/{job}/predict", {"model": name, "rows": records(table)})
        return estimates(answer["predictions"], len(table))

    def impute(self, kind: str, series: list[dict], **fields: object) -> list[dict]:
        body = {"kind": kind, "series": series, **self.extra_fields, **fields}
        return self.call("POST", "/v1/impute", body)["series"]


def estimates(answers: list[dict], count: int) -> pd.DataFrame:
    if len(answers) != count:
        sys.exit(f"Expected {count} estimates and got {len(answers)}.")
    table = pd.DataFrame(answers, columns=["value", "lower", "upper"], dtype=float)
    check_bounds(*table.to_numpy().T)
    return table


def check_bounds(value: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    if not (np.isfinite([value, lower, upper]).all() and ((lower - 1e-9 <= value) & (value <= upper + 1e-9)).all()):
        sys.exit("An estimate is null, infinite or outside its own bounds.")


def interval_score(lower: np.ndarray, upper: np.ndarray, truth: np.ndarray) -> float:
    """Width plus ten times each miss: least for the true P10 and P90, so coverage can't be bought with width."""
    return np.mean(upper - lower + 10 * (np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)))


def peer_interval_score(errors: Iterable[np.ndarray]) -> float:
    """The best score of any peer, each given the fixed bounds that fit its errors best in hindsight."""
    return min(interval_score(*np.quantile(error, [0.1, 0.9], axis=0), error) for error in errors)


def records(table: pd.DataFrame) -> list[dict]:
    return json.loads(table.to_json(orient="records", double_precision=15))


def as_series(meter_id: str, start: pd.Timestamp, step: pd.Timedelta, values: np.ndarray) -> dict:
    seconds = int(step.total_seconds())
    return {
        "meter_id": meter_id,
        "start": start.isoformat(),
        "step": "P1D" if seconds == 86400 else f"PT{seconds // 60}M",
        "values": [None if np.isnan(value) else value for value in values.tolist()],
    }


def files(folder: Path, pattern: str, only: str) -> list[Path]:
    found = sorted(path for path in folder.glob(pattern) if only in path.name)
    if not found:
        sys.exit(f"No file in {folder} matches {pattern} and '{only}'.")
    return found


def geomean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios.to_numpy(float)).mean()))
