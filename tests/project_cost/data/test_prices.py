import numpy as np
import pytest

from gridseer.errors import InvalidInput
from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.options import CostAssessOptions, CostOptions, CostPredictOptions
from tests.project_cost.models import PROJECT, example_model, projects_of

UNDATED = {name: value for name, value in PROJECT.items() if name != "year"}


def adjusted():
    return example_model(escalation_rate=0.03, unit="million EUR")


def test_an_unadjusted_model_says_so_and_refuses_a_price_year():
    estimate = example_model().predict([PROJECT])["predictions"][0]
    assert estimate["price_year"] == "unadjusted" and "unit" not in estimate
    with pytest.raises(InvalidInput, match="unadjusted"):
        example_model().predict([PROJECT], CostPredictOptions(price_year=2030))


def test_answers_come_in_the_latest_years_money_or_in_the_year_asked_for():
    today = adjusted().predict([UNDATED], CostPredictOptions(explain=True))["predictions"][0]
    answer = adjusted().predict([UNDATED], CostPredictOptions(price_year=2030, explain=True, total=True))
    later = answer["predictions"][0]
    assert (today["price_year"], later["price_year"], answer["total"]["price_year"]) == (2025, 2030, 2030)
    assert later["unit"] == answer["total"]["unit"] == "million EUR"
    assert today["value"] == pytest.approx(0.6 * 30**0.92 * 2**0.6 * 1.2 + 2.4, rel=0.06)
    assert later["value"] / today["value"] == pytest.approx(1.03**5)
    assert later["similar"][0]["cost"] / today["similar"][0]["cost"] == pytest.approx(1.03**5)


def test_a_quote_is_judged_in_its_own_years_money_unless_told_otherwise():
    rows = [UNDATED | {"cost": 20, "year": year} for year in (2015, 2025, None)]
    old, new, undated = adjusted().assess(rows)["assessments"]
    assert (old["price_year"], new["price_year"], undated["price_year"]) == (2015, 2025, 2025)
    assert new["value"] / old["value"] == pytest.approx(1.03**10)
    restated = adjusted().assess(rows, CostAssessOptions(price_year=2025))["assessments"][0]
    assert restated["value"] == pytest.approx(new["value"])


def test_an_index_is_interpolated_and_continued_at_the_rate():
    table = example_projects()
    projects = projects_of(table, price_index={"2020": 121, "2018": 100}, escalation_rate=0.05, price_year=2018)
    levels = dict(zip(table.year, table.cost / np.exp(projects.log_costs), strict=True))
    assert [levels[year] for year in (2017, 2019, 2020, 2022)] == pytest.approx([1 / 1.05, 1.1, 1.21, 1.21 * 1.05**2])
    assert "year" not in projects.schema.names


def test_a_price_year_alone_labels_the_costs_and_cannot_move_them():
    projects = projects_of(example_projects(40), price_year=2024)
    assert np.exp(projects.log_costs) == pytest.approx(projects.costs)
    with pytest.raises(InvalidInput, match="only for 2024"):
        projects.prices.log_levels(np.array([2025.0]), "`price_year`")


@pytest.mark.parametrize("rate", [3.5, "3.5", "3.5 %"])
def test_a_rate_in_per_cent_is_refused_with_its_fraction(rate):
    with pytest.raises(ValueError, match=r"For 3\.5 % a year, send 0\.035"):
        CostOptions(escalation_rate=rate)
