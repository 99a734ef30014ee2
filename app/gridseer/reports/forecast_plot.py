"""The days ahead, with their bounds and the collection target."""

from datetime import date

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.online_rate.answers import Outlook
from gridseer.presentation.figures import number
from gridseer.reports.canvas import BLUE, PALE_BLUE, RED, Key, plot
from gridseer.reports.scales import linear_scale

LABEL_PX = 85


def forecast_plot(outlook: Outlook, full_rate: float) -> Markup:
    """Draw the fleet's or a district's forecast in per cent. `full_rate` is 1 for fractions, and 100 for per cent."""
    days, to_percent = outlook["forecasts"], 100 / full_rate
    value, lower, upper = to_percent * np.array([(day["value"], day["lower"], day["upper"]) for day in days]).T
    labels = [f"{date.fromisoformat(day['date']):%a %d %b}" for day in days]
    legend = [Key("Forecast", BLUE, "dot"), Key("Bounds", PALE_BLUE, "area")]
    target = to_percent * outlook["threshold"] if "threshold" in outlook else None
    if target is not None:
        legend.append(Key(f"Target, {number(target, 6)} %", RED, "dash"))

    def paint(axes: Axes, width_px: int) -> None:
        places = np.arange(len(days))
        axes.use_sticky_edges = False
        axes.bar(places, upper - lower, 0.5, lower, color=PALE_BLUE)
        axes.plot(places, value, "o-", color=BLUE, markersize=7)
        if target is not None:
            axes.axhline(target, color=RED, linestyle="--", linewidth=1.3)
        every = -(-len(days) * LABEL_PX // width_px)
        axes.set_xticks(places[::every], labels[::every])
        axes.set_xlim(-0.6, len(days) - 0.4)
        axes.set_ymargin(0.12)
        linear_scale(axes.yaxis, " %")

    return plot("The forecast online rate, day by day", paint, 270, legend=legend, y_title="Online rate", wide=True)
