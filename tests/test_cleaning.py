import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats
from numpy.testing import assert_allclose, assert_array_equal

from gridseer.cleaning import box_plots, interpolate, iqr_fences, moving_average, sum_columns


@pytest.fixture
def holed():
    random = np.random.default_rng(0)
    return np.where(random.random((80, 3)) < 0.2, np.nan, random.standard_t(2, (80, 3)))


def test_box_plots_agree_with_matplotlib(holed):
    for box, column in zip(box_plots(holed, "abc"), holed.T, strict=True):
        (theirs,) = boxplot_stats(column[~np.isnan(column)])
        ours = [box[key] for key in ("q1", "median", "q3", "whisker_low", "whisker_high")]
        assert_allclose(ours, [theirs[key] for key in ("q1", "med", "q3", "whislo", "whishi")])
        assert box["outliers"] == sorted(theirs["fliers"])


def test_fences_clip_outliers_but_never_flatten_a_rare_event():
    values = np.array([[1, 2, 3, 4, 100], [0, 0, 0, 0, 9], [np.nan] * 5]).T
    assert_array_equal(iqr_fences(values).clip(values)[-1], [7, 9, np.nan])
    assert [box["clipped"] for box in box_plots(values, "abc", clipped=True)] == [True, False]


def test_interpolation_agrees_with_numpy(holed):
    rows = np.arange(len(holed))
    for column, filled in zip(holed.T, interpolate(holed).T, strict=True):
        assert_allclose(filled, np.interp(rows, rows[~np.isnan(column)], column[~np.isnan(column)]))


def test_moving_average_looks_back_only(holed):
    windows = [np.ma.masked_invalid(holed[max(row - 2, 0) : row + 1]) for row in range(len(holed))]
    assert_allclose(moving_average(holed, 3), [window.mean(axis=0).filled(np.nan) for window in windows])


def test_sums_are_found_with_their_parts():
    a, b, c, other = np.random.default_rng(2).poisson(20, (4, 50)).astype(float)
    sums = sum_columns(np.column_stack([a, b, c, other, a + b, a + b + c, 2 * a]))
    assert sums[4] == [0, 1]
    assert set(sums) == {4, 5}
