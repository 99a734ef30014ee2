"""NEM12, Australia's market format: a 200 row opens a channel, a 300 row holds a day, 400 rows mark its parts."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from gridseer.columns.cells import shown
from gridseer.columns.numbers import read_numbers
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.records import NO_END, RECORD, Channel, Codebook, Records

_MARKET_TIME_MINUTES = 600
_QUALITIES = {"A": Quality.MEASURED, "V": Quality.MEASURED, "N": Quality.MEASURED} | dict.fromkeys(
    "EFS", Quality.ESTIMATED
)


def is_nem(first: pd.DataFrame) -> bool:
    kinds = {text_of(cell) for cell in first[0].iloc[:20]} - {""}
    return (
        "200" in kinds or "250" in kinds if kinds <= {"100", "200", "250", "300", "400", "500", "550", "900"} else False
    )


def scan_nem12(batches: Iterable[pd.DataFrame], book: Codebook) -> Iterator[Records]:
    book.stamps_end = False
    book.findings.append(Finding(code="layout", message="The file was read as NEM12, in market time (UTC+10)."))
    empty_day: Records | None = None
    days: list[Records] = []
    for batch in batches:
        for number, row in zip(batch.index, batch.to_numpy().tolist(), strict=True):
            try:
                match text_of(row[0]):
                    case "200":
                        empty_day = _open_channel(row, book)
                    case "300" if empty_day is not None:
                        days.append(_read_day(row, empty_day.copy(), book, f"Row {number}"))
                    case "400":
                        first, last = int(text_of(row[1])), int(text_of(row[2]))
                        if not 1 <= first <= last <= len(days[-1]):
                            raise ValueError(f"intervals {first} to {last} are not among its day's {len(days[-1])}")
                        _mark(days[-1][first - 1 : last], row[3])
                    case "250":
                        raise ValueError("it is NEM13, which has no intervals")
                    case other if other not in ("", "100", "500", "900"):
                        raise ValueError(f"{shown(other)} can't start a row here")
            except (ValueError, IndexError) as error:
                reason = "it is cut short or out of place" if isinstance(error, IndexError) else error
                raise InvalidInput(
                    f"Row {number} is not valid NEM12: {reason}. Export it again.", "bad_nem12"
                ) from None
        if len(days) > 1:  # the last day's marks may be in the next batch
            yield np.concatenate(days[:-1])
            del days[:-1]
    yield from days


def _open_channel(row: list[object], book: Codebook) -> Records:
    meter, suffix, unit, minutes = (text_of(row[at]) for at in (1, 4, 7, 8))
    if minutes not in ("1", "5", "10", "15", "30", "60"):
        raise ValueError(f"{shown(minutes)} is no interval length in minutes")
    day = np.zeros(1440 // int(minutes), RECORD)
    day["meter"], day["channel"] = book.meters(meter), book.channels(Channel(suffix, unit_in(unit) or unit))
    day["clock"], day["offset_minutes"] = np.arange(len(day)) * 60 * int(minutes), _MARKET_TIME_MINUTES
    day["end_day"] = day["end_clock"] = NO_END
    return day


def _read_day(row: list[object], day: Records, book: Codebook, place: str) -> Records:
    flag = row[2 + len(day)]
    numbers = read_numbers(row[2 : 2 + len(day)])
    if fault := numbers.fault("."):
        raise ValueError(f"{shown(numbers.cells[fault[0]])} stands where reading {fault[0] + 1} of {len(day)} should")
    day["day"] = code = book.days(text_of(row[1]))
    book.day_places.setdefault(code, place)
    day["with_point"] = numbers.with_point
    _mark(day, flag)
    return day


def _mark(intervals: Records, method: object) -> None:
    flag = text_of(method)[:1].upper()
    if flag not in _QUALITIES:
        raise ValueError(f"{shown(method)} stands where a quality flag should")
    intervals["quality"] = _QUALITIES[flag]
    if flag == "N":  # null data is written as zeros
        intervals["with_point"] = np.nan
