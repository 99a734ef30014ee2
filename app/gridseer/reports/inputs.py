"""The inputs beside the target and each other, and what a straight-line fit leaves over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex

from gridseer.reports.canvas import BLUE, GREY, INK, NARROW_PX, ORANGE, PALE_BLUE, Key, dots, plot
from gridseer.reports.scales import day_numbers, linear_scale, log_scale, time_scale
from gridseer.reports.words import fitted, number

if TYPE_CHECKING:
    from gridseer.diagnostics import Correlations, Residuals
    from gridseer.online_rate.records import Curves
    from gridseer.project_cost.record import ChosenFeature

MOST_LEVELS = 8
# Numbers with this few values, such as yes and no, are drawn as categories.
FEW_VALUES = 3
MOST_NARROW_CORRELATIONS = 10
CORRELATION_COLOURS = LinearSegmentedColormap.from_list("correlation", [ORANGE, "#f7f8fa", BLUE])


def feature_beside_cost(feature: ChosenFeature, costs: Sequence[float], quantity: str) -> Markup:
    known = [place for place, value in enumerate(feature["values"]) if value is not None]
    values, known_costs = np.array([feature["values"][place] for place in known]), np.take(costs, known)

    def paint_levels(axes: Axes, width: int) -> None:
        commonest = [level for level, _ in Counter(values.tolist()).most_common(MOST_LEVELS)]
        levels = sorted(commonest, key=lambda level: np.median(known_costs[values == level]))
        scatter = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
        for row, level in enumerate(levels):
            dots(axes, known_costs[values == level], row + scatter[values == level], BLUE, 3.5)
        labels = [fitted(level if isinstance(level, str) else number(level, 6), width / 2.6) for level in levels]
        axes.set_yticks(range(len(levels)), labels)
        axes.set_ylim(-0.6, len(levels) - 0.4)
        log_scale(axes.xaxis)

    def paint_scatter(axes: Axes, width: int) -> None:
        dots(axes, day_numbers(values) if feature["kind"] == "date" else values, known_costs, BLUE, 3.5)
        log_scale(axes.yaxis)
        if feature["kind"] == "date":
            time_scale(axes, width)
        elif values.min() > 0 and values.max() > 30 * values.min():
            log_scale(axes.xaxis)
        else:
            linear_scale(axes.xaxis, whole=bool((values % 1 == 0).all()))

    description = f"{feature['name']} beside the cost"
    if feature["kind"] == "category" or len(set(values)) <= FEW_VALUES:
        return plot(description, paint_levels, 200, x_title=quantity)
    return plot(description, paint_scatter, 200, y_title=quantity)


def feature_beside_rate(curves: Curves, name: str) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        days = day_numbers(curves["dates"])
        axes.plot(days, curves["rate"], color=GREY, linewidth=1)
        axes.plot(days, curves["features"][name], color=BLUE, linewidth=1)
        axes.set_yticks([0, 1], ["low", "high"])
        time_scale(axes, width)

    return plot(f"{name} beside the rate", paint, 140)


def correlation_matrix(correlations: Correlations) -> Markup:
    """Columns are numbered as the rows are. A phone gets the ones closest to the target, which comes last."""
    matrix, names = np.array(correlations["matrix"]), correlations["columns"]
    closest = np.sort(np.argsort(-np.abs(matrix[-1, :-1]), kind="stable")[: MOST_NARROW_CORRELATIONS - 1])

    def paint(axes: Axes, width: int) -> None:
        shown = np.append(closest, len(names) - 1) if width == NARROW_PX else np.arange(len(names))
        cells, places = matrix[np.ix_(shown, shown)], np.arange(len(shown))
        axes.grid(False)
        axes.pcolormesh(places, places, cells, cmap=CORRELATION_COLOURS, vmin=-1, vmax=1, shading="nearest")
        if width / len(shown) > 55:
            for (row, column), value in np.ndenumerate(cells):
                colour = "white" if value > 0.7 else INK
                axes.text(column, row, number(round(value, 2)), ha="center", va="center", size=11, color=colour)
        axes.set_xticks(places, [str(place + 1) for place in shown], size=11)
        axes.set_yticks(places, [f"{fitted(names[place], 60 + width / 5)} · {place + 1}" for place in shown])
        axes.invert_yaxis()
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(length=0)

    words = {"−1: move oppositely": 0.0, "0: unrelated": 0.5, "+1: move together": 1.0}
    legend = [Key(label, to_hex(CORRELATION_COLOURS(place)), "area") for label, place in words.items()]
    height_px = 32 + min(30 * len(names), max(300, 16 * len(names)))
    return plot("The correlation matrix", paint, height_px, legend=legend, wide=True)


def residual_scatter(residuals: Residuals) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        axes.axhline(0, color=GREY, linewidth=1)
        dots(axes, residuals["fitted"], residuals["residuals"], BLUE, 3.5)
        linear_scale(axes.xaxis)
        linear_scale(axes.yaxis)

    return plot("Residuals against fitted values", paint, 210, x_title="Fitted value", y_title="Residual")


def residual_quantiles(residuals: Residuals) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        ends = np.array(residuals["qq_normal"])[[0, -1]]
        axes.plot(ends, ends * residuals["standard_deviation"], color=GREY, linewidth=1)
        dots(axes, residuals["qq_normal"], residuals["qq_residuals"], BLUE, 3.5)
        linear_scale(axes.xaxis)
        linear_scale(axes.yaxis)

    return plot("A Q-Q plot of the residuals", paint, 210, x_title="Normal quantile", y_title="Residual")


def residual_histogram(residuals: Residuals) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        axes.stairs(residuals["histogram_counts"], residuals["histogram_edges"], fill=True, color=PALE_BLUE)
        axes.stairs(residuals["histogram_counts"], residuals["histogram_edges"], color=BLUE)
        linear_scale(axes.xaxis)
        linear_scale(axes.yaxis, whole=True)

    return plot("A histogram of the residuals", paint, 210, x_title="Residual", y_title="Rows")
