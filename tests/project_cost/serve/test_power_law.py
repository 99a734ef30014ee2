import math

import pytest

from tests.project_cost.models import PROJECT, example_model


@pytest.mark.parametrize("row", [PROJECT, PROJECT | {"year": 2030, "terrain": "swamp", "circuits": None}])
def test_the_printed_numbers_give_the_formulas_value_which_is_near_the_models(row):
    model = example_model(escalation_rate=0.03)
    formula = model.power_law([row])
    by_hand = {
        "power": lambda term: (term.value + term.offset) ** term.coefficient,
        "step": lambda term: term.coefficient ** (term.value - term.offset),
        "level": lambda term: term.coefficient,
    }
    assert formula.constant * math.prod(by_hand[term.form](term) for term in formula.terms) == pytest.approx(
        formula.value
    )
    estimate = model.predict([row])["predictions"][0]
    assert estimate["lower"] < formula.value < estimate["upper"]
    assert formula.error > 0.07  # the noise alone gives 0.08
