"""Box plots, with what cleaning did to each column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import number
from gridseer.presentation.words import fitted
from gridseer.reports.canvas import GREY, INK, MUTED, ORANGE, PALE_BLUE, RED, dots, plot
from gridseer.reports.rows import blocks, name_rows

if TYPE_CHECKING:
    from gridseer.cleaning import BoxPlot

ROW_PX = 60
MIDDLE = 0.44
# Each line of the page holds two drawings, and a printed page can break between lines.
COLUMNS_PER_LINE = 10


def box_plots(columns: Sequence[BoxPlot]) -> list[Markup]:
    """Each column has its own scale. Those of yes and no alone have no spread to show, and are left out."""
    shown = [box for box in columns if not _is_flag(box)] or list(columns)
    drawings = 2 * -(-len(shown) // COLUMNS_PER_LINE)
    return [_drawing([shown[at] for at in part]) for part in np.array_split(range(len(shown)), drawings) if len(part)]


def _is_flag(box: BoxPlot) -> bool:
    return {box["whisker_low"], box["median"], box["whisker_high"], *box["outliers"]} == {0, 1}


def _drawing(columns: Sequence[BoxPlot]) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        name_rows(axes, width, [(box["column"], _cleaning(box)) for box in columns], ROW_PX)
        spans = [_draw_whiskers(axes, box, row) for row, box in enumerate(columns)]
        blocks(axes, spans, MIDDLE, 0.2, [PALE_BLUE])
        axes.set_xlim(-0.01, 1.01)
        axes.set_axis_off()

    names = ", ".join(fitted(box["column"], 200) for box in columns)
    return plot(f"Box plots of {names}", paint, ROW_PX * len(columns))


def _draw_whiskers(axes: Axes, box: BoxPlot, row: int) -> tuple[float, float]:
    """Draw all but the box itself, and return where that goes."""
    values = np.array([box["whisker_low"], box["q1"], box["median"], box["q3"], box["whisker_high"], *box["outliers"]])
    places = (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(len(values), 0.5)
    low, q1, median, q3, high, *outliers = places.tolist()
    middle = row + MIDDLE
    axes.plot([low, q1, np.nan, q3, high], [middle] * 5, color=GREY, linewidth=1.2, solid_capstyle="butt")
    axes.plot([median] * 2, [middle - 0.09, middle + 0.09], color=INK)
    dots(axes, outliers, [middle] * len(outliers), RED if box["clipped"] else ORANGE)
    axes.text(-0.01, row + 0.76, number(values.min(), 4), color=MUTED, size=11)
    axes.text(1.01, row + 0.76, number(values.max(), 4), color=MUTED, size=11, ha="right")
    return q1, q3


def _cleaning(box: BoxPlot) -> str:
    outliers = "outlier" if box["outlier_count"] == 1 else "outliers"
    counts = {f"{outliers} {'clipped' if box['clipped'] else 'kept'}": box["outlier_count"], "empty": box["missing"]}
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
