"""Plots of one cost estimate."""

from typing import NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import number
from gridseer.presentation.words import fitted
from gridseer.project_cost.answers import CostEstimate, Money
from gridseer.reports.canvas import BLUE, GREY, INK, ORANGE, PALE_BLUE, Key, plot
from gridseer.reports.rows import blocks, name_rows
from gridseer.reports.scales import linear_scale

ROW_PX, AXIS_PX = 32, 34
MOST_ROWS = 6
BAR_MIDDLE, BAR_HEIGHT = 0.74, 0.3


class EstimateClass(NamedTuple):
    """The narrowest and the widest of a class's usual 80 % ranges, in per cent."""

    name: str
    narrowest: tuple[int, int]
    widest: tuple[int, int]


# From AACE International's Recommended Practice 18R-97, for the process industries.
AACE_CLASSES = (
    EstimateClass("Class 5, concept", (-20, 30), (-50, 100)),
    EstimateClass("Class 4, study", (-15, 20), (-30, 50)),
    EstimateClass("Class 3, budget", (-10, 10), (-20, 30)),
    EstimateClass("Class 2, control", (-5, 5), (-15, 20)),
    EstimateClass("Class 1, check", (-3, 3), (-10, 15)),
)


def cell_text(value: float | str | None) -> str:
    if value is None:
        return "empty"
    return fitted(value, 110) if isinstance(value, str) else number(value, 4)


def tornado(estimate: CostEstimate) -> Markup:
    """A bar for each input, from the estimate to what it would be at each end of that input's usual range."""
    rows, value = estimate["sensitivity"][:MOST_ROWS], estimate["value"]
    costs = [value, *(one["low_cost"] for one in rows), *(one["high_cost"] for one in rows)]
    margin = 0.03 * (max(costs) - min(costs)) or 0.1 * value

    def paint(axes: Axes, width: int) -> None:
        notes = [(one["column"], f"{cell_text(one['low'])} to {cell_text(one['high'])}") for one in rows]
        name_rows(axes, width - 60, notes, ROW_PX)
        spans = [(one["low_cost"], one["high_cost"]) for one in rows]
        blocks(axes, [(min(*span, value), value) for span in spans], BAR_MIDDLE, BAR_HEIGHT, [BLUE])
        blocks(axes, [(value, max(*span, value)) for span in spans], BAR_MIDDLE, BAR_HEIGHT, [ORANGE])
        axes.set_xlim(min(costs) - margin, max(costs) + margin)
        linear_scale(axes.xaxis)

    legend = [Key("Below the estimate", BLUE, "area"), Key("Above it", ORANGE, "area")]
    return plot("The estimate across each input's usual range", paint, ROW_PX * len(rows) + AXIS_PX, legend=legend)


def range_beside_classes(estimate: Money) -> Markup:
    """The estimate must have 80 % bounds, as the classes do."""
    own = (100 * (estimate["lower"] / estimate["value"] - 1), 100 * (estimate["upper"] / estimate["value"] - 1))
    notes = [("This estimate", _span(own))]
    notes += [(one.name, f"{_span(one.narrowest)}; {_span(one.widest)}") for one in AACE_CLASSES]
    widest, narrowest = [own, *(one.widest for one in AACE_CLASSES)], [own, *(one.narrowest for one in AACE_CLASSES)]

    def paint(axes: Axes, width: int) -> None:
        name_rows(axes, width - 50, notes, ROW_PX)
        blocks(axes, widest, BAR_MIDDLE, BAR_HEIGHT, [PALE_BLUE])
        blocks(axes, narrowest, BAR_MIDDLE, BAR_HEIGHT, [INK, *[GREY] * len(AACE_CLASSES)])
        axes.set_xlim(min(low for low, _ in widest) - 5, 1.03 * max(high for _, high in widest))
        linear_scale(axes.xaxis, " %")

    legend = [Key("At its narrowest", GREY, "area"), Key("At its widest", PALE_BLUE, "area")]
    return plot("The range beside each class's usual ranges", paint, ROW_PX * len(notes) + AXIS_PX, legend=legend)


def _span(ends: tuple[float, float]) -> str:
    return "{:+,.0f}/{:+,.0f} %".format(*ends).replace("-", "−")
