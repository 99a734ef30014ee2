"""NEM12, Australia's market format: a 200 row opens a channel, a 300 row holds a day, 400 rows mark its parts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from gridseer.columns.cells import shown
from gridseer.columns.numbers import read_numbers
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.units import is_power, unit_in
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

_MARKET_TIME_SECONDS = 10 * HOUR_SECONDS
_QUALITIES = {"A": Quality.MEASURED, "V": Quality.MEASURED, "N": Quality.MEASURED} | dict.fromkeys(
    "EFS", Quality.ESTIMATED
)


def is_nem(first: pd.DataFrame) -> bool:
    kinds = {text_of(cell) for cell in first[0].iloc[:20]} - {""}
    return (
        "200" in kinds or "250" in kinds if kinds <= {"100", "200", "250", "300", "400", "500", "550", "900"} else False
    )


def read_nem12(batches: Iterable[pd.DataFrame], findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(Finding(code="layout", message="The file was read as NEM12, in market time (UTC+10)."))
    channel: Stretch | None = None
    days: list[Stretch] = []
    for batch in batches:
        for number, row in zip(batch.index, batch.to_numpy().tolist(), strict=True):
            try:
                match text_of(row[0]):
                    case "200":
                        channel = _open_channel(row)
                    case "300" if channel is not None:
                        days.append(_read_day(row, channel))
                    case "400":
                        first, last, count = int(text_of(row[1])), int(text_of(row[2])), len(days[-1].values)
                        if not 1 <= first <= last <= count:
                            raise ValueError(f"intervals {first} to {last} are not among its day's {count}")
                        _mark(days[-1], slice(first - 1, last), row[3])
                    case "250":
                        raise ValueError("it is NEM13, which has no intervals")
                    case other if other not in ("", "100", "500", "900"):
                        raise ValueError(f"{shown(other)} can't start a row here")
            except (ValueError, IndexError) as error:
                reason = "it is cut short or out of place" if isinstance(error, IndexError) else error
                raise InvalidInput(
                    f"Row {number} is not valid NEM12: {reason}. Export it again.", "bad_nem12"
                ) from None
        yield from days[:-1]  # the last day's marks may be in the next batch
        del days[:-1]
    yield from days


def _open_channel(row: list[object]) -> Stretch:
    meter, suffix, unit, minutes = (text_of(row[at]) for at in (1, 4, 7, 8))
    if minutes not in ("1", "5", "10", "15", "30", "60"):
        raise ValueError(f"{shown(minutes)} is no interval length in minutes")
    span, unit = 60 * int(minutes), unit_in(unit) or unit
    starts = np.arange(0, DAY_SECONDS, span).astype("datetime64[s]")
    kind: Kind = "power" if is_power(unit) else "interval"
    return Stretch(meter, suffix, unit, kind, starts, span, np.zeros(len(starts)), _MARKET_TIME_SECONDS)


def _read_day(row: list[object], channel: Stretch) -> Stretch:
    count = len(channel.starts)
    flag = row[2 + count]
    numbers = read_numbers(row[2 : 2 + count])
    if fault := numbers.fault("."):
        raise ValueError(f"{shown(numbers.cells[fault[0]])} stands where reading {fault[0] + 1} of {count} should")
    starts = channel.starts + np.datetime64(date.fromisoformat(text_of(row[1])), "s").astype(np.int64)
    day = replace(channel, starts=starts, values=numbers.with_point, quality=np.zeros(count, np.uint8))
    _mark(day, slice(None), flag)
    return day


def _mark(day: Stretch, intervals: slice, method: object) -> None:
    flag = text_of(method)[:1].upper()
    if flag not in _QUALITIES:
        raise ValueError(f"{shown(method)} stands where a quality flag should")
    np.asarray(day.quality)[intervals] = _QUALITIES[flag]
    if flag == "N":  # null data is written as zeros
        day.values[intervals] = np.nan
