"""Held-out estimates beside what really happened."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import percent, share
from gridseer.presentation.words import OWN_NAME, method_name
from gridseer.reports.canvas import BLUE, GREY, INK, ORANGE, PALE_BLUE, RED, Key, dots, plot
from gridseer.reports.rows import name_rows
from gridseer.reports.scales import day_numbers, linear_scale, log_scale, time_scale

if TYPE_CHECKING:
    from gridseer.intervals import LevelCoverage
    from gridseer.online_rate import records
    from gridseer.project_cost.record import CostRecord, HeldOutRecord

# Bounds and outcomes are recorded to six digits.
ROUNDING = 1e-5
LEAST_ERROR_PERCENT = 0.1
STRIP_PX = 58


def predicted_against_actual(held_out: HeldOutRecord | records.HeldOutDays, quantity: str, log: bool) -> Markup:
    actual, predicted = np.array(held_out["actual"]), np.array(held_out["predicted"])
    inside = (held_out["lower"] <= actual * (1 + ROUNDING)) & (actual * (1 - ROUNDING) <= held_out["upper"])
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]

    def paint(axes: Axes, width: int) -> None:
        axes.plot(ends, ends, color=GREY, linewidth=1)
        dots(axes, actual[inside], predicted[inside], BLUE)
        dots(axes, actual[~inside], predicted[~inside], ORANGE)
        for axis in (axes.xaxis, axes.yaxis):
            (log_scale if log else linear_scale)(axis)

    legend = [Key("Inside its 80 % bounds", BLUE, "dot"), Key("Outside", ORANGE, "dot")]
    x_title, y_title = f"Actual {quantity}", f"Estimated {quantity}"
    return plot("Estimated against actual", paint, 280, legend=legend, x_title=x_title, y_title=y_title)


def coverage(levels: Sequence[LevelCoverage]) -> Markup:
    promised, held = 100 * np.array([(one["level"], one["covered"]) for one in levels]).T

    def paint(axes: Axes, width: int) -> None:
        places = np.arange(len(levels))
        axes.bar(places, held, 0.62, color=PALE_BLUE)
        axes.hlines(promised, places - 0.38, places + 0.38, color=INK, linewidth=1.6)
        for place, one in enumerate(levels):
            axes.text(place, 5, share(one["covered"]), ha="center", size=11)
        axes.set_xticks(places, [share(one["level"]) for one in levels])
        axes.set_ylim(0, 102)
        linear_scale(axes.yaxis, " %")

    legend = [Key("Held", PALE_BLUE, "area"), Key("Promised", INK)]
    return plot("How often the bounds held", paint, 245, legend=legend, x_title="Level of the bounds")


def error_strips(record: CostRecord) -> Markup:
    """A row of dots for each model's errors in per cent. The largest is of all projects, plotted or not."""
    held_out = record["held_out"]
    actual = np.array(held_out["actual"])
    errors = {name: 100 * np.abs(values / actual - 1) for name, values in _estimates(held_out).items()}
    largest = dict(zip(errors, (score["max_percent"] for score in record["scores"]["scores"]), strict=True))
    scatter = np.random.default_rng(0).uniform(0.42, 0.78, len(actual))

    def paint(axes: Axes, width: int) -> None:
        for row, (name, percents) in enumerate(errors.items()):
            dots(axes, percents.clip(LEAST_ERROR_PERCENT), row + scatter, BLUE if name == OWN_NAME else GREY, 3.5)
            dots(axes, [max(largest[name], LEAST_ERROR_PERCENT)], [row + 0.6], RED, 8)
        name_rows(axes, width - 60, [(name, f"largest {percent(largest[name])}") for name in errors], STRIP_PX)
        log_scale(axes.xaxis, " %")

    return plot("Each project's error under each model", paint, STRIP_PX * len(errors) + 32, wide=True)


def cost_curves(held_out: HeldOutRecord) -> dict[str, Markup]:
    """Return a plot for each model, all on one scale, with the projects in the order of their cost."""
    actual, estimates = held_out["actual"], _estimates(held_out)
    order, ranks = np.argsort(actual), np.arange(1, len(actual) + 1)
    everything = np.array([actual, *estimates.values()])

    def curve(name: str) -> Markup:
        def paint(axes: Axes, width: int) -> None:
            axes.plot(ranks, np.take(estimates[name], order), color=_colour(name), linewidth=1)
            axes.plot(ranks, np.take(actual, order), color=INK)
            axes.update_datalim([(1, everything.min()), (1, everything.max())])
            linear_scale(axes.xaxis, whole=True)
            log_scale(axes.yaxis)

        return plot(f"{name}: estimates beside actual costs", paint, 160)

    return {name: curve(name) for name in estimates}


def rate_curves(held_out: records.HeldOutDays) -> dict[str, Markup]:
    """Return a plot for each model, all on one scale. With a row for each district, a day shows their mean."""
    days, day_of_row, counts = np.unique(day_numbers(held_out["dates"]), return_inverse=True, return_counts=True)
    actual = np.bincount(day_of_row, held_out["actual"]) / counts
    estimates = {name: np.bincount(day_of_row, values) / counts for name, values in _estimates(held_out).items()}
    everything = np.array([actual, *estimates.values()])

    def curve(name: str) -> Markup:
        def paint(axes: Axes, width: int) -> None:
            axes.plot(days, actual, color=INK, linewidth=1)
            axes.plot(days, estimates[name], color=_colour(name), linewidth=1.3)
            axes.update_datalim([(days[0], everything.min()), (days[0], everything.max())])
            time_scale(axes, width)
            linear_scale(axes.yaxis, " %")

        return plot(f"{name}: estimates beside the actual rate", paint, 160)

    return {name: curve(name) for name in estimates}


def _estimates(held_out: HeldOutRecord | records.HeldOutDays) -> dict[str, list[float]]:
    baselines = {method_name(method): values for method, values in held_out["baselines"].items()}
    return {OWN_NAME: held_out["predicted"], **baselines}


def _colour(name: str) -> str:
    return BLUE if name == OWN_NAME else ORANGE
