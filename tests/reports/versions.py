"""Versions trained on small generated tables, and ways to read their reports."""

import re
from datetime import UTC, datetime
from functools import cache
from html import unescape

import numpy as np
import pandas as pd

from gridseer.online_rate.examples import example_fleet
from gridseer.project_cost.examples import example_projects
from gridseer.reports.page import render_report
from gridseer.workflows.training.fitting import TRAINERS
from tests.online_rate.fleets import district_fleet, noisy_fleet, table_of

COST, RATE = "project-cost", "online-rate"
MARKUP_NAME = '_<script>"$x^{2$" & {{ 7 * 7 }}'
CHINESE_NAME = "电压等级（千伏）"
LONG_NAME = "线路长度" * 20 + "W" * 100


def awkward_projects():
    projects = example_projects(40).rename(
        columns={"circuits": MARKUP_NAME, "voltage_kv": CHINESE_NAME, "length_km": LONG_NAME, "cost": "造价<i>"}
    )
    started = pd.to_datetime(projects.pop("year").astype(str), format="%Y") + pd.to_timedelta(projects.index, "D")
    terrain = projects["terrain"].replace({"flat": "</text><b>平原", "hilly": "$\\frac$\x07"})
    return projects.assign(started=started.dt.strftime("%Y-%m-%d"), terrain=terrain)


def wide_projects():
    inputs = np.random.default_rng(0).lognormal(size=(20, 100))
    return pd.DataFrame(inputs).add_prefix("indicator_").assign(constant=1, cost=1e9 * inputs[:, 0] ** 0.5 + 1e8)


def unpredictable_projects():
    random = np.random.default_rng(0)
    return pd.DataFrame({"size": random.uniform(1, 9, 20), "cost": random.lognormal(-8, 1, 20)})


def awkward_districts():
    fleet = district_fleet({MARKUP_NAME: 0.99, LONG_NAME: 0.97}, days=70)
    return fleet.rename(columns={"no_signal": "无信号", "weak_signal": MARKUP_NAME})


# Between them, these cover both recipes, every selector and both tuners.
CASES = {
    "cost": (COST, lambda: example_projects(60), {"unit": "million EUR", "escalation_rate": 0.03}),
    "awkward cost": (COST, awkward_projects, {"target": "造价<i>", "unit": "<u>万元", "selector": "rfe"}),
    "wide classic cost": (COST, wide_projects, {"recipe": "classic"}),
    "one useless input": (COST, unpredictable_projects, {"selector": "none", "tuner": "bayes"}),
    "rate": (RATE, lambda: example_fleet(90), {}),
    "awkward classic rate": (RATE, awkward_districts, {"recipe": "classic", "selector": "bits_forest", "tuner": "de"}),
    "rate without inputs": (RATE, lambda: noisy_fleet(60), {"horizon_days": 1, "selector": "none"}),
}


@cache
def version_of(case):
    task, generate, settings = CASES[case]
    table, options = table_of(generate()), TRAINERS[task].options(**settings)
    trained = TRAINERS[task].train(table, options, lambda stage, share: None)
    provenance = {"gridseer_version": "0", "options": options.model_dump(), "dataset": None, "data_sha256": "0" * 64}
    return {
        "model": case,
        "task": task,
        "version": 1,
        "created_at": datetime(2026, 3, 1, tzinfo=UTC),
        "job": "job",
        "sha256": "f" * 64,
        "summary": trained.summary,
        "provenance": provenance | {"rows": len(table.frame)},
        "record": trained.record,
    }


@cache
def report_of(case):
    return render_report(version_of(case))


def titles(page):
    return set(re.findall(r"<figcaption><b>(.*?)</b>", unescape(page)))


def plot_texts(markup):
    return [unescape(text) for text in re.findall(r"<text [^>]*>(.*?)</text>", markup)]
