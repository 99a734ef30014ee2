import numpy as np
import pytest

from gridseer.errors import InvalidInput
from gridseer.project_cost.data.directions import is_size
from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from tests.project_cost.models import projects_of, rows_of, train_on


def test_sizes_are_known_by_their_names_and_rates_are_not():
    assert all(
        map(is_size, ["Route (km)", "lineMiles", "Voltage kV", "MVA", "floor_area_m2", "线路长度", "Trassenlänge"])
    )
    assert not any(map(is_size, ["cost_per_km", "EUR/MW", "capacity_factor", "area_code", "year", "min_voltage_kv"]))


def test_cost_follows_sizes_and_stated_directions_unless_the_table_clearly_says_otherwise():
    rng, table = np.random.default_rng(0), example_projects(80)
    table = table.assign(capacity_mw=rng.lognormal(5, 1, 80), area=rng.lognormal(0, 1, 80), bids=rng.integers(1, 9, 80))
    table["cost"] *= rng.lognormal(0, 0.4, 80) / table.area
    trained = train_on(table, decreasing=["bids"], increasing=["capacity_mw"])
    directions = {one["name"]: one.get("direction") for one in trained.record["inputs"]}
    assert [directions[name] for name in ("length_km", "bids", "area")] == ["increasing", "decreasing", None]
    model = CostModel(trained.payload)
    for name, sign in (("length_km", 1), ("voltage_kv", 1), ("capacity_mw", 1), ("bids", -1)):
        rows = [row | {name: value} for row in rows_of(table[:20]) for value in np.geomspace(0.5, 5000, 30)]
        values = np.log([one["value"] for one in model.predict(rows)["predictions"]]).reshape(20, 30)
        assert (sign * np.diff(values)).min() > -1e-9


@pytest.mark.parametrize(
    "options", [{"increasing": ["terrain"]}, {"increasing": ["cost"]}, {"increasing": ["year"], "decreasing": ["Year"]}]
)
def test_a_direction_that_cannot_hold_is_refused(options):
    with pytest.raises(InvalidInput, match="`increasing`"):
        projects_of(example_projects(30), **options)
