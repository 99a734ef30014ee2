"""Times as headers write them: a column for each interval of the day, or for each day."""

import re
from statistics import mode

import numpy as np

from gridseer.columns.cells import tidy
from gridseer.columns.stamps import read_day, split_period, split_stamp
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.sample import Column
from gridseer.timeline.units import DAY_SECONDS

_COMPACT_CLOCK = re.compile(r"[a-z_ ]{0,6}([01]\d|2[0-4])[_h]?([0-5]\d)")
_CLOCK_IN_NAME = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\b\d\d? ?[ap]m\b")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])\.([0-5][05])(?:\.00)?", re.ASCII)
_HOUR_RANGE = re.compile(r"(\d\d?) ?- ?\d\d?", re.ASCII)
SHEET_MIDNIGHTS = {"1899-12-30": "00:00", "1899-12-31": "00:00", "1900-01-01": "24:00"}


def loose_clock(text: str) -> str:
    """A time written as 14.30, or an hour as 14-15, in the usual form; empty for anything else."""
    if found := _HOUR_RANGE.fullmatch(text):
        return f"{found[1]}:00"
    parts = [_DOTTED_CLOCK.fullmatch(part.strip()) for part in text.split("-", 1)]
    clocks = [f"{found[1]}:{found[2]}" for found in parts if found]
    return "-".join(clocks) if len(clocks) == len(parts) else ""


def clock_in(name: str) -> str:
    text = tidy(name).lower()
    if text[:10] in SHEET_MIDNIGHTS:
        return SHEET_MIDNIGHTS[text[:10]]
    if compact := _COMPACT_CLOCK.fullmatch(text):
        return f"{compact[1]}:{compact[2]}"
    clocks = _CLOCK_IN_NAME.findall(text) or list(filter(None, [loose_clock(text)]))
    return "-".join(clocks[:2]) if clocks and not read_day(split_stamp(text)[0]) else ""


def evenly_spaced(texts: list[str]) -> bool:
    """Times that step through the day, unlike meters that happen to be numbered 1001, 1002 and so on."""
    clocks = {clock.seconds for text in texts if (clock := split_stamp(split_period(text)[0])[1])}
    return len(clocks) > 1 and bool(np.median(np.diff(sorted(clocks))) * len(clocks) >= DAY_SECONDS / 2)


def numbered_columns(columns: list[Column], any_prefix: bool) -> dict[Column, int]:
    found = {c: parts for c in columns if (parts := re.fullmatch(r"(\D*)(\d{1,3})(\D*)", words.fold(c.written)))}
    if not found:
        return {}
    before, after = mode((parts[1], parts[3]) for parts in found.values())
    numbered = {column: int(parts[2]) for column, parts in found.items() if (parts[1], parts[3]) == (before, after)}
    numbers = sorted(numbered.values())
    in_sequence = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return numbered if in_sequence and (any_prefix or not words.SLOT_PREFIX.removed_from(f"{before} {after}")) else {}


def dated_columns(columns: list[Column]) -> dict[Column, str]:
    return {column: column.written for column in columns if read_day(split_stamp(tidy(column.written).lower())[0])}
