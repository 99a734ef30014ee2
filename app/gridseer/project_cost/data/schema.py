"""A model's input columns, and how rows become one matrix of raw values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from gridseer.arrays import FloatArray, TimeArray
from gridseer.columns.cells import shown
from gridseer.columns.dates import date_fault, dates_from_numbers, read_dates
from gridseer.columns.rows import RawRows, category_lists, column_cells, number_matrix, plain_numbers
from gridseer.columns.units import split_unit
from gridseer.errors import InvalidInput

Kind = Literal["number", "date", "category"]

UNSEEN = -1
LEAST_COST, LARGEST_NUMBER = 1e-30, 1e30


@dataclass(frozen=True)
class Schema:
    """In the raw matrix a date is a year with a fraction, a category is its place in `levels`, and NaN is empty."""

    names: list[str]
    kinds: list[Kind]
    levels: list[list[str]]  # none for numbers and dates
    spellings: dict[str, str] = field(default_factory=dict)  # other spellings of levels, both in lower case

    def take(self, columns: Sequence[int]) -> Self:
        return type(self)(
            [self.names[at] for at in columns],
            [self.kinds[at] for at in columns],
            [self.levels[at] for at in columns],
            self.spellings,
        )

    def read(self, rows: RawRows) -> FloatArray:
        numbers = number_matrix(rows, self._number_names)
        if len(self._number_names) == len(self.names):
            return numbers
        raw = np.empty((len(rows), len(self.names)))
        raw[:, [kind == "number" for kind in self.kinds]] = numbers
        for column, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True)):
            if kind == "date":
                raw[:, column] = read_years(rows, name)
            elif kind == "category":
                raw[:, column] = self.codes(column, category_lists(rows, [name])[0])
        return raw

    def codes(self, column: int, texts: Sequence[str | None]) -> list[float]:
        places = self._places[column]
        return [np.nan if text is None else places.get(text.casefold(), UNSEEN) for text in texts]

    def cell(self, column: int, value: float) -> float | str | None:
        """Return a raw value as a person would write it."""
        if value != value:
            return None
        if self.kinds[column] == "category":
            return "(unseen)" if value == UNSEEN else self.levels[column][int(value)]
        if self.kinds[column] == "date":
            return str(np.datetime64(round((value - 1970) * 365.2425), "D"))
        return float(value)

    @cached_property
    def _number_names(self) -> list[str]:
        return [name for name, kind in zip(self.names, self.kinds, strict=True) if kind == "number"]

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        places = map(_places_of, self.levels)
        return [own | {other: own[level] for other, level in self.spellings.items() if level in own} for own in places]


def _places_of(levels: list[str]) -> dict[str, int]:
    """A table of nothing but "220kV" and the like is read as numbers, so such a level also answers to 220."""
    numbers = [split_unit(level)[0].casefold() for level in levels]
    counts = Counter(numbers)
    places = {number: place for place, number in enumerate(numbers) if counts[number] == 1}
    return places | {level.casefold(): place for place, level in enumerate(levels)}


def as_years(times: TimeArray) -> FloatArray:
    """Return times as years of even length, from which `Schema.cell` gets the day back."""
    days = times.astype("datetime64[D]")
    return np.where(np.isnat(days), np.nan, 1970 + days.astype(np.int64) / 365.2425)


def calendar_years(years: FloatArray) -> FloatArray:
    """Return the calendar year of each of `as_years`' values."""
    days = np.round((np.nan_to_num(years) - 1970) * 365.2425).astype("datetime64[D]")
    return np.where(np.isnan(years), np.nan, days.astype("datetime64[Y]").astype(np.int64) + 1970)


def read_years(rows: RawRows, name: str) -> FloatArray:
    cells = column_cells(rows, name)
    numbers = plain_numbers(cells)
    dates = (numbers is not None and dates_from_numbers(numbers)) or read_dates(cells)
    fault = dates.ambiguity or (dates.stray and (dates.stray[0], date_fault(cells[dates.stray[0]])))
    if fault:
        reason = "Write dates like 2025-04-03." if dates.ambiguity else fault[1]
        raise InvalidInput(f"Column {shown(name)}, row {fault[0] + 1}: {reason}", "bad_cell")
    return as_years(dates.times)


def check_costs(costs: FloatArray, name: str) -> None:
    """Refuse a cost that has no logarithm, or is too large to be one. An empty one passes."""
    if (unfit := (costs < LEAST_COST) | (costs > LARGEST_NUMBER)).any():
        row = unfit.argmax()
        reason, code = ("not positive", "cost_not_positive") if costs[row] <= 0 else ("out of range", "bad_cell")
        raise InvalidInput(
            f"Column {shown(name)}, row {row + 1}: the cost {costs[row]:g} is {reason}. Correct it or remove the row.",
            code,
        )
