import numpy as np
import pytest

from gridseer.columns.totals import is_total_label, total_rows, total_series

RNG = np.random.default_rng(0)
SIZES = np.tile([1200.0, 800, 500, 900, 400, 700], (60, 1))
ONLINE = RNG.binomial(SIZES.astype(int), RNG.uniform(0.9, 1, SIZES.shape))


def rows_found(*rows, named=()):
    amounts = np.array(rows, float).reshape(len(rows), -1)
    return np.flatnonzero(total_rows(amounts, lambda at: at in named)).tolist()


def series_found(sizes, online, names="abcdefghi"):
    found = total_series(sizes, np.round(online / sizes, 4), list(names)[: sizes.shape[1]])
    return np.flatnonzero(found).tolist()


def with_sums(values, *groups):
    return np.column_stack([values, *(values[:, group].sum(axis=1) for group in groups)])


def test_subtotals_and_their_total_need_no_name():
    assert rows_found(1.25, 2.5, 4.1, 7.85, 3.3, 1.01, 9, 13.31, 21.16) == [3, 7, 8]
    assert rows_found(7.85, 1.25, 2.5, 4.1) == [0]


def test_round_figures_that_add_up_by_chance_need_a_name():
    assert rows_found(10, 20, 30, 60, 45) == []
    assert rows_found(10, 20, 30, 60, 45, named=[3]) == [3]
    assert rows_found(1.25, 2.52, 3.77, 9) == []


def test_one_column_among_many_adds_up_by_chance():
    assert rows_found([101, 5, 7], [102, 6, 1], [103, 2, 2], [306, 4, 4]) == []
    assert rows_found([115, 115, 1], [115, 115, 7], [115, 115, 2], [345, 345, 4]) == []
    assert rows_found([220, 1, 10], [220, 1, 5], [110, 2, 7], named=[1]) == []


def test_ordinary_tables_lose_no_row():
    for _ in range(200):
        costs = np.round(RNG.lognormal(2, 1.2, 40), 1)
        assert rows_found(*np.column_stack([costs, RNG.poisson(2, (40, 3))])) == []


def test_regions_and_their_total_follow_their_districts_day_after_day():
    groups = ([0, 1], [2, 3, 4, 5], [0, 1, 2, 3, 4, 5])
    assert series_found(with_sums(SIZES, *groups), with_sums(ONLINE, *groups)) == [6, 7, 8]


def test_a_district_as_large_as_the_others_together_is_told_by_its_own_rate():
    sizes = with_sums(SIZES[:, :3], [0, 1, 2])
    online = np.column_stack([ONLINE[:, :3], RNG.binomial(2500, RNG.uniform(0.9, 1, 60))])
    assert series_found(sizes, online) == []
    assert series_found(sizes, online, ["a", "b", "c", "Gesamt"]) == [3]


def test_without_sizes_the_name_decides():
    assert total_series(np.full((5, 3), np.nan), np.ones((5, 3)), ["a", "Totaal", "b"]).tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["Summerhill", "Somerset", "Sumner", "Total rebuild", "Subtotals Road"])
def test_names_that_only_resemble_a_label(name):
    assert not is_total_label(name, after_a_name=True)
