import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput, TooLarge
from gridseer.project_cost.data.projects import MOST_PROJECTS
from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import codes, projects_of

TABLE = example_projects(40)


def with_cell(column, row, value):
    frame = TABLE.astype({column: object})
    frame.loc[row - 1, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "code", "words"),
    [
        (TABLE, {"target": "costs"}, "unknown_column", "'costs'.*'cost'"),
        (TABLE, {"features": ["lenght_km"]}, "unknown_column", "'length_km'"),
        (TABLE, {"exclude": ["owner"]}, "unknown_column", "'owner'"),
        (TABLE, {"features": ["cost", "circuits"]}, "target_as_feature", "`features`"),
        (TABLE, {"features": []}, "no_inputs", "`features`"),
        (TABLE, {"target": "terrain"}, "bad_cell", "'terrain', row 1"),
        (TABLE[:19], {}, "too_few_rows", "19 rows.*20"),
        (pd.concat([TABLE[:5]] * 5), {}, "too_few_rows", "Only 5"),
        (TABLE.assign(cost=7), {}, "constant_target", "7 in every row"),
        (TABLE.assign(cost=None), {}, "too_few_rows", "0 rows"),
        (with_cell("cost", 14, 0), {}, "cost_not_positive", "row 14"),
        (with_cell("cost", 14, "abt 3"), {}, "bad_cell", "'cost', row 14"),
        (with_cell("cost", 14, 1e308), {}, "bad_cell", "row 14"),
        (with_cell("length_km", 9, "abt 3"), {}, "bad_cell", "'length_km', row 9.*`exclude`"),
        (with_cell("length_km", 9, -1e308), {}, "bad_cell", "'length_km', row 9"),
        (TABLE, {"year_column": "terrain"}, "bad_year_column", "'terrain'"),
        (TABLE.drop(columns="year"), {"escalation_rate": 0.03}, "bad_year_column", "`year_column`"),
        (with_cell("year", 3, None), {"escalation_rate": 0.03}, "missing_year", "row 3"),
        (with_cell("year", 3, 2001), {"price_index": {"2012": 1, "2025": 2}}, "unknown_price_year", "row 3.*2001"),
        (TABLE, {"price_index": {"2012": 1, "2025": 2}, "price_year": 2030}, "unknown_price_year", "`price_year`"),
        (TABLE, {"escalation_rate": 0.5, "price_year": 9999}, "unknown_price_year", "100 years"),
    ],
)
def test_a_bad_table_is_refused_by_name(frame, options, code, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        projects_of(frame, **options)
    assert refusal.value.code == code


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(TooLarge, match="50,000"):
        projects_of(pd.DataFrame({"size": 1, "cost": np.arange(1, MOST_PROJECTS + 2)}))


def test_only_rows_without_a_cost_are_dropped():
    projects = projects_of(
        with_cell("cost", 2, None).assign(length_km=lambda frame: frame.length_km.mask(frame.index < 9))
    )
    assert list(projects.rows) == [1, *range(3, 41)]
    assert ("rows_without_target", "cost") in codes(projects.findings)


def test_columns_that_cannot_be_inputs_are_left_out_with_a_finding():
    notes = [f"Rebuilt the line after storm number {row % 20}, with new towers throughout" for row in range(40)]
    frame = TABLE.assign(ProjectID=np.arange(40) + 500, notes=notes, blank=None, owner="grid", towers=np.arange(40))
    projects = projects_of(frame)
    assert codes(projects.findings) == {
        ("identifier_column", "project"),
        ("identifier_column", "ProjectID"),
        ("free_text_column", "notes"),
        ("empty_column", "blank"),
        ("constant_column", "owner"),
    }
    assert projects.schema.names == ["circuits", "length_km", "terrain", "towers", "voltage_kv", "year"]


def test_features_and_exclude_choose_the_inputs_in_any_spelling():
    projects = projects_of(TABLE, features=["Length KM", "terrain", "circuits"], exclude=["CIRCUITS"])
    assert projects.schema.names == ["length_km", "terrain"]


def test_a_project_entered_twice_is_one_group_even_with_a_new_name_and_cost():
    again = TABLE.assign(project=TABLE.project + " (revised)", cost=TABLE.cost * 1.02)
    groups = projects_of(pd.concat([TABLE, again])).groups()
    assert list(groups[:40]) == list(groups[40:]) == list(range(40))


def test_projects_that_only_share_their_categories_are_not_duplicates():
    assert len(set(projects_of(TABLE, features=["terrain", "circuits"]).groups())) == 40


@pytest.mark.parametrize(
    ("column", "values", "found"),
    [
        ("Start Year", TABLE.year - 1940, True),
        ("energised", TABLE.year.astype(str) + "-01-01", True),
        ("lead_time_years", TABLE.year - 2010, False),
        ("faults_per_year", TABLE.year - 2010, False),
    ],
)
def test_the_year_column_is_found_by_its_name_or_its_dates(column, values, found):
    projects = projects_of(TABLE.drop(columns="year").assign(**{column: values}))
    assert (projects.year_column == column) is found
    if found:
        assert np.ptp(projects.years - TABLE.year) == 0


def test_a_revised_project_is_known_by_its_name_and_nameless_ones_stay_apart():
    revised = TABLE[:3].assign(length_km=TABLE.length_km[:3] + 1)
    groups = projects_of(pd.concat([TABLE.assign(project=TABLE.project.mask(TABLE.index > 36)), revised])).groups()
    assert list(groups) == [*range(40), 0, 1, 2]


def test_a_code_that_several_projects_share_does_not_make_them_duplicates():
    table = TABLE[:20].drop(columns="project").assign(zone_code=[f"Z{row % 8}" for row in range(20)])
    assert len(set(projects_of(table).groups())) == 20
