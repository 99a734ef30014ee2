"""One meter's chart over the stretch in view, and its longest gaps, each with the stretch that shows it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from markupsafe import Markup

from gridseer.console.zoom import Zoom
from gridseer.gaps.result import FilledSeries, Status

MOST_GAPS_LISTED = 5
LEAST_CONTEXT = timedelta(hours=12)


@dataclass(frozen=True)
class ListedGap:
    start: str
    steps: int
    empty_steps: int
    zoom: Zoom


@dataclass(frozen=True)
class MeterChart:
    plot: Markup
    zoom: Zoom
    gaps: list[ListedGap]


def meter_chart(series: FilledSeries, start: datetime | None, end: datetime | None) -> MeterChart | None:
    """A meter that sent nothing has no chart."""
    from gridseer.reports.fill_plot import fill_plot

    if not len(series.timestamps):
        return None
    zoom = Zoom.within(series.timestamps.min().item(), series.timestamps.max().item(), start, end)
    return MeterChart(fill_plot(series, zoom.steps(series.timestamps)), zoom, _longest_gaps(series, zoom))


def _longest_gaps(series: FilledSeries, zoom: Zoom) -> list[ListedGap]:
    """A gap is a run of steps with no reading, whether they were filled or left empty."""
    empty = series.status == Status.MISSING
    in_gap = np.pad(empty | (series.status == Status.ESTIMATED), 1)
    firsts, ends = np.flatnonzero(np.diff(in_gap)).reshape(-1, 2).T
    gaps = []
    for at in np.argsort(firsts - ends, kind="stable")[:MOST_GAPS_LISTED]:
        start, last = series.timestamps[firsts[at]].item(), series.timestamps[ends[at] - 1].item()
        steps = slice(firsts[at], ends[at])
        context = max(LEAST_CONTEXT, last - start, 3 * (zoom.last - zoom.first) / len(empty))
        view = zoom.showing(start - context, last + context)
        gaps.append(ListedGap(start.isoformat(), len(empty[steps]), int(empty[steps].sum()), view))
    return gaps
