"""The chosen inputs beside the target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import number
from gridseer.presentation.words import fitted
from gridseer.reports.canvas import BLUE, GREY, dots, plot
from gridseer.reports.scales import day_numbers, linear_scale, log_scale, time_scale

if TYPE_CHECKING:
    from gridseer.online_rate.records import Curves
    from gridseer.project_cost.record import ChosenFeature, CostRecord

MOST_LEVELS = 8
# Numbers with this few values, such as yes and no, are drawn as categories.
FEW_VALUES = 3


def features_beside_cost(record: CostRecord, quantity: str) -> dict[str, Markup]:
    costs = record["held_out"]["actual"]
    return {feature["name"]: _beside_cost(feature, costs, quantity) for feature in record["chosen_features"]}


def features_beside_rate(curves: Curves) -> dict[str, Markup]:
    return {name: _beside_rate(curves, name) for name in curves["features"]}


def _beside_cost(feature: ChosenFeature, costs: Sequence[float], quantity: str) -> Markup:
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


def _beside_rate(curves: Curves, name: str) -> Markup:
    def paint(axes: Axes, width: int) -> None:
        days = day_numbers(curves["dates"])
        axes.plot(days, curves["rate"], color=GREY, linewidth=1)
        axes.plot(days, curves["features"][name], color=BLUE, linewidth=1)
        axes.set_yticks([0, 1], ["low", "high"])
        time_scale(axes, width)

    return plot(f"{name} beside the rate", paint, 140)
