"""Turn the reading cells of a batch of rows, with their marks, into values and qualities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import DecimalMark, shown
from gridseer.columns.numbers import read_numbers
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.marks import SourceMark, callers_mark, mark_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect.layout import MeterLayout
from gridseer.tables.meters.detect.roles import UNIT_AFTER_NUMBER, unit_of
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.records import Records

_MAX_UNKNOWN = 200  # in each batch; a column of free remarks can hold any number
_QUALITY_OF_MARK = np.full(len(SourceMark), Quality.MEASURED, np.uint8)
_QUALITY_OF_MARK[SourceMark.ESTIMATED] = Quality.ESTIMATED
_QUALITY_OF_MARK[SourceMark.SUSPECT] = Quality.SUSPECT


class ValueReader:
    def __init__(self, layout: MeterLayout, options: MeterFileOptions, kind: Kind | None) -> None:
        self._layout, self._options, self._kind = layout, options, kind
        self._units = {unit_of(column) for column in layout.values}
        self._witnesses: dict[str, tuple[object, str]] = {}  # a cell of each sort that bears on the decimal mark
        self._beside_blanks: dict[str, object] = {}  # unknown marks, and the row where each first stands
        self._beside_energy: dict[str, None] = {}
        self._zeros = self._disowned = 0

    def fill(self, records: Records, batch: pd.DataFrame) -> None:
        """Set the values and qualities of `records`, which has a row for each row and a column for each reading."""
        columns = self._layout.values
        cells = batch[[column.at for column in columns]].to_numpy()

        def place(where: BoolArray) -> str:
            row, column = np.argwhere(where)[0]
            return f"Column {shown(columns[column].name)}, row {batch.index[row]}"

        with_point, with_comma, marks = self._numbers(cells, place)
        blank = np.isnan(with_point) & np.isnan(with_comma)
        by_status = {status: self._marks(batch, status) for status in self._layout.statuses}
        for at, column in enumerate(columns if by_status else ()):
            for status in self._layout.beside(column, self._layout.statuses):
                marks[:, at] = np.maximum(marks[:, at], by_status[status])
        unknown, has_energy = marks == SourceMark.UNKNOWN, np.abs(np.fmax(with_point, with_comma)) > 0
        for status, own in by_status.items():
            cells_of = batch[status.at][own == SourceMark.UNKNOWN]
            self._note_unknown(
                cells_of, (blank & unknown)[own == SourceMark.UNKNOWN], has_energy[own == SourceMark.UNKNOWN]
            )
        zero = blank & (marks == SourceMark.ZERO) & (self._kind != "register")
        # Sources write 0 beside "missing"; any other number beside it is kept, but not trusted.
        disowned = (marks == SourceMark.MISSING) & ((with_point == 0) | (with_comma == 0))
        marks[(marks == SourceMark.MISSING) & ~blank & ~disowned] = SourceMark.SUSPECT
        self._zeros += int(zero.sum())
        self._disowned += int(disowned.sum())
        for name, values in (("with_point", with_point), ("with_comma", with_comma)):
            values[zero], values[disowned] = 0, np.nan
            records[name] = values
        records["quality"] = _QUALITY_OF_MARK[marks]

    def finish(self, elsewhere: set[DecimalMark], semicolons: bool) -> tuple[DecimalMark, list[Finding]]:
        """The file's decimal mark, and what there is to say about its values."""
        cells, places = [cell for cell, _ in self._witnesses.values()], [at for _, at in self._witnesses.values()]
        numbers = read_numbers(cells)
        mark = self._options.decimal or numbers.choose_mark(elsewhere, semicolons)
        at, reason = numbers.ambiguity() if mark is None else numbers.fault(mark) or (0, "")
        if mark is None or reason:
            raise InvalidInput(f"{places[at]}: {reason}", "bad_cell" if mark else "ambiguous_number", ["decimal"])
        for text, row in self._beside_blanks.items():
            if text not in self._beside_energy:
                raise InvalidInput(
                    f"Row {row} has a blank reading with the mark {shown(text)}. Put that mark in `zero_marks` if it "
                    "means no consumption, or in `missing_marks` if the reading is to be filled.",
                    "unknown_status",
                    fields=["zero_marks", "missing_marks"],
                )
        unknown = ", ".join(map(shown, list(self._beside_energy)[:8]))
        messages = {
            "decimal_mark": not self._options.decimal and numbers.guess(mark),
            "blanks_as_zero": self._zeros and f"{self._zeros:,} blanks marked as no consumption were read as zero.",
            "zeros_as_missing": self._disowned and f"{self._disowned:,} zeros marked as missing were read as gaps.",
            "unknown_status": unknown
            and f"Readings with these marks were taken as measured: {unknown}. "
            "List them in `estimated_marks` or `suspect_marks` if they aren't.",
        }
        return mark, [Finding(code=code, message=message) for code, message in messages.items() if message]

    def _numbers(
        self, cells: NDArray[Any], place: Callable[[BoolArray], str]
    ) -> tuple[FloatArray, FloatArray, NDArray[np.uint8]]:
        flat, distinct = pd.factorize(cells.ravel())
        codes, texts = flat.reshape(cells.shape), distinct.tolist()
        numbers, marks = read_numbers(texts), np.zeros(len(texts), np.uint8)
        if any(self._without_unit(texts[at]) != texts[at] for at in numbers.stray):
            numbers = read_numbers([self._without_unit(cell) for cell in texts])
        for at in numbers.stray:
            marks[at] = mark_of(text_of(texts[at]), self._options)
            if marks[at] < SourceMark.SUSPECT or (
                _has_digit(texts[at]) and not callers_mark(str(texts[at]), self._options)
            ):
                raise InvalidInput(
                    f"{place(codes == at)}: {shown(texts[at])} is not a number. Correct or empty the cell, or list it "
                    "in `missing_marks` or `zero_marks`.",
                    "bad_cell",
                    fields=["missing_marks", "zero_marks"],
                )
        point, comma = numbers.with_point, numbers.with_comma
        if self._options.missing_marks or self._options.zero_marks:
            for at, cell in enumerate(texts):
                if (mark := callers_mark(text_of(cell), self._options)) in (SourceMark.MISSING, SourceMark.ZERO):
                    marks[at], point[at], comma[at] = mark, np.nan, np.nan
        sorts = {
            "point": np.isnan(comma) & ~np.isnan(point),
            "comma": np.isnan(point) & ~np.isnan(comma),
            "either": (point < comma) | (point > comma),
        }
        for sort, found in sorts.items():
            if sort not in self._witnesses and found.any():
                self._witnesses[sort] = numbers.cells[int(found.argmax())], place(codes == found.argmax())
        return point[codes], comma[codes], marks[codes]

    def _without_unit(self, cell: object) -> object:
        found = UNIT_AFTER_NUMBER.search(cell.strip()) if isinstance(cell, str) else None
        return found.string[: found.start()] if found and {unit_in(found[1])} == self._units else cell

    def _marks(self, batch: pd.DataFrame, status: Column) -> NDArray[np.uint8]:
        codes, distinct = pd.factorize(batch[status.at].to_numpy())
        marks = [mark_of(text_of(cell), self._options, status.name) for cell in distinct]
        return np.array(marks, np.uint8)[codes]

    def _note_unknown(self, marks: pd.Series, blank: BoolArray, has_energy: BoolArray) -> None:
        """A mark that also stands beside energy can't mean "no consumption", so its blanks are plain gaps."""
        for row, mark in marks.iloc[np.flatnonzero(blank.any(axis=1))].drop_duplicates().iloc[:_MAX_UNKNOWN].items():
            self._beside_blanks.setdefault(text_of(mark), row)
        for mark in marks.iloc[np.flatnonzero(has_energy.any(axis=1))].unique()[:_MAX_UNKNOWN]:
            self._beside_energy[text_of(mark)] = None


def _has_digit(cell: object) -> bool:
    return any(map(str.isdigit, str(cell)))
