"""The online rate of the past days and the days ahead, with the forecast's bounds and the collection target."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import number
from gridseer.reports.canvas import BLUE, INK, PALE_BLUE, RED, Key, plot
from gridseer.reports.scales import day_numbers, linear_scale, time_scale


def forecast_plot(outlook: Mapping[str, Any], full_rate: float) -> Markup:
    """Draw an outlook's `past` and `forecasts`, of which either may be absent, in per cent.

    `full_rate` is 1 for fractions, and 100 for per cent.
    """
    past, ahead, to_percent = outlook.get("past", []), outlook.get("forecasts", []), 100 / full_rate
    past_days, days = (day_numbers([day["date"] for day in part]) for part in (past, ahead))
    rates = to_percent * np.array([day["value"] for day in past], float)
    value, lower, upper = (to_percent * np.array([day[name] for day in ahead]) for name in ("value", "lower", "upper"))
    target = to_percent * outlook["threshold"] if "threshold" in outlook else None
    legend = [Key("So far", INK, "dot")] if past else []
    if ahead:
        legend += [Key("Forecast", BLUE, "dot"), Key("Bounds", PALE_BLUE, "area")]
    if target is not None:
        legend.append(Key(f"Target, {number(target, 6)} %", RED, "dash"))

    def paint(axes: Axes, width_px: int) -> None:
        axes.use_sticky_edges = False
        axes.plot(past_days, rates, "o-", color=INK, markersize=4, linewidth=1.2)
        axes.bar(days, upper - lower, 0.7, lower, color=PALE_BLUE)
        axes.plot(days, value, "o-", color=BLUE, markersize=6)
        if target is not None:
            axes.axhline(target, color=RED, linestyle="--", linewidth=1.3)
        drawn = np.concatenate([past_days, days])
        axes.set_xlim(min(drawn.min() - 1, drawn.max() - 3), drawn.max() + 1)
        axes.set_ymargin(0.12)
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom, min(top, 100 + (100 - bottom) / 25))  # no tick may lie above 100 %
        time_scale(axes, width_px)
        linear_scale(axes.yaxis, " %")

    return plot("The online rate, day by day", paint, 270, legend=legend, y_title="Online rate", wide=True)
