"""Sort one meter's records into series: blocks under repeated headers, tariffs that take turns, and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import TooLarge
from gridseer.findings import Finding
from gridseer.readings import Readings
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.records import Channel, Records
from gridseer.timeline.steps import after_spans, infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS

Series = dict[tuple[str, str], IntArray]  # the positions of the records of each name and unit

_MAX_LANES = 100
_MAX_CHANNELS_COMPARED = 12
_FEWEST_TURNS = 2
_TOTALS_TOLERANCE, _LEAST_AGREEING = 0.02, 0.75
_MOST_MISSED_RATIO = 3  # what is missing may be this many times as large as the rest
_BLOCK_NUMBER = re.compile(r" ?block \d+$")


def group_series(
    codes: IntArray, channels: Sequence[Channel], seconds: IntArray, values: FloatArray, merge_tariffs: bool
) -> tuple[Series, list[Finding]]:
    if (codes == codes[0]).all():
        return {(channels[codes[0]].name, channels[codes[0]].unit): np.arange(len(codes))}, []
    order = np.argsort(codes, kind="stable")
    own_codes, firsts = np.unique(codes[order], return_index=True)
    own = [channels[code] for code in own_codes]
    units = {channel.name: channel.unit for channel in reversed(own) if channel.unit}
    blocks: dict[tuple[str, str], dict[tuple[int, int], list[IntArray]]] = {}
    for channel, positions in zip(own, np.split(order, firsts[1:]), strict=True):
        # A row without a reading often has no unit either.
        key = channel.name, channel.unit or units.get(channel.name, "")
        blocks.setdefault(key, {}).setdefault(channel.block, []).append(positions)
    series: Series = {}
    findings = []
    namesakes = Counter(name for name, _ in blocks)
    for (name, unit), numbered in blocks.items():
        name = f"{name} ({unit})".strip() if namesakes[name] > 1 else name
        lanes = _lanes([np.concatenate(parts) for _, parts in sorted(numbered.items())], seconds, values)
        for number, lane in enumerate(lanes, 1):
            series[f"{name} block {number}".strip() if len(lanes) > 1 else name, unit] = np.sort(np.concatenate(lane))
        if len(lanes) > 1:
            message = f"{len(lanes)} blocks of {shown(name)} cover the same times, so each is a channel of its own."
            findings.append(Finding(code="repeated_blocks", message=message))
    if merge_tariffs and len(series) > 1 and any(channel.from_rows for channel in own):
        findings += _merge_tariffs(series, seconds)
    return series, findings


def _lanes(blocks: list[IntArray], seconds: IntArray, values: FloatArray) -> list[list[IntArray]]:
    """Put each block in the first lane for which it has new times, or the very readings that came before."""
    if len(blocks) == 1:
        return [blocks]
    lanes: list[tuple[list[IntArray], dict[int, float]]] = []
    for block in blocks:
        own = dict(zip(seconds[block].tolist(), np.nan_to_num(values[block]).tolist(), strict=True))
        for lane, earlier in lanes:
            shared = [second for second in own if second in earlier]
            is_resent = any(own.values()) and all(own[at] == earlier[at] for at in shared)
            if is_resent or 2 * len(shared) <= min(len(own), len(earlier)):
                lane.append(block)
                earlier.update(own)
                break
        else:
            lanes.append(([block], own))
        if len(lanes) > _MAX_LANES:
            raise TooLarge(
                f"More than {_MAX_LANES} blocks cover the same times. Name each one's meter in a column or a title.",
                "too_many_channels",
            )
    return [lane for lane, _ in lanes]


def _merge_tariffs(series: Series, seconds: IntArray) -> list[Finding]:
    """Join channels that differ in a tariff's name alone and never share a time."""
    families: dict[tuple[str, str], list[str]] = {}
    for name, unit in series:
        if words.TARIFF.within(name):
            families.setdefault((words.TARIFF.removed_from(name), unit), []).append(name)
    findings = []
    for (_, unit), names in families.items():
        stamps = np.concatenate([np.unique(seconds[series[name, unit]]) for name in names])
        shared = " ".join(word for word in names[0].split() if all(word in name.split() for name in names))
        if len(names) > 1 and len(np.unique(stamps)) == len(stamps) and (shared, unit) not in series:
            series[shared, unit] = np.sort(np.concatenate([series.pop((name, unit)) for name in names]))
            message = (
                f"The tariffs {', '.join(map(shown, names))} take turns, so they are one channel, {shown(shared)}."
            )
            findings.append(Finding(code="tariffs_joined", message=message))
    return findings


def with_zeros_in_turns(
    key: tuple[str, str], series: Series, records: Records, seconds: IntArray, values: FloatArray
) -> tuple[Records, list[Finding]]:
    """One series' records. Where channels take turns, as tariffs in columns do, silence in another's turn is zero."""
    own = series[key]
    findings: list[Finding] = []
    if not 1 < len(series) <= _MAX_CHANNELS_COMPARED:
        return records.take(own), findings
    counted = {other: at[~np.isnan(values[at])] for other, at in series.items()}
    zeros = own[:0]
    for other, at in counted.items():
        if other != key and _take_turns(seconds[counted[key]], seconds[at]):
            turn = at[~np.isin(seconds[at], seconds[zeros])]
            zeros = np.r_[zeros, turn]
            message = f"{len(turn):,} intervals in which {shown(other[0])} counts instead were read as zero."
            findings.append(Finding(code="other_tariff_applies", message=message))
    if not zeros.size:
        return records.take(own), findings
    positions = np.sort(np.r_[own[~np.isin(seconds[own], seconds[zeros])], zeros])
    joined, is_zero = records[positions], np.isin(positions, zeros)
    for name in ("with_point", "with_comma", "quality"):
        joined[name][is_zero] = 0
    return joined, findings


def _take_turns(one: IntArray, other: IntArray) -> bool:
    if not len(one) or not len(other) or one[0] == other[0] or np.isin(one, other).any():
        return False
    whose = np.argsort(np.concatenate([one, other])) < len(one)
    return int(np.diff(whose).sum()) >= _FEWEST_TURNS


def with_totals_joined(channels: list[Readings]) -> list[Readings]:
    """A channel that holds another's totals, such as a table of days beside one of quarter-hours, is part of it."""
    if not 1 < len(channels) <= _MAX_CHANNELS_COMPARED:
        return channels
    for totals, parts in permutations(channels, 2):
        if joined := _joined(totals, parts):
            return with_totals_joined([joined if one is parts else one for one in channels if one is not totals])
    return channels


def _joined(totals: Readings, parts: Readings) -> Readings | None:
    if totals.unit != parts.unit or 2 * len(totals.values) > len(parts.values) + 1:
        return None
    step, part_step = infer_step_seconds(totals.moments()), infer_step_seconds(parts.moments())
    spans = np.full(len(totals.values), step or DAY_SECONDS) if totals.span_seconds is None else totals.span_seconds
    if spans.min() <= part_step or (totals.utc_offset_seconds is None) != (parts.utc_offset_seconds is None):
        return None
    if not _add_up(totals, spans, parts, part_step):
        return None
    message = f"{shown(totals.channel)} only holds this channel's totals, so it is no channel of its own."
    part_spans = np.zeros(len(parts.values), np.int64) if parts.span_seconds is None else parts.span_seconds
    joined = replace(parts, span_seconds=part_spans).followed_by(replace(totals, span_seconds=spans))
    name, block_name = (_BLOCK_NUMBER.sub("", one.channel) for one in (parts, totals))
    findings = [f for f in (*totals.findings, *parts.findings) if f["code"] not in ("repeated_blocks", "longer_step")]
    return replace(
        joined,
        channel=name if name == block_name else parts.channel,
        findings=[*findings, Finding(code="totals_joined", message=message)],
    )


def _add_up(totals: Readings, spans: IntArray, parts: Readings, part_step: int) -> bool:
    """Parts with gaps fall short of their total, by about the share of them that is missing."""
    starts, order = totals.timestamps.astype(np.int64), np.argsort(parts.timestamps, kind="stable")
    bounds = np.searchsorted(parts.timestamps[order].astype(np.int64), [starts, after_spans(starts, spans)])
    values = parts.values[order]
    sums = np.diff(np.r_[0, np.nancumsum(values)][bounds], axis=0)[0]
    missing = 1 - np.diff(np.r_[0, np.cumsum(~np.isnan(values))][bounds], axis=0)[0] * part_step / spans
    compared = (sums != 0) & ~np.isnan(totals.values)
    shortfall = 1 - sums[compared] / np.where(totals.values == 0, np.nan, totals.values)[compared]
    most = _TOTALS_TOLERANCE + _MOST_MISSED_RATIO * missing[compared].clip(0)
    return bool(compared.any() and ((shortfall >= -_TOTALS_TOLERANCE) & (shortfall <= most)).mean() >= _LEAST_AGREEING)
