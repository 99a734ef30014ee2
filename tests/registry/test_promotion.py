import pytest

from gridseer.registry.promotion import decide_promotion

CURRENT = {
    "inputs": ["length_km", "voltage_kv"],
    "serves": ["north", "south"],
    "target": "cost",
    "target_median": 50.0,
    "scale": "million",
    "error": 0.2,
    "error_margin": 0.02,
    "findings": [],
}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"inputs": ["length_km", "terrain"]}, "other columns (terrain)"),
        ({"serves": ["north"]}, "no longer serves south"),
        ({"target": "price"}, "'price'"),
        ({"target_median": 500.0}, "another scale"),
        ({"target_median": 0.05}, "another scale"),
        ({"scale": "thousand"}, "another scale"),
        ({"error": 0.3}, "clearly worse"),
    ],
)
def test_a_version_that_would_harm_callers_is_held_back(change, reason):
    promoted, sentence = decide_promotion("auto", CURRENT | change, CURRENT)
    assert not promoted
    assert reason in sentence
    assert decide_promotion("always", CURRENT | change, CURRENT)[0]


@pytest.mark.parametrize("change", [{}, {"inputs": ["length_km"]}, {"target_median": 70.0}, {"error": 0.23}])
def test_a_harmless_version_is_promoted_unless_told_not_to(change):
    assert decide_promotion("auto", CURRENT | change, CURRENT)[0]
    assert not decide_promotion("never", CURRENT | change, CURRENT)[0]


SAME_ROWS = {
    "version": 1,
    "rows": 100,
    "error": 0.4,
    "earlier_error": 0.41,
    "margin": 0.01,
    "scale_ratio": 1.0,
    "same_unit": True,
}


@pytest.mark.parametrize(
    ("change", "promoted"),
    [
        ({}, True),
        ({"version": 7}, False),
        ({"earlier_error": 0.3}, False),
        ({"scale_ratio": 1000}, False),
        ({"same_unit": False}, False),
    ],
)
def test_harder_and_larger_projects_in_a_later_years_money_are_judged_on_the_same_rows(change, promoted):
    new = CURRENT | {
        "error": 0.4,
        "target_median": 200,
        "scale": "million, 2026 prices",
        "comparison": SAME_ROWS | change,
    }
    assert decide_promotion("auto", new, CURRENT, 1)[0] == promoted


def test_a_version_that_cannot_predict_is_never_announced_as_a_success():
    useless = CURRENT | {"error": 0.4, "findings": [{"code": "cannot_predict"}], "comparison": SAME_ROWS}
    assert decide_promotion("auto", useless, None)[1].startswith("This version can't predict")
    assert not decide_promotion("auto", useless, CURRENT, 1)[0]
