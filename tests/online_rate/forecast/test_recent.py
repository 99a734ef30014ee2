import numpy as np
import pytest

from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.forecast.recent import INGREDIENTS, WINDOW_DAYS, look_back


def test_fading_quantiles_agree_with_numpy_and_see_no_later_day():
    rates = np.random.default_rng(0).uniform(0.9, 1, (200, 1))
    panel = Panel(np.datetime64("2024-01-01"), ["fleet"], rates, rates * np.nan, [], np.empty((200, 1, 0)))
    ingredients = dict(zip(INGREDIENTS, look_back(panel, np.array([150]), np.array([0])).ingredients[0], strict=True))
    window = rates[150 : 150 - WINDOW_DAYS : -1, 0]
    weights = 0.5 ** (np.arange(WINDOW_DAYS) / 5)
    assert ingredients["q70_5d"] == np.quantile(window, 0.7, weights=weights, method="inverted_cdf")
    assert ingredients["week_median"] == pytest.approx(np.median(window[:7]))
    assert ingredients["last_value"] == rates[150, 0]
