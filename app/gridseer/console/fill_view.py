"""A close look at one series of a filled file: its plots, and the methods compared on its own readings."""

from dataclasses import dataclass

from markupsafe import Markup

from gridseer.gaps.evaluate import MethodComparison, compare_on_own_gaps
from gridseer.gaps.result import Fill, FilledSeries, Status
from gridseer.reports.fill_plot import fill_plot
from gridseer.workflows.filling.files import FilledFile

CLOSE_LOOKS = 2
LEAST_CONTEXT_STEPS = 48


@dataclass(frozen=True)
class CloseLook:
    start: str
    steps: int
    plot: Markup


@dataclass(frozen=True)
class SeriesView:
    choices: dict[str, int]  # each series' label, and how many of its steps were filled
    label: str
    unit: str
    plot: Markup
    close_looks: list[CloseLook]
    comparison: MethodComparison


def view_of(filled: FilledFile, wanted: str) -> SeriesView:
    """Without a choice, show the series with the most fills."""
    by_label = {", ".join(filter(None, [one.meter_id, one.channel])): one for one in filled.series}
    choices = {label: int((one.status == Status.ESTIMATED).sum()) for label, one in by_label.items()}
    label = wanted if wanted in choices else max(choices, key=choices.__getitem__)
    series = by_label[label]
    gaps = sorted(series.fills, key=lambda gap: -gap["count"])
    looks = [_close_look(series, gap) for gap in gaps[:CLOSE_LOOKS] if len(series.values) > 4 * LEAST_CONTEXT_STEPS]
    return SeriesView(
        choices, label, series.unit, fill_plot(series), looks, compare_on_own_gaps(series, filled.options)
    )


def _close_look(series: FilledSeries, gap: Fill) -> CloseLook:
    first, steps = gap["index"], gap["count"]
    context = max(LEAST_CONTEXT_STEPS, steps)
    start = str(series.timestamps[first].astype("datetime64[m]")).replace("T", " ")
    return CloseLook(start, steps, fill_plot(series, slice(max(first - context, 0), first + steps + context)))
