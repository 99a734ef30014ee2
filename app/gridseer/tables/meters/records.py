"""Readings as fixed-size records in a temporary file, so that a fleet is never in memory at once.

Whether 03/04 is in April, or 1,234 above a thousand, is known only at the end of a file. Until then a record holds
its day as a code for the text, and its value under both decimal marks.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import IO, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import IntArray
from gridseer.columns.cells import DecimalMark, identifier_key, shown
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.readings import MAX_NAME_LENGTH, Kind

ABSENT = -(2**15)  # in a field that the source leaves open
ALL_CHANNELS = -1
RECORD = np.dtype(
    [
        ("meter", "i4"),
        ("spelling", "u1"),  # of the meter's name
        ("channel", "i4"),
        ("day", "i4"),
        ("clock", "i4"),  # seconds since midnight
        ("end_day", "i4"),
        ("end_clock", "i4"),
        ("offset_minutes", "i2"),
        ("span", "f4"),  # a stated length or 0: seconds, unless a portal gives a bare number
        ("updated_day", "i4"),
        ("updated_clock", "i4"),
        ("quality", "u1"),
        ("final", "?"),
        ("power_cut", "?"),
        ("with_point", "f8"),
        ("with_comma", "f8"),
    ]
)
MAX_METERS = 200_000
MAX_CHANNELS = 50_000
MAX_SPELLINGS = 250
MAX_DAYS = 200_000
MAX_METER_READINGS = 2_000_000

Records = NDArray[np.void]
Key = TypeVar("Key", bound=Hashable)


class Channel(NamedTuple):
    name: str
    unit: str
    block: tuple[int, int] = (0, 0)  # counts the tables to its left, and the headers above it
    from_rows: bool = False  # named by a cell of each row, where a tariff can be part of the name
    kind: Kind | None = None  # where a standard states it, or it is a dial beside intervals


class Codes(Generic[Key]):
    """Numbers things in the order in which they are first met."""

    def __init__(self, what: str, limit: int) -> None:
        self.keys: list[Key] = []
        self._codes: dict[Key, int] = {}
        self._what, self._limit = what, limit

    def __call__(self, key: Key) -> int:
        code = self._codes.setdefault(key, len(self.keys))
        if code == len(self.keys):
            if code == self._limit:
                raise TooLarge(f"The file has more than {code:,} {self._what}. Split it.", f"too_many_{self._what}")
            self.keys.append(key)
        return code


class MeterCodes:
    """Gives a meter's name its code and the number of its spelling. Spellings differ only in case or width."""

    def __init__(self) -> None:
        self.spellings: list[list[str]] = []
        self._codes = Codes[str]("meters", MAX_METERS)
        self._known: dict[str, tuple[int, int]] = {}

    def __call__(self, name: str) -> tuple[int, int]:
        if name not in self._known:
            code = self._codes(identifier_key(short_name(name, "meter")))
            if code == len(self.spellings):
                self.spellings.append([])
            if len(self.spellings[code]) == MAX_SPELLINGS:
                raise TooLarge(
                    f"Meter {shown(name)} is written in over {MAX_SPELLINGS} ways. Use one.", "too_many_meters"
                )
            self._known[name] = code, len(self.spellings[code])
            self.spellings[code].append(name)
        return self._known[name]


def short_name(name: str, what: str) -> str:
    """A name is repeated in every row of the result."""
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInput(
            f"The {what} {shown(name)} has {len(name):,} characters, and the limit is {MAX_NAME_LENGTH}. Shorten it, "
            "or check which column was taken for it.",
            "name_too_long",
        )
    return name


@dataclass
class Codebook:
    """What the codes in a file's records stand for, and what else was learnt while reading it."""

    meters: MeterCodes = field(default_factory=MeterCodes)
    channels: Codes[Channel] = field(default_factory=lambda: Codes("channels", MAX_CHANNELS))
    days: Codes[str] = field(default_factory=lambda: Codes("days", MAX_DAYS))
    day_places: dict[int, str] = field(default_factory=dict)  # where each day first stands, for messages
    update_days: Codes[str] = field(default_factory=lambda: Codes("days", MAX_DAYS))
    updates_are_utc: bool = False
    decimal: DecimalMark = "."
    numbered_step_seconds: int | None = None
    stamps_end: bool | None = None  # None where the header doesn't say
    has_hour_24: bool = False
    dates_are_bills: bool = False  # by their column's name
    findings: list[Finding] = field(default_factory=list)
    is_standard: bool = False
    groups: dict[int, str] = field(default_factory=dict)  # by the code of a meter
    # By the codes of a meter and a channel.
    multipliers: dict[tuple[int, int], float] = field(default_factory=dict)
    channel_findings: dict[tuple[int, int], list[Finding]] = field(default_factory=dict)

    def channel(self, channel: Channel) -> int:
        short_name(channel.name, "channel")
        short_name(channel.unit, "unit")
        return self.channels(channel)


class RecordStore:
    """Takes records in any order and gives them back by meter, each meter's in the order in which they came."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._runs: list[range] = []  # each sorted by meter
        self.counts: IntArray = np.zeros(0, np.int64)
        self.total = 0

    def add(self, records: Records) -> None:
        self._file.seek(self.total * RECORD.itemsize)
        if (np.diff(records["meter"]) < 0).any():
            records = records.take(np.argsort(records["meter"], kind="stable"))
        self._file.write(np.ascontiguousarray(records).view(np.uint8).data)
        self._runs.append(range(self.total, self.total + len(records)))
        self.total += len(records)
        counts = np.bincount(records["meter"], minlength=len(self.counts))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        if counts.max(initial=0) > MAX_METER_READINGS:
            raise TooLarge(
                f"One meter has more than {MAX_METER_READINGS:,} readings. Split the file by time, or name the "
                "column that tells meters apart in `meter_column`.",
                "too_many_readings",
                fields=["meter_column"],
            )

    def by_meter(self, records_at_once: int = 200_000) -> Iterator[Records]:
        group_of_meter = (np.cumsum(self.counts) - self.counts) // records_at_once
        firsts = np.flatnonzero(np.diff(group_of_meter, prepend=-1)).tolist()
        for first, stop in zip(firsts, [*firsts[1:], len(self.counts)], strict=True):
            records = np.frombuffer(b"".join(self._slice(run, first, stop) for run in self._runs), RECORD)
            order = np.argsort(records["meter"], kind="stable")
            for positions in np.split(order, np.cumsum(self.counts[first : stop - 1])):
                if positions.size:
                    yield records.take(positions)

    def _slice(self, run: range, first_meter: int, stop_meter: int) -> bytes:
        start, stop = (bisect_left(run, meter, key=self._meter_at) for meter in (first_meter, stop_meter))
        return self._read(run.start + start, stop - start)

    def _meter_at(self, at: int) -> int:
        return int(np.frombuffer(self._read(at, 1), RECORD)["meter"][0])

    def _read(self, at: int, count: int) -> bytes:
        self._file.seek(at * RECORD.itemsize)
        return self._file.read(count * RECORD.itemsize)
