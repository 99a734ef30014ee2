import re
from dataclasses import replace

import numpy as np
import pytest

from gridseer.gaps.fill import fill_readings
from gridseer.gaps.options import FillOptions
from gridseer.readings import Readings
from gridseer.reports.fill_plot import fill_plot
from tests.reports.versions import plot_texts


def filled(count, missing):
    stamps = np.datetime64("2026-01-05T00:00:00") + np.arange(count) * np.timedelta64(900, "s")
    values = np.random.default_rng(0).uniform(1, 2, count)
    values[missing] = np.nan
    return fill_readings(Readings("<m>", stamps, values, unit="<度>"), FillOptions(kind="interval", method="linear"))


def legend(markup):
    return re.findall(r"</i>(.*?)</li>", markup)


def test_a_window_shows_only_its_own_steps():
    series = filled(960, slice(100, 104))
    assert legend(fill_plot(series, slice(96, 192))) == ["Readings", "Fills", "Bounds of the fills"]
    assert legend(fill_plot(series, slice(192, 288))) == ["Readings"]
    assert "6 Jan 2026" in plot_texts(fill_plot(series, slice(96, 192)))


def test_a_long_series_stays_small_and_keeps_its_peak():
    series = filled(100_000, slice(5, None, 50))
    series.values[77_777] = 1_000
    markup = fill_plot(series)
    assert len(markup) < 400_000
    assert "1000" in plot_texts(markup)


def test_a_replaced_error_code_is_marked_without_flattening_the_readings():
    series = filled(200, 100)
    series.original[100] = 65_535
    markup = fill_plot(series)
    assert any(entry.startswith("Originals") for entry in legend(markup))
    assert "1.5" in plot_texts(markup)


def test_the_meters_own_text_stays_text():
    markup = fill_plot(filled(20, 3))
    assert "<度>" in plot_texts(markup)
    assert "<m>" not in markup and "<度>" not in markup


@pytest.mark.parametrize("value", [np.nan, 0.0, 1e-300, 1e300])
@pytest.mark.parametrize("window", [slice(1), slice(None)])
def test_flat_empty_and_extreme_series_are_drawn(value, window):
    series = replace(filled(20, 3), values=np.full(20, value))
    assert fill_plot(series, window).count("<svg") == 2


def test_an_empty_window_says_so():
    assert "no readings" in fill_plot(filled(20, 3), slice(50, 60))
