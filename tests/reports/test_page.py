import copy
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from gridseer.presentation.figures import percent, points
from gridseer.reports.page import render_report
from tests.reports.versions import CASES, CHINESE_NAME, MARKUP_NAME, plot_texts, report_of, titles, version_of

SHARED_FIGURES = {
    "Box plots",
    "Correlations",
    "Residuals",
    "Q-Q plot",
    "Histogram of the residuals",
    "Convergence",
    "Error surface",
    "Coefficients",
    "Estimated against actual",
    "Each model's estimates",
    "How often the bounds held",
}
COST_FIGURES = SHARED_FIGURES | {"The strongest inputs beside the cost", "Each project's error under each model"}
RATE_FIGURES = SHARED_FIGURES | {"The chosen inputs beside the rate", "Forecasts made 7 days before"}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("cost", COST_FIGURES | {"Cluster scores"}),
        ("awkward cost", COST_FIGURES | {"Selection counts"}),
        ("wide classic cost", COST_FIGURES | {"Cluster scores"}),
        ("one useless input", COST_FIGURES),
        ("rate", RATE_FIGURES | {"Selection counts", "The hardest districts to forecast"}),
        ("awkward classic rate", RATE_FIGURES | {"Cluster scores"}),
        ("rate without inputs", {"Forecasts made the day before", "Beside rules of thumb"}),
    ],
)
def test_a_report_has_every_figure_that_its_record_allows(case, expected):
    assert expected <= titles(report_of(case))


@pytest.mark.parametrize("case", CASES)
def test_a_report_is_small_and_self_contained(case):
    page = report_of(case)
    assert len(page.encode()) < 1_500_000
    assert not re.search(r"<script|@import|<img|<image", page)
    assert {target[0] for target in re.findall(r'(?:href="|src="|url\()(?!data:,)([^")]+)', page)} == {"#"}
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_the_opening_states_the_recorded_errors():
    cost, rate = (report_of(case).partition("<h2>")[0] for case in ("cost", "rate"))
    assert f"typically off by {percent(version_of('cost')['summary']['metrics']['error_percent'])}," in cost
    assert f"miss by {points(version_of('rate')['summary']['metrics']['forecast']['mae_points'])} points" in rate


@pytest.mark.parametrize("case", ["awkward cost", "awkward classic rate"])
def test_names_stay_text(case):
    page = report_of(case)
    assert MARKUP_NAME in plot_texts(page)
    assert not re.search(r"<script|<u>|<i>|<b>平原", page)


def test_each_models_largest_error_is_marked():
    record, texts = version_of("cost")["record"], plot_texts(report_of("cost"))
    held_out = record["held_out"]
    for name, estimates in [
        ("This model", held_out["predicted"]),
        ("Untuned SVR", held_out["baselines"]["untuned_svr"]),
    ]:
        largest = 100 * np.abs(np.divide(estimates, held_out["actual"]) - 1).max()
        assert (name, f"largest {percent(largest)}") in pairwise(texts)


def test_chinese_names_are_left_for_the_browser_to_set():
    assert CHINESE_NAME in plot_texts(report_of("awkward cost"))


def test_a_record_with_nothing_learned_still_renders():
    version = copy.deepcopy(version_of("one useless input"))
    record = version["record"]
    record["inputs"] = record["chosen_features"] = record["search"]["trace"] = []
    record["selection"]["features"] = record["support_vectors"]["vectors"] = []
    assert titles(report_of("one useless input")) - titles(render_report(version)) >= {"Convergence", "Coefficients"}


def test_a_page_is_remembered_for_its_own_version_alone():
    version = version_of("rate without inputs")
    assert render_report(version) is render_report(copy.deepcopy(version))
    assert "version 2" in render_report(version | {"version": 2})


@pytest.mark.parametrize(("module", "unwanted"), [("api.app", "matplotlib"), ("reports.page", "sklearn")])
def test_heavy_libraries_load_only_where_needed(module, unwanted):
    code = f"import sys, gridseer.{module}; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
