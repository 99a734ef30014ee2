import numpy as np
import pytest

from tests.gaps.meters import DAY, METHODS, dial, estimated, fill, household, office, without


def coverage(make_load, kind, length, seeds=3, **options):
    inside = []
    for seed in range(seeds):
        load = make_load(56, seed)
        truth = dial(load) if kind == "register" else load
        filled = fill(without(truth, np.arange(len(truth)) % (8 * length + 3) >= 7 * length + 3), kind, **options)
        inside.append(((filled.lower <= truth) & (truth <= filled.upper))[estimated(filled)])
    return np.concatenate(inside).mean()


@pytest.mark.parametrize("method", METHODS)
def test_80_percent_bounds_hold_about_80_percent(method):
    assert 0.76 < coverage(household, "interval", 1, method=method) < 0.85


@pytest.mark.parametrize("kind", ["interval", "register"])
@pytest.mark.parametrize("make_load", [office, household])
def test_bounds_hold_for_long_gaps(make_load, kind):
    assert 0.73 < coverage(make_load, kind, 16) < 0.88


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_bounds_follow_the_level(level):
    assert coverage(office, "interval", 2, seeds=12, level=level) == pytest.approx(level, abs=0.04)


def test_short_gaps_that_are_tried_together_are_each_covered():
    inside = {1: [], 3: []}
    for seed in range(8):
        truth = office(56, seed)
        place = np.arange(len(truth)) % 37
        gaps = {1: np.isin(place, [3, 8, 13, 18]), 3: np.isin(place, [25, 26, 27])}
        filled = fill(without(truth, *gaps.values()))
        for length, gap in gaps.items():
            inside[length].append(((filled.lower <= truth) & (truth <= filled.upper))[gap])
    assert [np.mean(inside[length]) for length in inside] == pytest.approx([0.8, 0.8], abs=0.06)


def test_a_registers_long_gaps_are_covered_among_many_short_ones():
    inside = []
    for seed in range(6):
        truth = dial(office(56, seed, noise=0.2))
        whole_days = np.arange(len(truth)) // DAY % 6 == 3
        filled = fill(without(truth, whole_days, slice(5, None, 9)), "register")
        inside.append(((filled.lower <= truth) & (truth <= filled.upper))[whole_days])
    assert 0.72 < np.mean(inside) < 0.9


def test_a_registers_bounds_are_widest_in_mid_gap():
    gap = slice(10 * DAY, 11 * DAY)
    filled = fill(without(dial(office()), gap), "register")
    width = (filled.upper - filled.lower)[gap]
    assert width[DAY // 2] > 2 * max(width[0], width[-1]) > 0


def test_provisional_register_bounds_widen_and_hold():
    inside = []
    for seed in range(20):
        truth = dial(household(21, seed))
        filled = fill(without(truth, slice(-DAY, None)), "register", method="like_day")
        assert (np.diff((filled.upper - filled.lower)[[-DAY, -DAY // 2, -1]]) > 0).all()
        inside.append(((filled.lower <= truth) & (truth <= filled.upper))[-DAY:])
    assert 0.68 < np.mean(inside) < 0.95


def test_three_readings_still_get_bounds_with_width():
    filled = fill([0.21, np.nan, 0.25])
    assert filled.lower[1] < 0.21 < filled.values[1] < 0.25 < filled.upper[1]
