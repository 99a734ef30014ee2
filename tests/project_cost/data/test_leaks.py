import numpy as np
import pandas as pd
import pytest

from gridseer.project_cost.data.leaks import find_restatements
from gridseer.project_cost.examples import example_projects

TABLE = example_projects().drop(columns=["project", "terrain"])
COST = TABLE.cost
rng = np.random.default_rng(0)
A, B, C, D = (rng.dirichlet([8, 4, 3, 2], len(TABLE)) * COST.to_numpy()[:, None]).round(2).T


def found_among(**columns):
    inputs = TABLE.drop(columns="cost").join(pd.DataFrame(columns))
    return {inputs.columns[at] for at in find_restatements(inputs.to_numpy(float), inputs.columns, COST.to_numpy())}


@pytest.mark.parametrize(
    "columns",
    [
        {"in_euros": (COST * 0.92).round(2)},
        {"log_of_it": np.log(COST).round(3)},
        {"cost_per_km": (COST / TABLE.length_km).round(2)},
        {"x": 1000 * COST / TABLE.length_km},
        {"per_km": COST / TABLE.length_km, "per_kv": COST / TABLE.voltage_kv},
        {"cost_per_circuit_km": COST / TABLE.length_km / TABLE.circuits},
        {"per_km": (COST / TABLE.length_km).mask(TABLE.index % 3 == 0)},
        {"a": A, "b": B, "c": C, "d": D},
        {"a": 1000 * A, "rest": 1000 * (COST - A)},
        {"a": A / 1.1, "rest": (COST - A) / 1.1},
        {"a": A, "b": B, "subtotal": A + B, "rest": C + D},
        {"a": A + B + C, "tax": 0.1 * COST, "rest": D - 0.1 * COST},
        {"a": A + B, "land": np.where(C > 4, C, np.nan), "rest": D + np.where(C > 4, 0, C)},
        {"a": np.where(TABLE.index % 20 == 0, 10 * A, A), "rest": COST - A},
        {"a": COST - A - B / 100, "b": A, "permits": B / 100},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_columns_that_restate_the_cost_are_found_and_no_others(columns):
    assert found_among(**columns) == set(columns)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"early_estimate": COST * rng.lognormal(0, 0.05, len(COST))},
        {f"noise_{number}": rng.uniform(0, 5, len(COST)) for number in range(200)},
    ],
    ids=["plain", "estimate", "wide"],
)
def test_honest_inputs_are_kept(columns):
    assert found_among(**columns) == set()


def test_quantities_with_fixed_unit_prices_are_not_parts():
    inputs = rng.uniform(1, 10, (50, 5))
    assert find_restatements(inputs, list("abcde"), inputs @ [1.0, 0.5, 0.3, 0.2, 0.7]) == {}
