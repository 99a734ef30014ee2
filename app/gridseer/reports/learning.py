"""How the inputs were selected and the SVR was tuned."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.presentation.figures import measured, number, share
from gridseer.reports.canvas import BLUE, GREY, INK, ORANGE, Key, dots, plot
from gridseer.reports.rows import Bar, bars
from gridseer.reports.scales import linear_scale, log_scale

if TYPE_CHECKING:
    from gridseer.flow.records import SearchRecord, SelectionRecord, SupportRecord

MOST_FEATURES = 10
SURFACE_COLOURS = ["#6fa3dd", "#92bae6", "#b3cfee", "#d0e1f5", "#e6effa", "#f3f7fc"]


def selected_features(selection: SelectionRecord) -> Markup:
    """Show RFE's counts, or else each feature's share of the relevance."""
    rows = [
        Bar(one["name"], one["relevance"], share(one["relevance"]) if one["kept"] else "dropped", one["kept"])
        if one["count"] is None
        else Bar(one["name"], one["count"], f"{one['count']} of {selection['repeats']}", one["kept"])
        for one in selection["features"][:MOST_FEATURES]
    ]
    return bars("The selected features", sorted(rows, key=lambda row: -row.value))


def cluster_scores(selection: SelectionRecord) -> Markup:
    """A cluster goes by the name of its best feature."""
    leaders = {feature["cluster"]: feature["name"] for feature in reversed(selection["features"])}
    rows = [
        Bar(
            leaders.get(cluster["cluster"], f"Cluster {cluster['cluster']}"),
            cluster["score"],
            f"{cluster['kept']} of {cluster['size']} kept, {number(round(cluster['score'], 4), 2)}",
            cluster["kept"] > 0,
        )
        for cluster in selection["clusters"][:MOST_FEATURES]
    ]
    return bars("The clusters' scores", rows)


def convergence(search: SearchRecord) -> Markup:
    steps = [(step["error"], step["observed_best"], step["estimated_best"]) for step in search["trace"]]
    errors, observed, estimated = np.array(steps, float).T
    counts = np.arange(1, len(steps) + 1)

    def paint(axes: Axes, width: int) -> None:
        dots(axes, counts, errors, GREY)
        axes.plot(counts, observed, color=BLUE, drawstyle="steps-post")
        axes.plot(counts, estimated, color=ORANGE, linestyle="--", linewidth=1.3)
        linear_scale(axes.xaxis, whole=True)
        # A few very poor settings would flatten the rest on a linear scale.
        (log_scale if estimated.min() > 0 and observed[-1] > 0 else linear_scale)(axes.yaxis)

    legend = [Key("Tried", GREY, "dot"), Key("Best observed", BLUE), Key("Best estimated", ORANGE, "dash")]
    y_title = f"Mean {search['loss']} error"
    return plot("The search's convergence", paint, legend=legend, x_title="Settings tried", y_title=y_title)


def surface(search: SearchRecord) -> Markup:
    grid = search["surface"]
    errors = np.array(grid["errors"])
    # Bands of equal area keep the detail near the best setting, which a few very poor ones would wash out.
    levels = np.unique(np.quantile(errors, np.linspace(0, 1, len(SURFACE_COLOURS) + 1)))
    lowest, highest = measured(errors.min()), measured(errors.max())

    def paint(axes: Axes, width: int) -> None:
        axes.grid(False)
        if len(levels) > 1:
            axes.contourf(grid["c"], grid["gamma"], errors.T, levels, colors=SURFACE_COLOURS)
        tried = np.array([(step["c"], step["gamma"]) for step in search["trace"]])
        axes.plot(*tried.T, "o", color=INK, markersize=3.5, clip_on=False)
        axes.plot(search["c"], search["gamma"], "o", color=ORANGE, markersize=10, mec="white", mew=1.5, clip_on=False)
        log_scale(axes.xaxis)
        log_scale(axes.yaxis)
        axes.tick_params(axis="x", pad=8)  # both axes can have a label at the corner

    legend = [
        Key(f"Error {lowest}", SURFACE_COLOURS[0], "area"),
        Key(highest, SURFACE_COLOURS[-1], "area"),
        Key("Tried", INK, "dot"),
        Key("Chosen", ORANGE, "dot"),
    ]
    return plot("The estimated error over C and γ", paint, legend=legend, x_title="C", y_title="γ")


def support_vectors(support: SupportRecord) -> Markup:
    rows, coefficients = np.array([(vector["row"], vector["coefficient"]) for vector in support["vectors"]]).T

    def paint(axes: Axes, width: int) -> None:
        axes.axhline(0, color=GREY, linewidth=1)
        dots(axes, rows, coefficients, BLUE)
        linear_scale(axes.xaxis, whole=True)
        linear_scale(axes.yaxis)

    return plot("The support vectors' coefficients", paint, 180, x_title="Row", y_title="Coefficient", wide=True)
