"""Plots with a row for each name. The name sits above its row, where a long one has the whole width."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from gridseer.reports.canvas import BLUE, GREY, INK, MUTED, ORANGE, PALE_BLUE, RED, dots, plot
from gridseer.reports.scales import log_scale
from gridseer.reports.words import OWN_NAME, fitted, number, percent, width_px

if TYPE_CHECKING:
    from gridseer.cleaning import BoxPlot

ROW_PX = 36
BOX_ROW_PX = 58
LEAST_ERROR_PERCENT = 0.1


class Bar(NamedTuple):
    name: str
    value: float
    label: str
    stands_out: bool = True


def bars(description: str, rows: Sequence[Bar]) -> Markup:
    longest = max(row.value for row in rows)
    lengths = [max(row.value / longest if longest > 0 else 0, 0.004) for row in rows]

    def paint(axes: Axes, width: int) -> None:
        _name_rows(axes, width, [(row.name, row.label) for row in rows], ROW_PX)
        _blocks(axes, [(0, length) for length in lengths], 0.69, 0.28, [BLUE if r.stands_out else GREY for r in rows])
        axes.set_xlim(0, 1)
        axes.set_axis_off()

    return plot(description, paint, ROW_PX * len(rows))


def box_plots(columns: Sequence[BoxPlot]) -> Markup:
    """Each column has its own scale, from its lowest value to its highest."""

    def paint(axes: Axes, width: int) -> None:
        _name_rows(axes, width, [(box["column"], _cleaning(box)) for box in columns], BOX_ROW_PX)
        spans = [_draw_whiskers(axes, box, row) for row, box in enumerate(columns)]
        _blocks(axes, spans, 0.45, 0.2, [PALE_BLUE])
        axes.set_xlim(-0.01, 1.01)
        axes.set_axis_off()

    return plot(
        "Box plots of " + ", ".join(fitted(box["column"], 200) for box in columns), paint, BOX_ROW_PX * len(columns)
    )


def error_strips(actual: Sequence[float], estimates: dict[str, list[float]]) -> Markup:
    """A dot for each project's error in per cent, in a row for each model."""
    errors = {name: 100 * np.abs(np.divide(values, actual) - 1) for name, values in estimates.items()}
    scatter = np.random.default_rng(0).uniform(0.45, 0.85, len(actual))

    def paint(axes: Axes, width: int) -> None:
        for row, (name, percents) in enumerate(errors.items()):
            shown = percents.clip(LEAST_ERROR_PERCENT)
            dots(axes, shown, row + scatter, BLUE if name == OWN_NAME else GREY, 3)
            axes.plot(shown.max(), row + scatter[shown.argmax()], "o", color=RED, markersize=7)
        worst = [(name, f"at most {percent(percents.max())}") for name, percents in errors.items()]
        _name_rows(axes, width - 24, worst, BOX_ROW_PX)
        log_scale(axes.xaxis, " %")

    return plot("Each project's error under each model", paint, BOX_ROW_PX * len(errors) + 32, wide=True)


def _name_rows(axes: Axes, width: int, rows: Sequence[tuple[str, str]], row_px: int) -> None:
    """Row n runs down from y = n to n + 1, with its name at the top left and a note at the top right."""
    across = axes.get_yaxis_transform()
    for row, (name, note) in enumerate(rows):
        baseline = row + 15 / row_px
        axes.text(0, baseline, fitted(name, width - width_px(note) - 10), transform=across)
        axes.text(1, baseline, note, transform=across, ha="right", color=MUTED)
    axes.set_ylim(len(rows), 0)
    axes.set_yticks([])


def _blocks(axes: Axes, spans: Sequence[tuple[float, float]], middle: float, height: float, colours: list[str]) -> None:
    top, bottom = middle - height / 2, middle + height / 2
    corners = [
        [(left, row + top), (right, row + top), (right, row + bottom), (left, row + bottom)]
        for row, (left, right) in enumerate(spans)
    ]
    axes.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0))


def _draw_whiskers(axes: Axes, box: BoxPlot, row: int) -> tuple[float, float]:
    """Draw all but the box itself, and return where that goes."""
    values = np.array([box["whisker_low"], box["q1"], box["median"], box["q3"], box["whisker_high"], *box["outliers"]])
    places = (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(len(values), 0.5)
    low, q1, median, q3, high, *outliers = places.tolist()
    middle = row + 0.45
    axes.plot([low, q1, np.nan, q3, high], [middle] * 5, color=GREY, linewidth=1.2, solid_capstyle="butt")
    axes.plot([median] * 2, [middle - 0.09, middle + 0.09], color=INK)
    axes.plot(outliers, [middle] * len(outliers), "o", color=RED if box["clipped"] else ORANGE, markersize=4)
    axes.text(-0.01, row + 0.79, number(values.min(), 4), color=MUTED, size=11)
    axes.text(1.01, row + 0.79, number(values.max(), 4), color=MUTED, size=11, ha="right")
    return q1, q3


def _cleaning(box: BoxPlot) -> str:
    counts = {"clipped" if box["clipped"] else "kept outside": box["outlier_count"], "empty": box["missing"]}
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
