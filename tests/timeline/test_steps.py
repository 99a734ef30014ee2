import numpy as np
import pytest

from gridseer.timeline.steps import infer_step_seconds


@pytest.mark.parametrize(
    ("spacings", "step"),
    [
        ([900] * 20, 900),
        ([3600] * 200 + [900] * 8, 900),
        ([3600] * 50 + [420, 3180] + [3600] * 50, 3600),
        ([899, 901, 902, 898] * 5, 900),
        ([1800] + [3600, 5400, 3600, 3600, 1800, 3600, 7200, 3600] * 8, 1800),
        ([], 0),
    ],
    ids=["regular", "shorter for a while", "stray stamp", "drifting clock", "mostly missing", "one stamp"],
)
def test_the_step_is_the_shortest_spacing_that_the_meter_kept(spacings, step):
    assert infer_step_seconds(np.cumsum([0, *spacings])) == step
