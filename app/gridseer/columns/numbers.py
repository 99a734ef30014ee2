"""Read a column of numbers, with one decimal mark for the whole column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gridseer.arrays import FloatArray
from gridseer.columns.cells import DecimalMark, is_missing, number_readings, shown, tidy, to_number

# With one reading only: three digits after a point could also be thousands.
_PLAIN = r"^-?(?:\d{1,15}|(?:0?|\d{4,15})\.\d{3}|\d{0,15}\.(?:\d\d?|\d{4,20}))$"
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
_MOST_CELLS_READ_SINGLY = 64


@dataclass
class NumberColumn:
    """A column read under both decimal marks. Positions count from 0."""

    cells: Sequence[object]
    with_point: FloatArray
    with_comma: FloatArray
    filled: int = 0
    stray: list[int] = field(default_factory=list)  # cells that are no number under either mark
    signs: dict[str, int] = field(default_factory=dict)  # where each currency or % first stands; "" for none

    @property
    def mark(self) -> DecimalMark | None:
        """The mark that the column itself shows, through cells such as 0,5 that can be read in one way alone."""
        no_point, no_comma = np.isnan(self.with_point), np.isnan(self.with_comma)
        points, commas = np.sum(no_comma & ~no_point), np.sum(no_point & ~no_comma)
        return None if points + commas == 0 else "." if points >= commas else ","

    @property
    def two_way(self) -> int | None:
        """The first cell whose value depends on the mark."""
        differing = np.flatnonzero((self.with_point < self.with_comma) | (self.with_point > self.with_comma))
        return int(differing[0]) if differing.size else None

    def values(self, mark: DecimalMark) -> FloatArray:
        return self.with_point if mark == "." else self.with_comma

    def choose_mark(self, elsewhere: set[DecimalMark], semicolons: bool) -> DecimalMark | None:
        """The column's own mark, or else the one its neighbours show; None if it stays open."""
        if self.mark or self.two_way is None:
            return self.mark or "."
        if "," in tidy(str(self.cells[self.two_way])) or semicolons:
            return next(iter(elsewhere)) if len(elsewhere) == 1 else None
        # 1.234 is what any program writes, so one odd column elsewhere must not multiply it by a thousand.
        return None if elsewhere == {","} else "."

    def guess(self, mark: DecimalMark) -> str:
        """What a finding should say about reading the column with this mark; empty for plain numbers."""
        if mark == ",":
            return "Numbers were read with a decimal comma."
        if self.two_way is not None and "," in tidy(str(self.cells[self.two_way])):
            return "Commas were read as thousands separators."
        return ""

    def ambiguity(self) -> tuple[int, str]:
        at = self.two_way or 0
        return at, (
            f"{shown(self.cells[at])} could be {self.with_point[at]:g} or {self.with_comma[at]:g}. "
            "Set `decimal` to '.' or ',', or write plain numbers."
        )

    def fault(self, mark: DecimalMark) -> tuple[int, str] | None:
        """The first cell that stops the column from being numbers, and why."""
        values, others = self.values(mark), self.values("," if mark == "." else ".")
        if self.stray:
            return self.stray[0], f"{shown(self.cells[self.stray[0]])} is not a number. Correct or empty the cell."
        has_other_mark = np.isnan(values) & ~np.isnan(others)
        if has_other_mark.any():
            at = int(has_other_mark.argmax())
            return at, f"{shown(self.cells[at])} doesn't have the decimal mark '{mark}'. Use one mark throughout."
        signs = [sign for sign in self.signs if sign]
        if len(signs) > 1:
            return self.signs[signs[1]], f"the column mixes {signs[0]} and {signs[1]}. Convert it to one unit."
        if signs == ["%"] and "" in self.signs:
            for at in np.flatnonzero((values > 0) & (values <= 1)).tolist():
                if "%" not in tidy(str(self.cells[at])):
                    return at, f"{shown(self.cells[at])} stands among per cents. Write all with % or none."
        return None


def read_numbers(cells: Sequence[object]) -> NumberColumn:
    column = NumberColumn(cells, np.full(len(cells), np.nan), np.full(len(cells), np.nan))
    for at in _read_plain(column) if len(cells) > _MOST_CELLS_READ_SINGLY else range(len(cells)):
        readings = _readings(cells[at])
        if readings is None:
            continue
        with_point, with_comma, sign = readings
        column.filled += 1
        if with_point is None and with_comma is None:
            column.stray.append(at)
        else:
            column.with_point[at], column.with_comma[at] = with_point, with_comma
            column.signs.setdefault(sign, at)
    return column


def marks_shown(columns: Iterable[NumberColumn]) -> set[DecimalMark]:
    """The decimal marks that a table's columns of numbers show."""
    return {mark for column in columns if 2 * len(column.stray) < column.filled and (mark := column.mark)}


def _read_plain(column: NumberColumn) -> list[int]:
    """Read the cells that a program wrote, all at once, and give the positions of the others."""
    cells = column.cells
    texts = pa.array([cell if type(cell) is str and cell.isascii() else None for cell in cells], pa.string())
    plain, thousands = (pc.match_substring_regex(texts, form).fill_null(False) for form in (_PLAIN, _LIKE_THOUSANDS))
    written = pc.if_else(pc.or_(plain, thousands), texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    stored = np.array([cell if type(cell) is float else np.nan for cell in cells])
    stored[np.isinf(stored)] = np.nan
    has_point = pc.match_substring(texts, ".").fill_null(False).to_numpy(zero_copy_only=False)
    column.with_point = np.fmax(written, stored)
    column.with_comma = np.where(has_point, np.nan, column.with_point)
    column.with_comma = np.where(thousands.to_numpy(zero_copy_only=False), np.rint(written * 1000), column.with_comma)
    done = ~np.isnan(column.with_point)
    column.filled = int(done.sum())
    if column.filled:
        column.signs[""] = int(done.argmax())
    return np.flatnonzero(~done).tolist()


def _readings(cell: object) -> tuple[float | None, float | None, str] | None:
    if is_missing(cell):
        return None
    if isinstance(cell, str):
        return number_readings(tidy(cell))
    try:
        number = to_number(cell)
    except ValueError:
        return None, None, ""
    return number, number, ""
