"""Turn the reading cells of a batch of rows, with their marks, into values and qualities."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import DecimalMark, column_key, shown
from gridseer.columns.numbers import read_numbers
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.marks import Meaning, callers_mark, mark_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect.layout import MeterLayout
from gridseer.tables.meters.detect.roles import UNIT_AFTER_NUMBER, unit_of
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.records import Records
from gridseer.tables.meters.scan.statuses import StatusReader

Meanings = NDArray[np.uint8]  # of Meaning

_QUALITY_OF_MARK = np.full(len(Meaning), Quality.MEASURED, np.uint8)
_QUALITY_OF_MARK[Meaning.ESTIMATED] = Quality.ESTIMATED
_QUALITY_OF_MARK[Meaning.SUSPECT] = Quality.SUSPECT


class ValueReader:
    def __init__(self, options: MeterFileOptions, kind: Kind | None) -> None:
        self._options, self._kind = options, kind
        self._witnesses: dict[str, tuple[object, str]] = {}  # a cell of each sort that bears on the decimal mark
        self._zeros = self._disowned = 0

    def fill(self, records: Records, batch: pd.DataFrame, layout: MeterLayout, statuses: StatusReader) -> None:
        """Set the values and qualities of `records`, which has a row for each row and a column for each reading."""
        with_point, with_comma, marks = self._numbers(batch, layout.values)
        for column, substitute in layout.substitutes.items():
            at = layout.values.index(column)
            point, comma, _ = (numbers[:, 0] for numbers in self._numbers(batch, [substitute]))
            used = np.isnan(np.fmax(with_point[:, at], with_comma[:, at])) & ~np.isnan(np.fmax(point, comma))
            with_point[used, at], with_comma[used, at], marks[used, at] = point[used], comma[used], Meaning.ESTIMATED
        either = np.fmax(with_point, with_comma)
        blank = np.isnan(either)
        stated = statuses.read(batch, blank, np.abs(either) > 0)
        marks = np.maximum(marks, stated.meanings)
        dials = set(layout.dials)
        is_dial = np.array([self._kind == "register" or column in dials for column in layout.values])
        zero = blank & (marks == Meaning.ZERO) & ~is_dial
        # Sources write 0 beside "missing"; any other number beside it is kept, but not trusted.
        disowned = (marks == Meaning.MISSING) & ((with_point == 0) | (with_comma == 0))
        marks[(marks == Meaning.MISSING) & ~blank & ~disowned] = Meaning.SUSPECT
        self._zeros += int(zero.sum())
        self._disowned += int(disowned.sum())
        for name, values in (("with_point", with_point), ("with_comma", with_comma)):
            values[zero], values[disowned] = 0, np.nan
            records[name] = values
        records["quality"], records["power_cut"] = _QUALITY_OF_MARK[marks], stated.power_cut
        records["final"] = stated.final & (marks == Meaning.ESTIMATED)

    def finish(self, elsewhere: set[DecimalMark], semicolons: bool) -> tuple[DecimalMark, list[Finding]]:
        """The file's decimal mark, and what there is to say about its values."""
        cells, places = [cell for cell, _ in self._witnesses.values()], [at for _, at in self._witnesses.values()]
        numbers = read_numbers(cells)
        mark = self._options.decimal or numbers.choose_mark(elsewhere, semicolons)
        at, reason = numbers.ambiguity() if mark is None else numbers.fault(mark) or (0, "")
        if mark is None or reason:
            raise InvalidInput(f"{places[at]}: {reason}", "bad_cell" if mark else "ambiguous_number", ["decimal"])
        messages = {
            "decimal_mark": not self._options.decimal and numbers.guess(mark),
            "blanks_as_zero": self._zeros and f"{self._zeros:,} blanks marked as no consumption were read as zero.",
            "zeros_as_missing": self._disowned and f"{self._disowned:,} zeros marked as missing were read as gaps.",
        }
        return mark, [Finding(code=code, message=message) for code, message in messages.items() if message]

    def _numbers(self, batch: pd.DataFrame, columns: list[Column]) -> tuple[FloatArray, FloatArray, Meanings]:
        def place(where: BoolArray) -> str:
            row, column = np.argwhere(where)[0]
            return f"Column {shown(columns[column].name)}, row {batch.index[row]}"

        cells = batch[[column.at for column in columns]].to_numpy()
        flat, distinct = pd.factorize(cells.ravel())
        codes, texts = flat.reshape(cells.shape), distinct.tolist()
        numbers, marks = read_numbers(texts), np.zeros(len(texts), np.uint8)
        units = {unit_of(column) for column in columns} if numbers.stray else set()
        if any(_without_unit(texts[at], units) != texts[at] for at in numbers.stray):
            numbers = read_numbers([_without_unit(cell, units) for cell in texts])
        for at in numbers.stray:
            marks[at] = mark_of(text_of(texts[at]), self._options)
            if marks[at] < Meaning.SUSPECT or (
                _has_digit(texts[at]) and not callers_mark(str(texts[at]), self._options)
            ):
                raise InvalidInput(
                    f"{place(codes == at)}: {shown(texts[at])} is not a number. Correct or empty the cell, or list it "
                    "in `missing_marks` or `zero_marks`.",
                    "bad_cell",
                    fields=["missing_marks", "zero_marks"],
                )
        point, comma = numbers.with_point, numbers.with_comma
        sorts = {
            "point": np.isnan(comma) & ~np.isnan(point),
            "comma": np.isnan(point) & ~np.isnan(comma),
            "either": (point < comma) | (point > comma),
        }
        self._apply_callers_marks(texts, point, comma, marks)
        for sort, found in sorts.items():
            first = np.flatnonzero(found & (marks == Meaning.PLAIN))[:1]
            if sort not in self._witnesses and first.size:
                self._witnesses[sort] = numbers.cells[first[0]], place(codes == first[0])
        return point[codes], comma[codes], marks[codes]

    def _apply_callers_marks(self, texts: list[object], point: FloatArray, comma: FloatArray, marks: Meanings) -> None:
        """A mark matches by its text, or as a number: 9999 is also 9999.0, and 9.999 under a decimal comma."""
        lists = {Meaning.MISSING: self._options.missing_marks, Meaning.ZERO: self._options.zero_marks}
        for meaning, listed in lists.items():
            if not listed:
                continue
            keys, numbers = set(map(column_key, listed)), read_numbers(listed)
            as_point = np.isin(point, np.where(np.isnan(numbers.with_point), numbers.with_comma, numbers.with_point))
            as_comma = np.isin(comma, np.where(np.isnan(numbers.with_comma), numbers.with_point, numbers.with_comma))
            in_any_case = (as_point | np.isnan(point)) & (as_comma | np.isnan(comma)) & (as_point | as_comma)
            matches = in_any_case | np.array([column_key(text_of(cell)) in keys for cell in texts])
            marks[matches], point[matches], comma[matches] = meaning, np.nan, np.nan
            in_place = np.nan if meaning == Meaning.MISSING else 0
            point[as_point & ~matches], comma[as_comma & ~matches] = in_place, in_place


def _without_unit(cell: object, units: set[str]) -> object:
    found = UNIT_AFTER_NUMBER.search(cell.strip()) if isinstance(cell, str) else None
    return found.string[: found.start()] if found and {unit_in(found[1])} == units else cell


def _has_digit(cell: object) -> bool:
    return any(map(str.isdigit, str(cell)))
