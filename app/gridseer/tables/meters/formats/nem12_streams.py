"""When each NEM12 stream was in service, so that a meter change is not filled as a gap on both meters."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import TooLarge
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.tables.meters.formats.fields import kind_in, listing
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.tables.meters.records import MAX_METER_READINGS
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

MARKET_OFFSET_SECONDS = 10 * HOUR_SECONDS
MAX_STREAMS_OF_A_METER = 200
# On the day of a change, both streams have a whole day, in which each pads the other's hours.
HANDOVER_SECONDS = DAY_SECONDS

_MOST_DAYS_HELD = 20_000
_PREFIXES = {"k": 1e3, "M": 1e6, "G": 1e9}

Span = tuple[int, int]  # seconds since 1970 in market time; the end is exclusive


@dataclass(frozen=True)
class Stream:
    """A 200 row. The suffix's letter is the quantity, and its second character the meter element."""

    nmi: str
    configuration: frozenset[str]  # the suffixes in service
    suffix: str
    serial: str
    unit: str
    step_seconds: int


@dataclass
class StreamDay:
    """A 300 row with its 400 rows."""

    stream: Stream
    start: int
    values: FloatArray
    quality: NDArray[np.uint8]
    final: BoolArray
    power_cut: BoolArray
    updated: int


@dataclass
class _History:
    """What the whole file says of one suffix of one NMI."""

    first: Stream
    rows: set[Stream] = field(default_factory=set)
    valued: list[Span] = field(default_factory=list)
    null: list[tuple[Span, int]] = field(default_factory=list)  # each with its step

    def stretch(self, starts: IntArray, step_seconds: int, values: FloatArray) -> Stretch:
        nmi, suffix, unit = self.first.nmi, self.first.suffix, self.first.unit
        times = starts.astype("datetime64[s]")
        return Stretch(nmi, suffix, unit, kind_in(unit), times, step_seconds, values, MARKET_OFFSET_SECONDS)


class Streams:
    """Takes days in the order of the file. Nulls wait until the end, when it is known which of them are gaps."""

    def __init__(self) -> None:
        self._histories: defaultdict[str, dict[str, _History]] = defaultdict(dict)
        self._held: list[StreamDay] = []
        self._latest: dict[tuple[str, int], StreamDay] = {}

    def add(self, day: StreamDay) -> Iterator[Stretch]:
        if self._held and (self._held[0].stream.nmi != day.stream.nmi or len(self._held) >= _MOST_DAYS_HELD):
            yield from self._release()
        earlier = self._latest.get((day.stream.suffix, day.start))
        if earlier and _share_a_day(earlier, day):
            _join(earlier, day)
        else:
            self._held.append(day)
            self._latest[day.stream.suffix, day.start] = day

    def finish(self, findings: list[Finding]) -> Iterator[Stretch]:
        yield from self._release()
        changed, empty = [], []
        for nmi, by_suffix in self._histories.items():
            for history in by_suffix.values():
                history.valued = _merged(history.valued)
            valued = [history for history in by_suffix.values() if history.valued]
            for suffix, history in by_suffix.items():
                idle = _out_of_service(history, valued) if history.valued else []
                yield from _without_values(history, idle)
                if idle:
                    changed.append(f"{nmi} {suffix}")
                if not history.valued:
                    empty.append(f"{nmi} {suffix}")
        opening = "While another meter's stream took their place, these were read as zero, marked as estimated"
        findings += listing("meter_changed", opening, changed)
        findings += listing("empty_channel", "These streams hold nothing but null data", empty)

    def _release(self) -> Iterator[Stretch]:
        for day in self._held:
            yield self._stretch(day)
        self._held, self._latest = [], {}

    def _stretch(self, day: StreamDay) -> Stretch:
        stream, by_suffix = day.stream, self._histories[day.stream.nmi]
        history = by_suffix.get(stream.suffix) or by_suffix.setdefault(stream.suffix, _History(stream))
        if len(by_suffix) > MAX_STREAMS_OF_A_METER:
            raise TooLarge(f"An NMI has more than {MAX_STREAMS_OF_A_METER} streams.", "too_many_channels")
        history.rows.add(stream)
        step, known = stream.step_seconds, ~np.isnan(day.values)
        for start, end in _spans(known, day.start, step):
            if history.valued and history.valued[-1][1] == start:
                history.valued[-1] = history.valued[-1][0], end
            else:
                history.valued.append((start, end))
        history.null += [(span, step) for span in _spans(~known, day.start, step)]
        values = day.values[known] * _factor(stream.unit, history.first.unit)
        return replace(
            history.stretch(day.start + step * np.flatnonzero(known), step, values),
            quality=day.quality[known],
            updated=np.datetime64(day.updated, "s"),
            final=day.final[known],
            power_cut=day.power_cut[known],
        )


def _factor(unit: str, wanted: str) -> float:
    """A new meter may count the same stream in Wh where the old one counted kWh."""
    return _PREFIXES.get(unit[:1], 1.0) / _PREFIXES.get(wanted[:1], 1.0)


def _share_a_day(old: StreamDay, new: StreamDay) -> bool:
    """Whether two meters each counted a part of the day under one suffix, so that neither corrects the other."""
    if old.stream.serial == new.stream.serial or len(old.values) != len(new.values):
        return False
    return not np.nan_to_num(old.values * new.values).any()


def _join(day: StreamDay, other: StreamDay) -> None:
    taken = np.isnan(day.values) | (np.nan_to_num(other.values) != 0)
    day.values[taken] = other.values[taken] * _factor(other.stream.unit, day.stream.unit)
    day.quality[taken] = other.quality[taken]
    day.final[taken] = other.final[taken]
    day.power_cut[taken] = other.power_cut[taken]


def _spans(marked: BoolArray, start: int, step: int) -> list[Span]:
    if marked.all() or not marked.any():
        return [(start, start + step * len(marked))] if marked[0] else []
    edges = (start + step * np.flatnonzero(np.diff(marked, prepend=False, append=False))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _out_of_service(own: _History, histories: list[_History]) -> list[Span]:
    """The times before, after and within a stream's readings in which another meter's stream ran in its place."""
    first, last = own.valued[0][0], own.valued[-1][1]
    idle: list[Span] = []
    for other in histories:
        if other is own or not _can_replace(other, own):
            continue
        other_first, other_last = other.valued[0][0], other.valued[-1][1]
        if _succeeds(other, own):
            idle.append((max(last, other_first), other_last))
        elif _succeeds(own, other):
            idle.append((other_first, first))  # the time that neither measured is a gap of the old stream alone
        elif _is_configured_without(other, own):
            idle += _stand_ins(other, own)
    return _merged([(start, end) for start, end in idle if start < end])


def _can_replace(other: _History, own: _History) -> bool:
    """Whether it is another meter's, and either counts the same quantity or was configured without this stream."""
    own_serials, other_serials = {row.serial for row in own.rows}, {row.serial for row in other.rows}
    another_meter = own.first.suffix[1:] != other.first.suffix[1:] or own_serials.isdisjoint(other_serials)
    return another_meter and (own.first.suffix[0] == other.first.suffix[0] or _is_configured_without(other, own))


def _is_configured_without(other: _History, own: _History) -> bool:
    return any(row.configuration and own.first.suffix not in row.configuration for row in other.rows)


def _stand_ins(other: _History, own: _History) -> list[Span]:
    """Where the configuration changed and changed back: the other's spells that fit into a pause of this stream."""
    shares_days = any(own.first.suffix in row.configuration for row in other.rows)
    margin = HANDOVER_SECONDS if shares_days else 0
    pauses = [(end - margin, start + margin) for (_, end), (start, _) in pairwise(own.valued)]
    starts = [start for start, _ in pauses]
    return [span for span in other.valued if (at := bisect_right(starts, span[0])) and span[1] <= pauses[at - 1][1]]


def _succeeds(new: _History, old: _History) -> bool:
    (old_first, _), (_, old_last) = old.valued[0], old.valued[-1]
    (new_first, _), (_, new_last) = new.valued[0], new.valued[-1]
    return old_first < new_first and old_last < new_last and new_first >= old_last - HANDOVER_SECONDS


def _without_values(history: _History, idle: list[Span]) -> Iterator[Stretch]:
    """Zeros where the stream was out of service, and gaps for its other nulls."""
    step = max(row.step_seconds for row in history.rows)
    finest = min(row.step_seconds for row in history.rows)
    if sum(end - start for start, end in idle) > MAX_METER_READINGS * finest:
        detail = f"The streams of NMI {shown(history.first.nmi)} lie decades apart. Look for a mistyped date."
        raise TooLarge(detail, "too_many_readings")
    for start, end in idle:
        own_step = finest if start % step or end % step else step
        starts = _uncovered(np.arange(start - start % own_step, end, own_step), own_step, history.valued)
        zeros = history.stretch(starts, own_step, np.zeros(len(starts)))
        yield replace(zeros, quality=Quality.ESTIMATED, final=True)
    taken = _merged(history.valued + idle)
    for (start, end), own_step in dict.fromkeys(history.null):
        starts = _uncovered(np.arange(start, end, own_step), own_step, taken)
        yield history.stretch(starts, own_step, np.full(len(starts), np.nan))


def _uncovered(starts: IntArray, step: int, spans: list[Span]) -> IntArray:
    """The intervals that touch none of the spans, which are in order."""
    if not spans or not len(starts):
        return starts
    nearby = spans[max(bisect_left(spans, (starts[0],)) - 1, 0) : bisect_left(spans, (starts[-1] + step,))]
    span_starts, span_ends = np.array(nearby, np.int64).reshape(-1, 2).T
    begun, ended = np.searchsorted(span_starts, starts + step), np.searchsorted(span_ends, starts, "right")
    return np.compress(begun == ended, starts)
