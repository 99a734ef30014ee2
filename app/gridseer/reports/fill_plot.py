"""A meter's fills and their bounds, drawn over its readings."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.result import FilledSeries, Status
from gridseer.presentation.figures import day
from gridseer.reports.canvas import BLUE, GREY, LINE, ORANGE, PALE_ORANGE, RED, Key, dots, plot
from gridseer.reports.scales import day_numbers, linear_scale, time_scale

MOST_STRETCHES = 700
HALF_AN_HOUR_DAYS = 1 / 48


def fill_plot(series: FilledSeries, window: slice = slice(None)) -> Markup:
    """Draw the steps in `window`. Past 700 of them, each stretch shows its lowest and highest value."""
    values, status = series.values[window], series.status[window]
    if not len(values):
        return Markup('<p class="notice">There are no readings to draw.</p>')
    starts = np.linspace(0, len(values), min(len(values), MOST_STRETCHES), endpoint=False).astype(np.int64)
    # The hour that repeats when clocks go back would otherwise run the line backwards.
    times = np.maximum.accumulate(day_numbers(series.timestamps[window][starts]))
    half_step = np.ptp(times) / (len(times) - 1) / 2 if np.ptp(times) else HALF_AN_HOUR_DAYS
    edges = np.append(times - half_step, times[-1] + half_step)
    filled, empty = status == Status.ESTIMATED, np.logical_or.reduceat(np.isnan(values), starts)
    marks = {
        Key("Fills", ORANGE, "dot"): _extremes(values, filled, starts),
        Key("Estimated by the source", GREY, "dot"): _extremes(values, status == Status.SOURCE_ESTIMATED, starts),
        Key("Doubtful", RED, "dot"): _extremes(values, status == Status.SUSPECT, starts),
    }
    marks = {key: points for key, points in marks.items() if not np.isnan(points).all()}
    readings = _extremes(values, ~filled, starts)
    replaced = _extremes(series.original[window], filled, starts)
    lower, upper = np.fmin.reduceat(series.lower[window], starts), np.fmax.reduceat(series.upper[window], starts)

    def paint(axes: Axes, width_px: int) -> None:
        axes.use_sticky_edges = False
        twice, dot_px = times.repeat(2), 6 if len(times) < width_px / 4 else 4
        if empty.any():
            axes.stairs(empty, edges, fill=True, color=LINE, transform=axes.get_xaxis_transform())
        if not np.isnan(lower).all():
            axes.stairs(upper, edges, baseline=lower, fill=True, color=PALE_ORANGE, linewidth=1)
        # Under the fills, a thin line joins them to the readings on either side.
        axes.plot(twice, _extremes(values, status != Status.MISSING, starts), color=ORANGE, linewidth=0.7)
        axes.plot(twice, readings, color=BLUE, linewidth=1.1, marker="o", markevery=_alone(readings), markersize=3)
        for key, points in marks.items():
            x, y = np.unique(np.column_stack([twice, points])[~np.isnan(points)], axis=0).T
            dots(axes, x, y, key.colour, dot_px)
        if not np.isnan(replaced).all():
            # An error code would flatten everything else, so an original that is off the scale sits at its edge.
            bottom, top = axes.set_ylim(axes.get_ylim())
            axes.plot(twice, replaced.clip(bottom, top), "x", color=RED, markersize=6, markeredgewidth=1, clip_on=False)
        axes.set_xlim(edges[0], edges[-1])
        time_scale(axes, width_px)
        linear_scale(axes.yaxis)

    legend = [Key("Readings", BLUE), *marks]
    if filled.any():
        legend.append(Key("Bounds of the fills", PALE_ORANGE, "area"))
    if not np.isnan(replaced).all():
        legend.append(Key("Originals that were replaced, at the edge if off the scale", RED, "cross"))
    if empty.any():
        legend.append(Key("Left empty", LINE, "area"))
    period = " to ".join(dict.fromkeys(day(str(stamp)) for stamp in series.timestamps[window][[0, -1]]))
    description = f"Readings and fills of meter {series.meter_id}"
    return plot(description, paint, 290, legend=legend, x_title=period, y_title=series.unit, wide=True)


def _extremes(values: FloatArray, chosen: BoolArray, starts: IntArray) -> FloatArray:
    """Return the lowest and then the highest chosen value of each stretch, or NaN where it has none."""
    kept = np.where(chosen, values, np.nan)
    return np.column_stack([np.fmin.reduceat(kept, starts), np.fmax.reduceat(kept, starts)]).ravel()


def _alone(extremes: FloatArray) -> list[int]:
    """Return the places of the stretches between two gaps, which a line alone would not show."""
    known = np.pad(~np.isnan(extremes[::2]), 1)
    return [2 * int(stretch) for stretch in np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:])]
