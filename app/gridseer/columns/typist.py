"""Decide whether a column holds numbers, dates or categories, and say what was guessed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray
from gridseer.columns.cells import (
    DecimalMark,
    identifier_key,
    is_word_for_no_value,
    shown,
    tidy,
    to_category,
)
from gridseer.columns.dates import DateColumn, date_fault, dates_from_numbers, is_date_name, read_dates
from gridseer.columns.numbers import NumberColumn, read_numbers
from gridseer.columns.options import CellOptions
from gridseer.columns.rows import plain_numbers
from gridseer.columns.units import split_unit, unit_of_column
from gridseer.errors import InvalidInput
from gridseer.findings import Finding

_IDENTIFIER = re.compile(r"0\d+|\d{16,}")  # as numbers, these would lose their zeros or their last digits
_SMALLEST_IDENTIFIER = 1e15
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?[^\W\d][\w/]{0,5}")
_MAX_LEVELS_WITH_UNIT = 15  # "400V" and "10kV" are categories, but lengths in "m" and "km" are not


def short_numbers(cells: Sequence[object]) -> FloatArray | None:
    numbers = plain_numbers(cells)
    if numbers is not None and (numbers >= _SMALLEST_IDENTIFIER).any() and _has_identifiers(cells):
        return None
    return numbers


def _has_identifiers(cells: Sequence[object]) -> bool:
    found = False
    for cell in cells:
        text = (to_category(cell) or "") if isinstance(cell, str | int | float) else ""
        if ("." in text or "," in text) and any(map(str.isdigit, text)):
            return False  # beside decimals, 007 is a number that was padded
        found = found or (not isinstance(cell, float) and _IDENTIFIER.fullmatch(text) is not None)
    return found


def _one_unit(name: str, numbers: NumberColumn) -> str:
    """The unit of the cells that are no plain numbers, if they all have the same.

    A few among plain numbers may be the exceptions to another unit, as "500 m" among kilometres is.
    """
    units = (split_unit(tidy(str(numbers.cells[at])))[1] for at in numbers.stray)
    unit = next(units)
    is_usual = 2 * len(numbers.stray) > numbers.filled or unit == unit_of_column(name)
    return unit if unit and is_usual and all(other == unit for other in units) else ""


@dataclass
class Typist:
    """Types one column at a time, and keeps what there is to say about them."""

    options: CellOptions
    marks: set[DecimalMark]
    semicolons: bool
    findings: list[Finding] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    _guessed: dict[str, list[str]] = field(default_factory=dict)

    def mark_findings(self) -> list[Finding]:
        """One for each way in which decimal marks were read, however many columns share it."""
        return [
            Finding(code="decimal_mark", message=message, column=names[0])
            if len(names) == 1
            else Finding(code="decimal_mark", message=f"{message} This holds for {len(names)} columns.")
            for message, names in self._guessed.items()
        ]

    def written(self, name: str, numbers: NumberColumn) -> Any:
        """The column's numbers or dates, or None if it stays text."""
        if numbers.stray and (unit := _one_unit(name, numbers)):
            return self._without_unit(name, numbers, unit)
        if 2 * len(numbers.stray) < numbers.filled or not numbers.stray:
            return None if _has_identifiers(numbers.cells) else self._numbers(name, numbers)
        dates = read_dates(numbers.cells, self.options.day_first)
        if 2 * len(dates.stray) < dates.filled:
            return self._dates(name, dates, numbers.cells)
        texts = {tidy(str(numbers.cells[at])) for at in numbers.stray}
        if len(texts) > _MAX_LEVELS_WITH_UNIT and all(map(_WITH_UNIT.fullmatch, texts)):
            at = numbers.stray[0]
            self._give_up(name, at, f"{shown(numbers.cells[at])} is not a plain number. Use one unit, in the header.")
        return None

    def numbers_or_dates(self, name: str, numbers: FloatArray) -> Any:
        dates = dates_from_numbers(numbers) if is_date_name(name) else None
        return numbers if dates is None else self._dates(name, dates, ())

    def categories(self, name: str, cells: Sequence[object], as_written: bool) -> Any:
        texts: list[str | None] = []
        for row, cell in enumerate(cells, 1):
            try:
                texts.append(to_category(cell))
            except ValueError as error:
                raise InvalidInput(f"Column {shown(name)}, row {row}: {error}. Send one value.", "bad_cell") from None
        return pd.array(texts if as_written else self._in_one_spelling(name, texts), dtype="str")

    def _in_one_spelling(self, name: str, texts: list[str | None]) -> list[str | None]:
        """Where spellings differ only in case, the commonest stands for all. Widths are already folded."""
        counts = Counter(text for text in texts if text is not None)
        usual: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            usual.setdefault(identifier_key(text), text)
        if len(usual) == len(counts):
            return texts
        others = {text: usual[identifier_key(text)] for text in counts if usual[identifier_key(text)] != text}
        odd, common = next(iter(others.items()))
        message = (
            f"Spellings that differ only in case were read as one, such as {shown(odd)} as {shown(common)}. "
            "Name the column in `text_columns` to keep them apart."
        )
        self.findings.append(Finding(code="spellings_joined", message=message, column=name, fields=["text_columns"]))
        return [others.get(text, text) if text else text for text in texts]

    def _without_unit(self, name: str, numbers: NumberColumn, unit: str) -> Any:
        at, stated = numbers.stray[0], unit_of_column(name)
        if stated not in ("", unit):
            return self._give_up(name, at, f"{shown(numbers.cells[at])} is not in {stated}. Convert it.")
        plain = read_numbers([split_unit(tidy(cell))[0] if isinstance(cell, str) else cell for cell in numbers.cells])
        values = self._numbers(name, plain)
        if values is not None:
            message = f"The unit {unit} was dropped and the numbers kept as written."
            self.findings.append(Finding(code="sign_dropped", message=message, column=name))
        return values

    def _note_words(self, name: str, numbers: NumberColumn) -> None:
        empty = np.flatnonzero(np.isnan(numbers.with_point) & np.isnan(numbers.with_comma)).tolist()
        if rows := [at for at in empty if numbers.cells[at] and is_word_for_no_value(numbers.cells[at])]:
            message = f"Words such as {shown(numbers.cells[rows[0]])} were read as no value: {len(rows):,}."
            self.findings.append(Finding(code="words_as_missing", message=message, column=name, row=rows[0] + 1))

    def _numbers(self, name: str, numbers: NumberColumn) -> Any:
        mark = self.options.decimal or numbers.choose_mark(self.marks, self.semicolons)
        if mark is None:
            return self._give_up(name, *numbers.ambiguity(), code="ambiguous_number")
        if fault := numbers.fault(mark):
            return self._give_up(name, *fault)
        if message := not self.options.decimal and numbers.guess(mark):
            self._guessed.setdefault(message, []).append(name)
        self._note_words(name, numbers)
        for sign in filter(None, numbers.signs):
            message = f"The sign {sign} was dropped and the numbers kept as written."
            self.findings.append(Finding(code="sign_dropped", message=message, column=name))
        return self.numbers_or_dates(name, numbers.values(mark))

    def _dates(self, name: str, dates: DateColumn, cells: Sequence[object]) -> Any:
        if dates.ambiguity:
            return self._give_up(name, *dates.ambiguity, code="ambiguous_date")
        if dates.stray:
            return self._give_up(name, dates.stray[0], date_fault(cells[dates.stray[0]]))
        if dates.guess:
            self.findings.append(Finding(code="date_format", message=dates.guess, column=name))
        return dates.times

    def _give_up(self, name: str, at: int, reason: str, code: str = "unreadable_column") -> Any:
        self.unreadable[name] = f"Column {shown(name)}, row {at + 1}: {reason}"
        self.findings.append(Finding(code=code, message=self.unreadable[name], column=name, row=at + 1))
