from concurrent.futures import ThreadPoolExecutor

import pytest

from gridseer.reports.forecast_plot import forecast_plot
from tests.reports.versions import plot_texts


def outlook(days, full_rate=1.0):
    day = {"value": 0.98 * full_rate, "lower": 0.96 * full_rate, "upper": 0.99 * full_rate}
    return {"forecasts": [day | {"date": f"2026-03-{number + 1:02}"} for number in range(days)], "causes": []}


@pytest.mark.parametrize("full_rate", [1.0, 100.0])
def test_rates_are_shown_in_per_cent_with_the_target_in_view(full_rate):
    markup = forecast_plot(outlook(7, full_rate) | {"threshold": 0.9 * full_rate}, full_rate)
    assert "Target, 90 %" in markup
    assert {"90 %", "95 %", "01 Mar", "07 Mar"} <= set(plot_texts(markup))


def test_past_days_are_drawn_with_or_without_a_forecast():
    past = {"past": [{"date": "2026-02-27", "value": 0.5}, {"date": "2026-02-28", "value": 1.0}]}
    assert {"60 %", "100 %"} <= set(plot_texts(forecast_plot(outlook(7) | past, 1.0)))
    assert "Forecast" not in forecast_plot(past, 1.0)


def test_threads_draw_what_one_thread_would():
    def draw(days):
        return forecast_plot(outlook(days), 1.0)

    lengths = [1, 7, 14, 31]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(draw, lengths)) == list(map(draw, lengths))
