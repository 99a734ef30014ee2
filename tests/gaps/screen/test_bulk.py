import numpy as np
import pytest

from gridseer.gaps.screen.bulk import ordinary
from tests.gaps.meters import DAY, changed, dial, fill, holds, household, office, scaled, solar

LOADS = [household(37, seed) for seed in range(6)] + [office(37), solar(37), office(37) - 12 * solar(37)]


@pytest.mark.parametrize("kind", ["interval", "register"])
def test_ordinary_meters_pass(kind):
    loads = LOADS if kind == "interval" else [dial(load) for load in LOADS[:-1]]
    assert ordinary(np.array(loads), DAY, kind, 1800).mean() > 0.8


@pytest.mark.parametrize("load", LOADS[5:])
def test_no_meter_passes_whose_last_day_the_full_screen_would_touch(load):
    places = [slice(-20, -19), slice(-30, -14), slice(-DAY, None), slice(-4 * DAY, None), slice(-25 * DAY, None)]
    faulty = [changed(load, place, value) for place in places for value in (np.nan, 0, 0.3, -1, 9999)]
    faulty += [scaled(load, place, factor) for place in places for factor in (1000, 3, 0.02, -1)]
    passed = np.array(faulty)[ordinary(np.array(faulty), DAY, "interval", 1800)]
    for values in passed:
        filled = fill(values, method="linear", period={"start": "2026-02-10", "end": "2026-02-11"})
        assert (holds(filled), filled.fills) == ([], [])
