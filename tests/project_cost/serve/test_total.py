import numpy as np
import pytest
from scipy import stats

from gridseer.errors import InvalidInput, TooLarge
from gridseer.intervals import SCORES, ErrorCurve
from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.fit.totals import TotalErrors
from gridseer.project_cost.options import CostPredictOptions
from gridseer.project_cost.serve.total import Programme
from tests.project_cost.models import PROJECT, example_model, rows_of

NORMAL = ErrorCurve(SCORES)
PLAN = rows_of(example_projects(30, seed=3))


def totals(costs, spreads, shared):
    programme = Programme(TotalErrors(NORMAL, 0, 1, 0), NORMAL, costs, spreads, spreads, shared, 0)
    return programme.simulate(np.arange(len(costs)))


def predict(rows=PLAN, model=None, **options):
    return (model or example_model()).predict(rows, CostPredictOptions(**options))


@pytest.mark.parametrize("count", [100, 100_000])
def test_the_total_of_many_independent_projects_is_the_sum_of_their_means(count):
    drawn = totals(np.ones(count), np.full(count, 0.6), np.zeros(count))
    assert np.median(drawn) == pytest.approx(count * stats.lognorm(0.6).mean(), rel=0.02)


def test_an_error_that_all_projects_share_does_not_average_out():
    drawn = totals(np.ones(50), np.full(50, 0.5), np.ones(50))
    assert np.quantile(drawn, [0.1, 0.9]) == pytest.approx(50 * stats.lognorm(0.5).ppf([0.1, 0.9]), rel=0.03)


def test_the_order_of_the_rows_does_not_matter():
    costs, spreads, shared = np.array([1.0, 5.0, 3.0]), np.array([0.2, 0.1, 0.4]), np.full(3, 0.1)
    assert list(totals(costs, spreads, shared)) == list(totals(costs[::-1], spreads[::-1], shared))


@pytest.mark.parametrize("count", [2, 5, 30])
@pytest.mark.parametrize("spread", [0.1, 1, 3, 5])
def test_a_mean_stays_below_its_p90_however_wide_the_errors(count, spread):
    drawn = totals(np.geomspace(1, 100, count), np.full(count, spread), np.full(count, 0.02))
    assert drawn.mean() < np.quantile(drawn, 0.9)


def test_expected_costs_add_up_where_small_projects_scatter_most_and_one_cost_is_mistyped():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1.5, 20_000)
    errors = rng.normal(0, np.exp(-0.35 * logs) * 0.7)
    one_spread = np.full(len(logs), 0.8)
    past = errors[:400] + np.log(1000) * (np.arange(400) == 0)
    fitted = TotalErrors.fit(logs[:400], one_spread[:400], past)
    expected = np.exp(logs) @ fitted.moments(fitted.spreads(logs, one_spread))[0]
    assert expected == pytest.approx(np.exp(logs + errors).sum(), rel=0.1)


def test_estimates_that_run_low_are_scaled_up_to_the_actual_sum():
    errors = np.random.default_rng(0).normal(0.3, 0.1, 200)
    fitted = TotalErrors.fit(np.zeros(200), np.full(200, 0.1), errors)
    assert fitted.moments(np.array([0.1]))[0][0] == pytest.approx(np.exp(errors).mean(), rel=0.01)


def test_quantiles_agree_with_the_bounds_and_contingency_is_what_they_add():
    answer = predict(quantiles=[0.1, 0.5, 0.8, 0.9])
    total, summed = answer["total"], sum(one["value"] for one in answer["predictions"])
    p10, p50, p80, p90 = (one["value"] for one in total["quantiles"])
    assert [p10, p50, p90] == pytest.approx([total["lower"], total["value"], total["upper"]])
    assert total["sum_of_estimates"] == pytest.approx(summed)
    assert total["contingency"] == total["quantiles"][2]["contingency"] == pytest.approx(p80 - summed)


def test_the_total_of_one_project_is_its_own_estimate():
    answer = predict([PROJECT], total=True)
    (estimate,), total = answer["predictions"], answer["total"]
    assert all(total[name] == pytest.approx(estimate[name]) for name in ("value", "lower", "upper"))


def test_groups_are_totalled_as_if_sent_alone_and_their_means_add_up():
    total = predict([*PLAN, PROJECT | {"terrain": "HILLY"}], group_by="Terrain")["total"]
    groups = {one["group"]: one for one in total["groups"]}
    assert set(groups) == {row["terrain"] for row in PLAN}
    assert sum(one["mean"] for one in groups.values()) == pytest.approx(total["mean"])
    assert sum(one["upper"] for one in groups.values()) > total["upper"]
    alone = predict([row for row in PLAN if row["terrain"] == "flat"], total=True)["total"]
    assert groups["flat"]["upper"] == pytest.approx(alone["upper"])


def test_a_grouping_that_is_missing_or_too_fine_is_refused():
    with pytest.raises(InvalidInput, match="'region'"):
        predict(group_by="region")
    with pytest.raises(TooLarge, match="200"):
        predict([PROJECT | {"name": str(row)} for row in range(201)], group_by="name")


def test_risk_shares_follow_the_variances_and_add_up_to_one():
    estimates = predict(total=True)["predictions"]
    variances = np.array([(one["upper"] - one["lower"]) ** 2 for one in estimates])
    shares = [one["risk_share"] for one in estimates]
    assert sum(shares) == pytest.approx(1) and np.corrcoef(shares, variances)[0, 1] > 0.95


def test_a_shared_risk_does_not_average_out():
    plain, risky = (predict(PLAN * 20, total=True, shared_risk=risk)["total"] for risk in (0, 0.3))
    assert risky["upper"] / plain["value"] == pytest.approx(1.3, rel=0.015)
    assert risky["value"] == pytest.approx(plain["value"], rel=0.01)


def test_rows_are_priced_in_their_own_years_and_their_total_in_one():
    model, rows = example_model(escalation_rate=0.03), [PROJECT | {"year": year} for year in (2028, 2030, None)]
    own, in_2025 = predict(rows, model, total=True), predict(rows, model, total=True, price_year=2025)
    assert [one["price_year"] for one in own["predictions"]] == [2028, 2030, 2025]
    assert own["predictions"][0]["value"] == pytest.approx(in_2025["predictions"][0]["value"] * 1.03**3)
    assert own["total"] == in_2025["total"] and own["findings"][-1]["code"] == "total_in_one_year"
    one_year = predict(rows[:1] * 2, model, total=True)
    assert one_year["total"]["price_year"] == 2028
    assert one_year["total"]["sum_of_estimates"] == pytest.approx(2 * own["predictions"][0]["value"])
