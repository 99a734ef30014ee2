"""How the columns correlate, and what a straight-line fit leaves over."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex

from gridseer.presentation.words import fitted
from gridseer.reports.canvas import BLUE, GREY, INK, NARROW_PX, ORANGE, PALE_BLUE, Key, dots, plot
from gridseer.reports.scales import linear_scale

if TYPE_CHECKING:
    from gridseer.diagnostics import Correlations, Residuals

MOST_NARROW_CORRELATIONS = 12
NARROWEST_LABELLED_CELL_PX = 55
DARK_CORRELATION = 0.7
CORRELATION_COLOURS = LinearSegmentedColormap.from_list("correlation", [ORANGE, "#f7f8fa", BLUE])


def correlation_matrix(correlations: Correlations) -> Markup:
    """Columns are numbered as the rows are. A phone gets the ones closest to the target, which comes last."""
    matrix, names = np.array(correlations["matrix"]), correlations["columns"]
    closest = np.sort(np.argsort(-np.abs(matrix[-1, :-1]), kind="stable")[: MOST_NARROW_CORRELATIONS - 1])

    def paint(axes: Axes, width: int) -> None:
        shown = np.append(closest, len(names) - 1) if width == NARROW_PX else np.arange(len(names))
        cells, places = matrix[np.ix_(shown, shown)], np.arange(len(shown))
        axes.grid(False)
        axes.pcolormesh(places, places, cells, cmap=CORRELATION_COLOURS, vmin=-1, vmax=1, shading="nearest")
        if width / len(shown) > NARROWEST_LABELLED_CELL_PX:
            for (row, column), value in np.ndenumerate(cells):
                colour = "white" if value > DARK_CORRELATION else INK
                axes.text(
                    column,
                    row,
                    f"{round(value, 2) + 0:.2f}".replace("-", "−"),
                    ha="center",
                    va="center",
                    size=11,
                    color=colour,
                )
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

    return plot("Residuals against fitted values", paint, 210, x_title="Fitted value", y_title="Residual", wide=True)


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
