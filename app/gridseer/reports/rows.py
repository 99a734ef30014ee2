"""Plots with a row for each name. The name sits above its row, where a long one has the whole width."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from gridseer.presentation.figures import percent, points
from gridseer.presentation.words import OWN_NAME, fitted, method_name, width_px
from gridseer.reports.canvas import BLUE, GREY, MUTED, plot

if TYPE_CHECKING:
    from gridseer.online_rate.records import Backtest, SameDayRecord
    from gridseer.project_cost.fit.scores import CostScores
    from gridseer.project_cost.record import CostInput

ROW_PX = 36
MOST_BARS = 7


class Bar(NamedTuple):
    name: str
    value: float
    label: str
    stands_out: bool = True


def bars(description: str, rows: Sequence[Bar]) -> Markup:
    longest = max(row.value for row in rows)
    lengths = [max(row.value / longest if longest > 0 else 0, 0.004) for row in rows]

    def paint(axes: Axes, width: int) -> None:
        name_rows(axes, width, [(row.name, row.label) for row in rows], ROW_PX)
        blocks(axes, [(0, length) for length in lengths], 0.69, 0.28, [BLUE if r.stands_out else GREY for r in rows])
        axes.set_xlim(0, 1)
        axes.set_axis_off()

    return plot(description, paint, ROW_PX * len(rows))


def cost_ranking(scores: CostScores) -> Markup:
    own, *others = scores["scores"]
    errors = {OWN_NAME: own["error_percent"]} | {method_name(one["model"]): one["error_percent"] for one in others}
    return _ranking("Each method's typical error", errors, percent)


def rate_ranking(same_day: SameDayRecord) -> Markup:
    errors = {method_name(score["method"]): score["mae"] for score in same_day["scores"]}
    return _ranking("Each method's mean error", errors, points)


def effects(inputs: Sequence[CostInput]) -> Markup:
    rows = [Bar(one["name"], one["effect_percent"], percent(one["effect_percent"])) for one in inputs[:MOST_BARS]]
    return bars("The strongest inputs' effects", rows)


def hardest_districts(backtest: Backtest) -> Markup:
    hardest = sorted(backtest["districts"], key=lambda score: -score["error"])[:MOST_BARS]
    return bars("The districts' errors", [Bar(one["district"], one["error"], points(one["error"])) for one in hardest])


def name_rows(axes: Axes, width: int, rows: Sequence[tuple[str, str]], row_px: int) -> None:
    """Row n runs down from y = n to n + 1, with its name at the top left and a note at the top right."""
    across = axes.get_yaxis_transform()
    for row, (name, note) in enumerate(rows):
        baseline = row + 15 / row_px
        axes.text(0, baseline, fitted(name, width - width_px(note) - 10), transform=across)
        axes.text(1, baseline, note, transform=across, ha="right", color=MUTED)
    axes.set_ylim(len(rows), 0)
    axes.set_yticks([])


def blocks(axes: Axes, spans: Sequence[tuple[float, float]], middle: float, height: float, colours: list[str]) -> None:
    """Fill each row from the left end of its span to the right. `middle` and `height` are shares of a row."""
    top, bottom = middle - height / 2, middle + height / 2
    corners = [
        [(left, row + top), (right, row + top), (right, row + bottom), (left, row + bottom)]
        for row, (left, right) in enumerate(spans)
    ]
    axes.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0))


def _ranking(description: str, errors: Mapping[str, float], write: Callable[[float], str]) -> Markup:
    """Rank methods by their error, with this model's bar in colour."""
    ranked = sorted(errors.items(), key=lambda item: round(item[1], 4))
    return bars(description, [Bar(name, round(error, 4), write(error), name == OWN_NAME) for name, error in ranked])
