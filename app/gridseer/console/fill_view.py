"""A close look at one series of a filled file: its plots, and the methods compared on its own readings."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from gridseer.errors import InvalidInput, TooLarge
from gridseer.gaps.evaluate import EvaluateOptions, MethodScore, evaluate_readings
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import Fill, FilledSeries, Status
from gridseer.readings import Readings
from gridseer.reports.fill_plot import fill_plot
from gridseer.workflows.filling.files import FilledFile

CLOSE_LOOKS = 2
LEAST_CONTEXT_STEPS = 48
HIDDEN_SHARE = 0.1
LONGEST_HIDDEN_GAP = 96
LEAST_HIDDEN_GAPS = 10


@dataclass(frozen=True)
class CloseLook:
    start: str
    steps: int
    plot: Markup


@dataclass(frozen=True)
class Comparison:
    gap_steps: int
    scores: list[MethodScore]  # the best first; none where the series has too few trusted readings


@dataclass(frozen=True)
class SeriesView:
    choices: dict[str, int]  # each series' label, and how many of its steps were filled
    label: str
    unit: str
    plot: Markup
    close_looks: list[CloseLook]
    comparison: Comparison


def view_of(filled: FilledFile, wanted: str) -> SeriesView:
    """Without a choice, show the series with the most fills."""
    by_label = {", ".join(filter(None, [one.meter_id, one.channel])): one for one in filled.series}
    choices = {label: int((one.status == Status.ESTIMATED).sum()) for label, one in by_label.items()}
    label = wanted if wanted in choices else max(choices, key=choices.__getitem__)
    series = by_label[label]
    gaps = sorted(series.fills, key=lambda gap: -gap["count"])
    looks = [_close_look(series, gap) for gap in gaps[:CLOSE_LOOKS] if len(series.values) > 4 * LEAST_CONTEXT_STEPS]
    return SeriesView(choices, label, series.unit, fill_plot(series), looks, _compare(series, gaps, filled.options))


def _close_look(series: FilledSeries, gap: Fill) -> CloseLook:
    first, steps = gap["index"], gap["count"]
    context = max(LEAST_CONTEXT_STEPS, steps)
    start = str(series.timestamps[first].astype("datetime64[m]")).replace("T", " ")
    return CloseLook(start, steps, fill_plot(series, slice(max(first - context, 0), first + steps + context)))


def _compare(series: FilledSeries, gaps: list[Fill], options: MeterOptions) -> Comparison:
    """Hide gaps as long as the one in which a typical fill lies, where the readings allow enough of them."""
    measured = series.status == Status.MEASURED
    lengths = [gap["count"] for gap in gaps] or [1]
    room = int(HIDDEN_SHARE * measured.sum()) // LEAST_HIDDEN_GAPS
    gap_steps = max(1, min(int(np.median(np.repeat(lengths, lengths))), room, LONGEST_HIDDEN_GAP))
    values = np.where(measured, series.values, np.nan)
    readings = Readings(series.meter_id, series.timestamps, values, series.utc_offset_seconds, unit=series.unit)
    meter = options.model_dump(include=set(MeterOptions.model_fields))
    try:
        scores = evaluate_readings(readings, EvaluateOptions(**meter, shares=[HIDDEN_SHARE], gap_steps=gap_steps))
    except (InvalidInput, TooLarge):
        return Comparison(gap_steps, [])
    return Comparison(gap_steps, sorted(scores["scores"], key=lambda score: score["rmse"]))
