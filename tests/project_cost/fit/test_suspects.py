import numpy as np
import pytest

from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.fit.suspects import find_suspects
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostPredictOptions
from tests.project_cost.models import example_model, projects_of, rows_of, train_on

PLAN = rows_of(example_projects(100, seed=1))


def mistyped(table, factors):
    return table.assign(cost=table.cost * [factors.get(row, 1) for row in range(1, len(table) + 1)])


@pytest.mark.parametrize(
    ("count", "factors"),
    [
        (60, {}),
        (60, {8: 3}),
        (20, {8: 1000}),
        (60, {1: 10, 2: 0.001, 60: 10_000}),
        (60, dict.fromkeys(range(10, 18), 0.001)),
        (700, {3: 1000, 4: 0.01}),
    ],
)
def test_slips_of_zeros_are_named_with_their_factor_and_an_overrun_is_not(count, factors):
    table = example_projects(count)
    projects = projects_of(mistyped(table, factors))
    findings = find_suspects(projects).findings(projects, kept=np.zeros(count, bool))
    slips = {row: factor for row, factor in factors.items() if factor != 3}
    assert {one["row"]: one["factor"] for one in findings} == pytest.approx(slips)
    for one in findings:
        assert one["expected"] == pytest.approx(table.cost[one["row"] - 1], rel=0.5)


def test_a_table_that_scatters_widely_keeps_its_costs():
    table = example_projects(200)
    scatter = np.random.default_rng(0).lognormal(0, 1.2, 200)
    assert not find_suspects(projects_of(table.assign(cost=table.cost * scatter))).marked.any()


def test_one_suspect_cost_is_kept_by_its_row():
    summary = train_on(mistyped(example_projects(30), {5: 1000, 9: 0.001}), keep_suspect_rows=[9]).summary
    suspects = [one for one in summary["findings"] if one["code"] == "suspect_cost"]
    assert {one["row"]: "was kept" in one["message"] for one in suspects} == {5: False, 9: True}
    assert summary["metrics"]["projects"] == 29


def test_three_zeros_too_many_are_found_in_a_wide_scatter_that_has_no_long_tail():
    table = example_projects(300)
    errors = np.random.default_rng(0).normal(0, 1.3, 300)
    errors[0] = -0.5  # so the slip leaves an error of under five deviations
    projects = projects_of(mistyped(table.assign(cost=table.cost * np.exp(errors)), {1: 1000}))
    assert list(np.flatnonzero(find_suspects(projects).marked)) == [0]


@pytest.mark.parametrize("keep", [False, True])
def test_mistyped_costs_hardly_move_estimates_or_the_total_even_if_they_are_kept(keep):
    trained = train_on(mistyped(example_projects(), {5: 1000, 9: 0.001}), keep_suspect_costs=keep)
    assert [one["row"] for one in trained.summary["findings"] if one["code"] == "suspect_cost"] == [5, 9]
    assert trained.summary["metrics"]["projects"] == (120 if keep else 118)
    clean, typed = (
        model.predict(PLAN, CostPredictOptions(total=True)) for model in (example_model(), CostModel(trained.payload))
    )
    moves = [np.log(a["value"] / b["value"]) for a, b in zip(clean["predictions"], typed["predictions"], strict=True)]
    assert np.abs(moves).mean() < 0.02
    assert typed["total"]["mean"] == pytest.approx(clean["total"]["mean"], rel=0.15 if keep else 0.02)
