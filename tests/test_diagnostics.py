import json

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from gridseer.diagnostics import correlations, linear_residuals


def test_correlations_agree_with_numpy():
    values = np.random.default_rng(0).normal(size=(50, 4)).cumsum(axis=1)
    assert_allclose(correlations(values, "abcd")["matrix"], np.corrcoef(values.T), atol=1e-4)


def test_a_wide_table_keeps_the_columns_closest_to_the_target():
    values = np.random.default_rng(0).normal(size=(200, 100))
    values[:, -1] += values[:, 70]
    assert {"70", "99"} <= set(correlations(values, [str(column) for column in range(100)])["columns"])


def test_residuals_agree_with_statsmodels():
    random = np.random.default_rng(1)
    inputs = random.normal(size=(120, 3))
    target = inputs.sum(axis=1) + random.exponential(size=120)
    ours, theirs = linear_residuals(inputs, target), sm.OLS(target, sm.add_constant(inputs)).fit()
    assert_allclose(ours["residuals"], theirs.resid, rtol=1e-5)
    assert ours["r_squared"] == pytest.approx(theirs.rsquared)
    assert ours["normality_p"] < 0.01
    assert sum(ours["histogram_counts"]) == 120


def test_constant_empty_and_exact_columns_give_finite_figures():
    line = np.arange(30.0)
    values = np.column_stack([np.full(30, 0.1), np.full(30, np.nan), line])
    figures = [correlations(values, "abc"), linear_residuals(values, 2 * line)]
    json.dumps(figures, allow_nan=False)
    assert figures[0]["matrix"] == np.eye(3).tolist()
    assert figures[1]["r_squared"] == 1
