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
