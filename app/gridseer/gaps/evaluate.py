"""Compare the methods on a caller's own meter, by hiding readings whose true values are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, get_args

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from gridseer.arrays import BoolArray, FloatArray
from gridseer.errors import GridseerError, InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.gaps.assembly import EVENTS
from gridseer.gaps.batch import Batch, BatchMeter, OtherMeters, Ungridded, reference_names, refuse_if_all_failed
from gridseer.gaps.facts import NO_FACTS
from gridseer.gaps.fill import days_of, fill_grid, screen
from gridseer.gaps.grid import MeterGrid, grid_from_stamps
from gridseer.gaps.methods.local_fits import fixed_lowess
from gridseer.gaps.methods.references import ReferenceLoad
from gridseer.gaps.options import MAX_REFERENCES, FillOptions, MeterId, MeterOptions, MethodName
from gridseer.gaps.result import FilledSeries, Flag, Status
from gridseer.gaps.screen.declared import Declared
from gridseer.gaps.screen.dials import screen_register
from gridseer.gaps.screen.kinds import check_kind
from gridseer.readings import Quality, Readings
from gridseer.timeline.runs import Runs

MAX_EVALUATED_STEPS = 9000  # three months of quarter-hours
FEWEST_READINGS = 30
FIXED_SPANS = (0.1, 0.2, 0.3, 0.4, 0.5)
CURVE_POINTS = 100
# For a comparison on gaps like a filled series' own.
HIDDEN_SHARE, LONGEST_HIDDEN_GAP, FEWEST_HIDDEN_GAPS = 0.1, 96, 10


class EvaluateOptions(MeterOptions):
    methods: list[MethodName] = Field(
        default=list(get_args(MethodName)), min_length=1, max_length=5, description="The methods to compare."
    )
    shares: list[Annotated[float, Field(ge=0.01, le=0.8)]] = Field(
        default=[0.1, 0.2, 0.3, 0.4, 0.5],
        min_length=1,
        max_length=10,
        description="The shares of readings to hide, in turn.",
    )
    gap_steps: int = Field(default=1, ge=1, le=3000, description="How many consecutive readings are hidden at a time.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Picks the readings to hide.")
    reference_meters: list[MeterId] = Field(
        default=[],
        max_length=MAX_REFERENCES,
        description="Meters of the same batch that `auto` may lean on. `*` pools all the others.",
    )


class MethodScore(TypedDict):
    """One method's errors on the hidden readings, in their unit. `relative_rmse` is per mean load of a step."""

    method: str
    share: float
    hidden: int
    rmse: float
    mae: float
    bias: float
    relative_rmse: float
    coverage: float


class CumulativeError(TypedDict):
    """Absolute errors added up in order of time. `span` is set for ordinary LOWESS with a fixed window."""

    method: str
    span: float | None
    hidden: list[int]
    errors: list[float]


class Evaluation(TypedDict):
    """How each method did on one meter. `cumulative` is for the first share; `best_method` has the least RMSE."""

    meter_id: str
    best_method: str | None
    scores: list[MethodScore]
    cumulative: list[CumulativeError]
    findings: list[Finding]


@dataclass(frozen=True)
class MethodComparison:
    gap_steps: int
    scores: list[MethodScore]  # the best first; none where the series has too few trusted readings


def compare_on_own_gaps(series: FilledSeries, options: MeterOptions) -> MethodComparison:
    """Hide gaps as long as the one in which a typical fill lies, where the readings allow enough of them."""
    measured = series.status == Status.MEASURED
    lengths = [gap["count"] for gap in series.fills] or [1]
    room = int(HIDDEN_SHARE * measured.sum()) // FEWEST_HIDDEN_GAPS
    gap_steps = max(1, min(int(np.median(np.repeat(lengths, lengths))), room, LONGEST_HIDDEN_GAP))
    values = np.where(measured, series.values, np.nan)
    readings = Readings(series.meter_id, series.timestamps, values, series.utc_offset_seconds, unit=series.unit)
    meter = options.model_dump(include=set(MeterOptions.model_fields))
    try:
        scores = evaluate_readings(readings, EvaluateOptions(**meter, shares=[HIDDEN_SHARE], gap_steps=gap_steps))
    except (InvalidInput, TooLarge):
        return MethodComparison(gap_steps, [])
    return MethodComparison(gap_steps, sorted(scores["scores"], key=lambda score: score["rmse"]))


def evaluate_batch(batch: Batch, options: EvaluateOptions) -> list[Evaluation]:
    """As with a fill, a series that can't be judged gets a finding, unless that is true of all."""
    others = OtherMeters(batch, (), options)
    outcomes = [_outcome(meter, others, options) if isinstance(meter, BatchMeter) else meter for meter in batch]
    refuse_if_all_failed(outcomes)
    return [
        Evaluation(meter_id=one.meter_id, best_method=None, scores=[], cumulative=[], findings=one.reasons)
        if isinstance(one, Ungridded)
        else one
        for one in outcomes
    ]


def _outcome(meter: BatchMeter, others: OtherMeters, options: EvaluateOptions) -> Evaluation | Ungridded:
    names = reference_names(meter, options.reference_meters)
    own = options.model_copy(update={"reference_meters": names})
    try:
        return evaluate_grid(meter.grid, own, others.loads(names, meter))
    except GridseerError as error:
        return Ungridded(meter.meter_id, error)


def evaluate_readings(readings: Readings, options: EvaluateOptions) -> Evaluation:
    """Raises InvalidInput where the meter has too few trusted readings to hide any."""
    return evaluate_grid(grid_from_stamps(readings, options), options)


def evaluate_grid(whole: MeterGrid, options: EvaluateOptions, references: Sequence[ReferenceLoad] = ()) -> Evaluation:
    if wrong_kind := check_kind(whole, options):
        raise InvalidInput(wrong_kind["message"], wrong_kind["code"], fields=["kind"])
    grid, findings = _trusted_stretch(whole, options)
    load = screen(grid, options).load
    mean_load = float(np.abs(load[~np.isnan(load)]).sum() / max((~np.isnan(load)).sum(), 1)) or 1.0
    shared = options.model_dump(include={*MeterOptions.model_fields, "reference_meters"})
    scores, curves = [], []
    for turn, share in enumerate(options.shares):
        hidden = _hide(~np.isnan(grid.values), share, options)
        sent, truth = replace(grid, values=np.where(hidden, np.nan, grid.values)), grid.values[hidden]
        for method in dict.fromkeys(options.methods):
            filled = fill_grid(
                sent,
                FillOptions(**shared, method=method, max_gap=timedelta(days=36_500), replace_suspect=False),
                references,
            )
            findings += [note for note in filled.findings if note["code"] == "reference_unused" and method == "auto"]
            errors = filled.values[hidden] - truth
            if np.isnan(errors).all():
                continue
            inside = (filled.lower[hidden] <= truth) & (truth <= filled.upper[hidden])
            scores.append(_score(method, share, errors, inside, mean_load))
            if turn == 0:
                curves.append(_curve(method, None, errors))
        if turn == 0:
            curves += [_curve("fixed_lowess", s, fixed_lowess(sent.values, s)[hidden] - truth) for s in FIXED_SPANS]
    totals = {s["method"]: np.mean([o["rmse"] for o in scores if o["method"] == s["method"]]) for s in scores}
    return Evaluation(
        meter_id=grid.meter_id,
        best_method=min(totals, key=totals.__getitem__, default=None),
        scores=scores,
        cumulative=curves,
        findings=list({note["message"]: note for note in findings}.values()),
    )


def _trusted_stretch(grid: MeterGrid, options: EvaluateOptions) -> tuple[MeterGrid, list[Finding]]:
    """Return the latest trusted readings, with all others blanked; of a register, those of its longest-lived dial."""
    if options.kind == "register":
        dial = screen_register(grid, days_of(grid.axis, options), Declared.of(grid, NO_FACTS, options))[0]
        dials = np.cumsum(EVENTS[dial.flags] & (dial.flags != Flag.NONE))[dial.anchors]
        at = dial.anchors[dials == np.bincount(dials, minlength=1).argmax()]
    else:
        at = np.flatnonzero(~np.isnan(screen(grid, options).load))
    recent = at[at > at.max(initial=0) - MAX_EVALUATED_STEPS]
    if len(recent) < (needed := max(FEWEST_READINGS, 4 * options.gap_steps)):
        raise InvalidInput(
            f"There are {len(recent)} trusted readings, and a comparison needs {needed}. "
            "Send more history, or lower `gap_steps`.",
            "too_few_readings",
            fields=["gap_steps"],
        )
    findings, size = list(grid.findings), recent[-1] - recent[0] + 1
    axis = replace(grid.axis, edges=grid.axis.edges[recent[0] : recent[-1] + 2])
    if len(recent) < len(at):
        message = f"The methods were compared on the latest {MAX_EVALUATED_STEPS:,} steps."
        findings.append(Finding(code="latest_steps_only", message=message, at=axis.iso(0)))
    values, measured = np.full(size, np.nan), np.full(size, Quality.MEASURED, np.uint8)
    values[recent - recent[0]] = grid.values[recent]
    return MeterGrid(grid.meter_id, axis, values, measured, np.zeros(size, np.uint8)), findings


def _hide(known: BoolArray, share: float, options: EvaluateOptions) -> BoolArray:
    """Hide random blocks of readings, never the first or last. A larger share hides a smaller one's blocks too."""
    inner = np.flatnonzero(known)[1:-1]
    order = np.random.default_rng(options.seed).permutation(len(inner) // options.gap_steps)
    blocks = order[: max(1, round(share * len(order)))]
    hidden = np.zeros(len(known), bool)
    hidden[inner[Runs(blocks * options.gap_steps, np.full(len(blocks), options.gap_steps)).members]] = True
    return hidden


def _score(method: str, share: float, errors: FloatArray, inside: BoolArray, mean_load: float) -> MethodScore:
    inside, errors = inside[~np.isnan(errors)], errors[~np.isnan(errors)]
    rmse = float(np.sqrt(np.mean(errors**2)))
    return MethodScore(
        method=method,
        share=share,
        hidden=len(errors),
        rmse=rmse,
        mae=float(np.abs(errors).mean()),
        bias=float(errors.mean()),
        relative_rmse=rmse / max(mean_load, 1e-100),
        coverage=float(inside.mean()),
    )


def _curve(method: str, span: float | None, errors: FloatArray) -> CumulativeError:
    counts = np.unique(np.linspace(1, len(errors), CURVE_POINTS).round().astype(np.int64))
    sums = np.nancumsum(np.abs(errors))[counts - 1]
    return CumulativeError(method=method, span=span, hidden=counts.tolist(), errors=sums.tolist())
