import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import codes, projects_of

TABLE = example_projects(30)
NORTH, SOUTH, LONE = TABLE[:12], TABLE[12:29], TABLE[29:]


def total(label, *parts):
    return pd.DataFrame([{"project": label, "cost": round(sum(part.cost.sum() for part in parts), 2)}])


def read(*parts, **options):
    return projects_of(pd.concat(parts, ignore_index=True), **options)


@pytest.mark.parametrize(
    "parts",
    [
        [TABLE, total("Total", TABLE)],
        [TABLE, total(None, TABLE)],
        [NORTH, total("Northern lines", NORTH), SOUTH, LONE],
        [total("All lines", TABLE), TABLE],
        [NORTH, total("North Total", NORTH), SOUTH, total("南区小计", SOUTH), LONE, total("Subtotal: isles", LONE)],
        [NORTH, total("North sum", NORTH), SOUTH, total("South sum", SOUTH), total("Total", NORTH, SOUTH), LONE],
        [NORTH, total("North Total", NORTH), SOUTH, LONE, total("Rest Total", SOUTH, LONE), total("All", TABLE)],
        [total("Total North", NORTH), NORTH, total("Total South", SOUTH, LONE), SOUTH, LONE],
    ],
)
def test_totals_are_not_learned_as_projects(parts):
    projects = read(*parts)
    assert list(projects.costs) == list(TABLE.cost)
    assert ("total_rows", "cost") in codes(projects.findings)


def test_a_label_alone_makes_no_subtotal_and_the_caller_can_keep_a_sum():
    named = pd.DataFrame([{"project": "Total rebuild", "cost": 31.0}])
    assert len(read(NORTH, SOUTH, named, LONE).costs) == 31
    assert len(read(NORTH, total("Long line", NORTH), SOUTH, LONE, keep_totals=True).costs) == 31


def test_totals_do_not_count_towards_the_least_projects():
    with pytest.raises(InvalidInput, match="19 rows, not counting totals"):
        read(TABLE[:19], total("Total", TABLE[:19]))
