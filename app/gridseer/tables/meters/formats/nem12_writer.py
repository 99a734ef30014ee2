"""Write filled series as NEM12, with every estimate flagged as a substitute."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import groupby
from typing import IO, Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray, TimeArray
from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.gaps.result import CodeArray, FilledSeries, Method, Status
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.formats.nem12 import INTERVAL_MINUTES
from gridseer.tables.meters.formats.nem12_streams import MARKET_OFFSET_SECONDS
from gridseer.tables.write import csv_text
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

_SUFFIX = re.compile(r"[A-Z][1-9A-Z]")
_ELEMENTS = "123456789ABCDEFGHJKLMNPQRSTUVWXYZ"
_SENDS_TO_THE_GRID = re.compile(
    r"export|receiv|generat|produ|inje[ck]|einspeis|terug|feed|solar|反向|\ba-|:2\.\d|^I\b|^GKW", re.IGNORECASE
)
# A quality flag with its method, a reason code and a reason. Reason 0 is free text, and 78 is null data.
_NULL = "N,,"
_BY_STATUS = {
    Status.MEASURED: "A,,",
    Status.SUSPECT: "A,0,Suspect reading",
    Status.SOURCE_ESTIMATED: "S18,0,Estimated by the source",
    Status.MISSING: _NULL,
}
# Like day, average like day and linear interpolation. The others count as method 18, an agreed alternative.
_SUBSTITUTION_TYPES = {Method.LIKE_DAY: 14, Method.SIMILAR_DAYS: 15, Method.LINEAR: 17}
_ESTIMATE_DECIMALS = 6


@dataclass(frozen=True)
class Nem12Series:
    """What is written of one channel. The arrays are those of a `FilledSeries`."""

    meter_id: str
    channel: str
    unit: str
    timestamps: TimeArray
    utc_offset_seconds: IntArray | None  # without them, the times are taken as market time
    values: FloatArray
    status: CodeArray
    method: CodeArray

    @classmethod
    def of(cls, series: FilledSeries) -> Self:
        return cls(*(getattr(series, name) for name in cls.__dataclass_fields__))


def write_nem12(series: Iterable[Nem12Series], target: IO[bytes]) -> None:
    """Each meter's channels must follow one another."""
    with nem12_file(target):
        write_streams(series, target)


@contextmanager
def nem12_file(target: IO[bytes]) -> Iterator[None]:
    """Write the first and last row around the streams."""
    target.write(f"100,NEM12,{_market_now():%Y%m%d%H%M},GRIDSEER,\r\n".encode())
    yield
    target.write(b"900\r\n")


def write_streams(series: Iterable[Nem12Series], target: IO[bytes]) -> None:
    updated = f"{_market_now():%Y%m%d%H%M%S}"
    for _, of_meter in groupby((one for one in series if len(one.values)), key=lambda one: one.meter_id):
        channels = list(of_meter)
        suffixes = _suffixes(channels)
        for channel, suffix in zip(channels, suffixes, strict=True):
            rows = _stream_rows(channel, suffix, "".join(suffixes), updated)
            target.write("".join(f"{row}\r\n" for row in rows).encode())


def _market_now() -> datetime:
    return datetime.now(timezone(timedelta(seconds=MARKET_OFFSET_SECONDS)))


def _suffixes(channels: list[Nem12Series]) -> list[str]:
    """A channel keeps a suffix as its name. Others get E, or B towards the grid; Q and K if reactive, G if apparent."""
    taken = {channel.channel for channel in channels}
    suffixes: list[str] = []
    for channel in channels:
        letters = "QK" if "var" in channel.unit else "GG" if "VA" in channel.unit else "EB"
        letter = letters[1] if _SENDS_TO_THE_GRID.search(channel.channel) else letters[0]
        free = (letter + element for element in _ELEMENTS if letter + element not in taken)
        is_suffix = _SUFFIX.fullmatch(channel.channel) and channel.channel not in suffixes
        suffix = channel.channel if is_suffix else next(free, "")
        if not suffix:
            raise _cannot_hold(channel, f"more than {len(_ELEMENTS)} channels of one quantity")
        suffixes.append(suffix)
        taken.add(suffix)
    return suffixes


def _stream_rows(series: Nem12Series, suffix: str, configuration: str, updated: str) -> Iterator[str]:
    seconds = series.timestamps.astype("datetime64[s]").astype(np.int64)
    if series.utc_offset_seconds is not None:
        seconds = seconds - series.utc_offset_seconds + MARKET_OFFSET_SECONDS
    step = int(np.diff(seconds).min(initial=DAY_SECONDS))
    if step / MINUTE_SECONDS not in INTERVAL_MINUTES or (seconds % step).any():
        raise _cannot_hold(series, "intervals other than 1, 5, 10, 15, 30 or 60 minutes from midnight in UTC+10")
    if series.unit and not unit_in(series.unit):
        raise _cannot_hold(series, f"readings in {series.unit}")
    nmi, name = csv_text(series.meter_id), csv_text(series.channel)
    yield f"200,{nmi},{configuration},{name},{suffix},,,{series.unit or 'kWh'},{step // MINUTE_SECONDS},"

    days, day_of_step = np.unique(seconds // DAY_SECONDS, return_inverse=True)
    places = day_of_step, seconds % DAY_SECONDS // step
    values, marks = np.zeros((len(days), DAY_SECONDS // step)), np.full((len(days), DAY_SECONDS // step), _NULL, object)
    is_estimate = series.status == Status.ESTIMATED
    values[places] = np.nan_to_num(np.where(is_estimate, series.values.round(_ESTIMATE_DECIMALS), series.values))
    marks[places] = _marks(series)
    for day, day_values, day_marks in zip(days.astype("datetime64[D]").tolist(), values, marks.tolist(), strict=True):
        runs = [(mark, len(list(run))) for mark, run in groupby(day_marks)]
        texts = ",".join(np.format_float_positional(value, trim="-") for value in day_values)
        yield f"300,{day:%Y%m%d},{texts},{runs[0][0] if len(runs) == 1 else 'V,,'},{updated},"
        if len(runs) > 1:
            yield from _event_rows(runs)


def _marks(series: Nem12Series) -> np.ndarray:
    marks = np.full(len(series.values), _NULL, object)
    for status, mark in _BY_STATUS.items():
        marks[series.status == status] = mark
    for method in Method:
        made = (series.status == Status.ESTIMATED) & (series.method == method)
        marks[made] = f"S{_SUBSTITUTION_TYPES.get(method, 18)},0,Estimated by gridseer ({method.name.lower()})"
    marks[np.isnan(series.values)] = _NULL
    return marks


def _event_rows(runs: list[tuple[str, int]]) -> Iterator[str]:
    first = 1
    for mark, count in runs:
        yield f"400,{first},{first + count - 1},{mark}"
        first += count


def _cannot_hold(series: Nem12Series, what: str) -> InvalidInput:
    detail = f"Meter {shown(series.meter_id)}: NEM12 can't hold {what}. Set `step`, or leave out `format`."
    return InvalidInput(detail, "not_for_nem12", fields=["format", "step"])
