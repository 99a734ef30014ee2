"""One meter's chart over the stretch in view, and its longest gaps."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from markupsafe import Markup

from gridseer.console.zoom import Zoom
from gridseer.gaps.result import FilledSeries, Status

MOST_GAPS_LISTED = 5


@dataclass(frozen=True)
class ListedGap:
    start: str
    last: str
    steps: int
    empty_steps: int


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
    return MeterChart(fill_plot(series, zoom.steps(series.timestamps)), zoom, _longest_gaps(series))


def _longest_gaps(series: FilledSeries) -> list[ListedGap]:
    """A gap is a run of steps with no reading, whether they were filled or left empty."""
    empty = series.status == Status.MISSING
    in_gap = np.pad(empty | (series.status == Status.ESTIMATED), 1)
    firsts, ends = np.flatnonzero(np.diff(in_gap)).reshape(-1, 2).T
    gaps = []
    for at in np.argsort(firsts - ends, kind="stable")[:MOST_GAPS_LISTED]:
        steps = slice(firsts[at], ends[at])
        start, last = np.datetime_as_string(series.timestamps[steps][[0, -1]]).tolist()
        gaps.append(ListedGap(start, last, len(empty[steps]), int(empty[steps].sum())))
    return gaps
