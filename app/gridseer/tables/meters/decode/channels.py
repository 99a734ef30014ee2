"""Sort one meter's records into series: blocks under repeated headers, and tariffs that take turns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import TooLarge
from gridseer.findings import Finding
from gridseer.readings import Quality, Readings
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.records import Channel

Series = dict[tuple[str, str], IntArray]  # the positions of the records of each name and unit

_MAX_LANES = 100
_MAX_CHANNELS_TAKING_TURNS = 12


def group_series(
    codes: IntArray, channels: Sequence[Channel], seconds: IntArray, values: FloatArray, merge_tariffs: bool
) -> tuple[Series, list[Finding]]:
    order = np.argsort(codes, kind="stable")
    own_codes, firsts = np.unique(codes[order], return_index=True)
    own = [channels[code] for code in own_codes]
    units = {channel.name: channel.unit for channel in reversed(own) if channel.unit}
    blocks: dict[tuple[str, str], dict[int, list[IntArray]]] = {}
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
            if 2 * len(shared) <= len(own) or (any(own.values()) and all(own[at] == earlier[at] for at in shared)):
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


def zero_while_others_count(channels: list[Readings]) -> list[Readings]:
    """Where channels take turns, as tariffs in separate columns do, one's silence in another's turn is no gap."""
    if not 1 < len(channels) <= _MAX_CHANNELS_TAKING_TURNS:
        return channels
    counted = [np.unique(channel.timestamps[~np.isnan(channel.values)]) for channel in channels]
    result = []
    for channel, own in zip(channels, counted, strict=True):
        partners = [other for other, times in zip(channels, counted, strict=True) if _take_turns(own, times)]
        for partner in partners:
            channel = _with_zeros(channel, partner)
        result.append(channel)
    return result


def _take_turns(one: np.ndarray, other: np.ndarray) -> bool:
    if one is other or np.isin(one, other, assume_unique=True).any():
        return False
    whose = np.argsort(np.concatenate([one, other])) < len(one)
    return int(np.diff(whose).sum()) >= 2


def _with_zeros(channel: Readings, partner: Readings) -> Readings:
    counted = channel.timestamps[~np.isnan(channel.values)]
    turn = ~np.isnan(partner.values) & ~np.isin(partner.timestamps, counted)
    kept = ~np.isin(channel.timestamps, partner.timestamps[turn])

    def joined(own: np.ndarray | None, added: np.ndarray | None) -> np.ndarray | None:
        return None if own is None or added is None else np.concatenate([own[kept], added[turn]])

    message = f"{turn.sum():,} intervals in which {shown(partner.channel)} counts instead were read as zero."
    return replace(
        channel,
        timestamps=np.concatenate([channel.timestamps[kept], partner.timestamps[turn]]),
        values=np.concatenate([channel.values[kept], np.zeros(turn.sum())]),
        utc_offset_seconds=joined(channel.utc_offset_seconds, partner.utc_offset_seconds),
        quality=joined(channel.quality, np.full(len(turn), Quality.MEASURED, np.uint8)),
        findings=[*channel.findings, Finding(code="other_tariff_applies", message=message)],
    )
