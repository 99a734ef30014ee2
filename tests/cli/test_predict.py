import io

import pandas as pd
import pytest

from tests.console.steps import EXAMPLES
from tests.support.calls import ok, records

PROJECTS = EXAMPLES / "projects.csv"


def test_a_pipe_gets_the_apis_figures_as_csv(call, client):
    body = {"model": "demo-cost", "version": 2, "level": 0.5, "rows": records(pd.read_csv(PROJECTS))}
    expected = ok(client.post("/v1/project-cost/predict", json=body))["predictions"]
    table = pd.read_csv(io.StringIO(call("predict", "demo-cost", PROJECTS, "--version", 2, "--level", 0.5).stdout))
    assert list(table["upper"]) == pytest.approx([estimate["upper"] for estimate in expected])


def test_the_total_goes_beside_the_table_and_only_for_costs(call):
    outcome = call("predict", "demo-cost", PROJECTS, "--total")
    assert "All the projects together cost" in outcome.stderr
    assert len(outcome.stdout.splitlines()) == len(PROJECTS.read_text().splitlines())
    assert call("predict", "demo-rate", EXAMPLES / "fleet.csv", "--total").code == 1


def test_the_models_task_picks_the_route(call):
    assert call("predict", "demo-rate", EXAMPLES / "fleet.csv", "-o", "days.csv").code == 0
    days = pd.read_csv("days.csv")
    assert (days["estimate"] - days["online_rate"]).abs().mean() < 0.002


def test_a_terminal_gets_a_table_in_which_users_text_stays_text(call, on_a_terminal):
    pd.read_csv(PROJECTS).head(1).assign(project="[red]a\x1b]0;b\x07", estimate=777).to_csv("one.csv", index=False)
    [estimate] = call("predict", "demo-cost", "one.csv").stdout.splitlines()[2:]
    assert estimate.startswith(r"[red]a\x1b]0;b\x07")
    assert "777" not in estimate


@pytest.mark.parametrize("output", ["judged.csv", "judged.xlsx"])
def test_check_fails_for_an_unusual_cost_alone(call, output):
    project = pd.read_csv(PROJECTS).head(1).assign(length_km=50.5, verdict="pending")
    project.to_csv("quote.csv", index=False)
    fair = pd.read_csv(io.StringIO(call("predict", "demo-cost", "quote.csv").stdout))["estimate"][0]
    for cost, code in ((fair, 0), (3 * fair, 4)):
        project.assign(cost=cost).to_csv("quote.csv", index=False)
        assert call("assess", "demo-cost", "quote.csv", "-o", output, "--check").code == code
