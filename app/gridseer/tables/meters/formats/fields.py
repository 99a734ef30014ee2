"""The fields of a market standard: rows, numbers, times and units, and what to say when they are wrong."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import pandas as pd

from gridseer.columns.cells import shown, to_number
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.units import is_power
from gridseer.timeline.clock import wall_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, in_supported_years

_DIGITS_OF_A_TIME = re.compile(r"(\d{8})(?:([01]\d|2[0-4])([0-5]\d)([0-5]\d)?)?", re.ASCII)
_MOST_NAMES_LISTED = 8
_MOST_PARTS_WITHOUT_A_READING = 200_000
_MOST_PARTS_FOR_A_READING = 50


@dataclass(slots=True)
class Row:
    """A row that isn't empty. A field past its end is empty, since writers leave off the last commas."""

    number: int
    cells: list[object]

    def __getitem__(self, at: int) -> str:
        text = text_of(self.cells[at]) if at < len(self.cells) else ""
        return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text  # as a data frame writes 300

    @property
    def length(self) -> int:
        """Up to the last field that is filled."""
        return max(at for at, cell in enumerate(self.cells, 1) if cell != "")

    @property
    def record_type(self) -> str:
        return self[0].upper()


def rows_of(batches: Iterable[pd.DataFrame]) -> Iterator[Row]:
    for batch in batches:
        for number, cells in zip(batch.index.tolist(), batch.to_numpy().tolist(), strict=True):
            if any(text_of(cell).strip("\x1a") for cell in cells):
                yield Row(number, cells)


def check_filler(part_count: int, reading_count: int, parts: str) -> None:
    """The limit on readings can't stop a packed file of endless rows, segments or elements that hold none."""
    if part_count > _MOST_PARTS_WITHOUT_A_READING + reading_count * _MOST_PARTS_FOR_A_READING:
        raise TooLarge(f"The file has a great many {parts}, and next to no readings. Export it again.", "too_many_rows")


def not_valid(standard: str, place: str, reason: object) -> InvalidInput:
    code = "bad_" + standard.lower().replace(" ", "_")
    return InvalidInput(f"{place} is not valid {standard}: {reason}. Export it again.", code)


def read_as(standard: str, clock: str) -> Finding:
    return Finding(code="layout", message=f"The file was read as {standard}, {clock}.")


def incomplete(reason: str) -> Finding:
    return Finding(code="file_incomplete", message=f"The file may have been cut short or edited: {reason}.")


def listing(code: str, opening: str, names: Iterable[str]) -> list[Finding]:
    """One finding that names the first few, or none if there are none."""
    distinct = list(dict.fromkeys(names))
    listed = ", ".join(map(shown, distinct[:_MOST_NAMES_LISTED]))
    if len(distinct) > _MOST_NAMES_LISTED:
        listed += f" and {len(distinct) - _MOST_NAMES_LISTED:,} more"
    return [Finding(code=code, message=f"{opening}: {listed}.")] if distinct else []


def quantity(text: str) -> float:
    """NaN where the field is empty."""
    try:
        number = float(text)
    except ValueError:
        return to_number(text)
    if math.isinf(number):
        raise ValueError(f"{shown(text)} is not a number")
    return number


def compact_time(text: str) -> int:
    """Seconds since 1970 on the clock as written, from CCYYMMDD with or without HHMM or HHMMSS."""
    found = _DIGITS_OF_A_TIME.fullmatch(text)
    if not found:
        raise ValueError(f"{shown(text)} is no date or time")
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[1:])
    return _compact_day(found[1]) + hours * HOUR_SECONDS + minutes * MINUTE_SECONDS + seconds


@lru_cache(maxsize=4096)
def _compact_day(text: str) -> int:
    try:
        return wall_seconds(in_supported_years(datetime.fromisoformat(text))) // DAY_SECONDS * DAY_SECONDS
    except ValueError:
        raise ValueError(f"{shown(text)} is no date") from None


def update_time(text: str, utc_offset_seconds: int = 0) -> int:
    """In UTC; 0 where it is left out, or where a spreadsheet has turned it into 2.025E+13."""
    try:
        return compact_time(text) - utc_offset_seconds
    except ValueError:
        return 0


def kind_in(unit: str) -> Kind:
    return "power" if is_power(unit) else "interval"
