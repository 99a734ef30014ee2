"""The online rate's history, and how past forecasts of it fared."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.words import OWN_NAME, method_name
from gridseer.reports.canvas import BLUE, GREY, INK, ORANGE, PALE_BLUE, Key, dots, plot
from gridseer.reports.scales import day_numbers, linear_scale, time_scale

if TYPE_CHECKING:
    from gridseer.online_rate.records import Backtest, DataRecord

MOST_SHOWN_DAYS = 120
NAIVE_COLOURS = [ORANGE, INK, GREY]


def history(data: DataRecord) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        axes.plot(day_numbers(data["dates"]), data["rates"], color=INK, linewidth=1)
        time_scale(axes, width)
        linear_scale(axes.yaxis, " %")

    return plot("The fleet's daily online rate", paint, 200, wide=True)


def past_forecasts(backtest: Backtest, days_ahead: int) -> Markup:
    """Show the latest forecasts that were made this many days ahead, each on the day that it was for."""
    at = days_ahead - 1
    forecasts = backtest["forecasts"][-MOST_SHOWN_DAYS:]
    days = day_numbers([forecast["origin"] for forecast in forecasts]) + days_ahead
    figures = [(one["value"][at], one["lower"][at], one["upper"][at], one["actual"][at]) for one in forecasts]
    value, lower, upper, actual = np.array(figures, float).T

    def paint(axes: Axes, width: int) -> None:
        axes.fill_between(days, lower, upper, color=PALE_BLUE, linewidth=0)
        axes.plot(days, value, color=BLUE)
        dots(axes, days, actual, INK, 2 + width / 350)
        time_scale(axes, width)
        linear_scale(axes.yaxis, " %")

    legend = [Key("Actual", INK, "dot"), Key("Forecast", BLUE), Key("80 % bounds", PALE_BLUE, "area")]
    return plot(f"Forecasts for day {days_ahead} beside the actual rate", paint, 230, legend=legend, wide=True)


def errors_by_horizon(backtest: Backtest) -> Markup:
    horizons = backtest["horizons"]
    naive = zip(backtest["naive_errors"], NAIVE_COLOURS, strict=True)
    curves = {Key(OWN_NAME, BLUE): [horizon["error"] for horizon in horizons]} | {
        Key(method_name(method), colour, "dash"): [horizon["naive_errors"][method] for horizon in horizons]
        for method, colour in naive
    }

    def paint(axes: Axes, width: int) -> None:
        days = [horizon["horizon_days"] for horizon in horizons]
        for key, errors in reversed(curves.items()):
            style, weight = ("o--", 1.1) if key.mark == "dash" else ("o-", 2.2)
            axes.plot(days, errors, style, color=key.colour, linewidth=weight, markersize=2 + 2 * weight)
        axes.set_xticks(days[:: 1 + len(days) // 11])
        axes.set_ylim(0, 1.08 * np.max(list(curves.values())) or 1)
        linear_scale(axes.yaxis)

    y_title = "Mean error, points"
    return plot("Errors by days ahead", paint, 215, legend=list(curves), x_title="Days ahead", y_title=y_title)
