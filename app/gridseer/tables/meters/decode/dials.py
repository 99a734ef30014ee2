"""Compare usage with a dial that the file gives beside it."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.readings import Quality, Readings
from gridseer.tables.meters.detect import words
from gridseer.timeline.spans import LARGEST_SIZE
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

FEWEST_RISES = 3
MOST_MISS = 0.05  # of the usage, between a dial's rise and it
AGREEING_SHARE = 0.8  # of the rows
CLEARLY_BETTER = 3  # times smaller a miss
MOST_COMPARED = 12  # channels of each kind
_DIGITS = 9


@dataclass(frozen=True)
class Match:
    dial: Readings
    miss: float
    scale: float = 1.0  # the usage for each unit of the dial
    closes: bool | None = None  # a row's usage is its dial less the dial before, or else the next dial less it


def best_match(usage: Readings, dials: list[Readings]) -> Match | None:
    matches = [match for dial in dials[:MOST_COMPARED] if (match := _match(usage, dial))]
    return min(matches, key=lambda match: match.miss, default=None)


def dials_say_ends(usages: list[Readings], dials: list[Readings]) -> bool | None:
    """Whether stamps end their intervals, if dials show it. A dial read at each row's end says so in its name."""
    votes = set()
    for usage in usages[:MOST_COMPARED]:
        # A date names its day, unless the first row is only an opening read.
        is_daily = infer_step_seconds(usage.moments()) >= DAY_SECONDS
        if not is_daily or np.isnan(usage.values[usage.moments().argmin()]):
            at_stamp = [dial for dial in dials[:MOST_COMPARED] if not words.END.within(dial.channel)]
            votes |= {match.closes for dial in at_stamp if (match := _match(usage, dial))} - {None}
    return votes.pop() if len(votes) == 1 else None


def sole_dial(usage: Readings, usages: list[Readings], dials: list[Readings]) -> Match | None:
    """The dial that must be this channel's, though they disagree: the fill will then report that."""
    if named := [dial for dial in dials if dial.channel == usage.channel and dial.unit == usage.unit]:
        return Match(named[0], np.inf, (named[0].multiplier or 1) / (usage.multiplier or 1))
    if len(usages) > 1 or len(dials) > 1 or usage.unit != dials[0].unit or words.DIRECTION.within(dials[0].channel):
        return None
    return Match(dials[0], np.inf) if words.REGISTER.within(dials[0].channel) and (dials[0].values > 0).any() else None


def with_blanks_from_dial(usage: Readings, match: Match) -> Readings:
    """A blank between two reads of the dial is their difference, and one beside the opening read is no reading."""
    if match.closes is None or not np.isnan(usage.values).any():
        return usage
    order, rises = _rises(usage, match.dial, match.closes)
    times = usage.moments()[order]
    spacings = np.diff(times, prepend=times[0]) if match.closes else np.diff(times, append=times[-1])
    step = infer_step_seconds(times)
    is_one_step = spacings <= (step + HOUR_SECONDS if step >= DAY_SECONDS else step)
    known = np.isnan(usage.values[order]) & ((rises == 0) | ((rises > 0) & is_one_step))
    values = usage.values.copy()
    values[order[known]] = (rises[known] * match.scale).round(_DIGITS)
    findings = list(usage.findings)
    if known.any():
        message = f"{known.sum():,} blanks were read from the dial beside them; where it stood still, as zero."
        findings.append(Finding(code="blanks_from_dial", message=message))
    outer = order[0] if match.closes else order[-1]
    kept = (np.arange(len(values)) != outer) | ~np.isnan(values)
    return replace(usage, values=values, findings=findings).take(kept)


def as_register(usage: Readings, match: Match, stamps_end: bool) -> Readings:
    """The dial in the unit of the usage, each read at the time when it was taken."""
    dial, shift = match.dial, np.zeros(len(match.dial.values), np.int64)
    if match.closes is not None and match.closes != stamps_end:
        spans = infer_step_seconds(usage.moments()) if dial.span_seconds is None else dial.span_seconds
        shift += spans if match.closes else -spans
    values = (dial.values.clip(-LARGEST_SIZE, LARGEST_SIZE) * match.scale).round(_DIGITS)
    dial = replace(dial, timestamps=dial.timestamps + shift, values=values, unit=usage.unit, span_seconds=None)
    is_measured = True if dial.quality is None else dial.quality == Quality.MEASURED
    return dial.take(~np.isnan(values) & is_measured)


def _match(usage: Readings, dial: Readings) -> Match | None:
    closing, opening = (_row_by_row(usage, dial, closes) for closes in (True, False))
    best, other = sorted([closing, opening], key=lambda match: match.miss)
    if best.miss <= MOST_MISS:
        return (
            best if other.miss > CLEARLY_BETTER * best.miss + np.finfo(np.float32).eps else replace(best, closes=None)
        )
    miss = _miss_in_total(usage, dial)
    return Match(dial, MOST_MISS + miss) if miss <= MOST_MISS else None


def _row_by_row(usage: Readings, dial: Readings, closes: bool) -> Match:
    order, rises = _rises(usage, dial, closes)
    used = usage.values[order]
    both = (rises > 0) & (used > 0)
    either = ((rises > 0) & (used >= 0)) | ((used > 0) & (rises >= 0))
    if both.sum() < max(FEWEST_RISES, AGREEING_SHARE * either.sum()):
        return Match(dial, np.inf)
    ratios = used[both] / rises[both]
    scale = float(np.median(ratios))
    scale = 1.0 if abs(scale - 1) <= MOST_MISS else float(f"{scale:.3g}")
    return Match(dial, float(np.quantile(np.abs(ratios / scale - 1), AGREEING_SHARE)), scale, closes)


def _rises(usage: Readings, dial: Readings, closes: bool) -> tuple[IntArray, FloatArray]:
    """The usage's rows in order of time, and how far the dial rose up to each, or from each."""
    times, shown_at = usage.moments(), dial.moments()
    if np.array_equal(times, shown_at):  # rows in the file's order keep the passes of a repeated hour apart
        backwards = times[0] > times[-1]
        order = np.arange(len(times))[::-1] if backwards else np.arange(len(times))
        if (np.diff(times[order]) < -HOUR_SECONDS).any():
            order = np.argsort(times, kind="stable")
        shown = dial.values[order]
    else:
        order, dial_order = np.argsort(times, kind="stable"), np.argsort(shown_at, kind="stable")
        at = dial_order[np.searchsorted(shown_at[dial_order], times[order]).clip(max=len(shown_at) - 1)]
        shown = np.where(shown_at[at] == times[order], dial.values[at], np.nan)
    with np.errstate(all="ignore"):
        return order, np.diff(shown, prepend=np.nan) if closes else np.diff(shown, append=np.nan)


def _miss_in_total(usage: Readings, dial: Readings) -> float:
    """For a dial that is read seldom or coarsely: compare from its first read to its last."""
    dial = dial.take(~np.isnan(dial.values))
    times, moments = dial.moments(), usage.moments()
    inside = (times >= moments.min() - DAY_SECONDS) & (times <= moments.max() + DAY_SECONDS)
    if inside.sum() <= 1:
        return np.inf
    first, last = np.flatnonzero(inside)[[times[inside].argmin(), times[inside].argmax()]]
    used = np.nansum(usage.values[(moments >= times[first]) & (moments < times[last])])
    return float(abs((dial.values[last] - dial.values[first]) / used - 1)) if used else np.inf
