"""Short ways to train a cost model in a test."""

import json
from functools import cache

import numpy as np

from gridseer.columns.typed import table_from_rows
from gridseer.project_cost.data.projects import learnable, read_projects
from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.train import train

PROJECT = {"year": 2020, "voltage_kv": 220, "length_km": 30, "circuits": 2, "terrain": "hilly"}


def rows_of(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


def projects_of(frame, **options):
    return learnable(read_projects(table_from_rows(rows_of(frame)), CostOptions(**options)))


def train_on(frame, **options):
    return train(table_from_rows(rows_of(frame)), CostOptions(**options), lambda stage, share: None)


@cache
def example_training(**options):
    return train_on(example_projects(), **options)


@cache
def example_model(**options):
    return CostModel(example_training(**options).payload)


def codes(findings):
    return {(finding["code"], finding.get("column")) for finding in findings}


def log_width(estimate):
    return np.log(estimate["upper"] / estimate["lower"])


def share_covered(estimates, costs):
    return np.mean([one["lower"] <= cost <= one["upper"] for one, cost in zip(estimates, costs, strict=True)])
