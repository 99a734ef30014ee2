"""The first records of a meter file, from which its layout is told."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import column_key, is_missing, shown
from gridseer.columns.numbers import read_numbers
from gridseer.columns.rows import near_names
from gridseer.errors import InvalidInput
from gridseer.tables.header import Content, Header, content_of, text_of
from gridseer.timeline.spans import LARGEST_SIZE

TEXTS_SAMPLED, FIRST_ROWS, SPREAD_ROWS = 40, 2000, 400
MOST_LISTED = 12


@dataclass(eq=False)
class Column:
    at: int
    name: str
    written: str  # the name before it was made unique
    note: str
    cells: pd.Series

    @property
    def label(self) -> str:
        """All that the header says of the column."""
        return f"{self.note} {self.name}"

    @cached_property
    def texts(self) -> list[str]:
        """Some of the filled cells, spread over the sample."""
        cells = self.cells.to_numpy()
        filled = cells[cells != ""]
        spread = filled[np.linspace(0, len(filled) - 1, min(len(filled), TEXTS_SAMPLED)).astype(int)]
        return [text_of(cell) for cell in spread if not is_missing(cell)]

    @cached_property
    def content(self) -> Content:
        counts = Counter(map(content_of, self.texts))
        return max((Content.STAMP, Content.NUMBER, Content.TEXT), key=counts.__getitem__) if counts else Content.EMPTY

    @cached_property
    def numbers(self) -> FloatArray:
        """The distinct numbers."""
        values = self._read[1]
        return values[~np.isnan(values)]

    @property
    def first_values(self) -> FloatArray:
        """The number in each of the first rows, or NaN."""
        codes, values = self._read
        return values[codes[:FIRST_ROWS]]

    @property
    def spread_values(self) -> FloatArray:
        """The same for rows spread over the sample."""
        codes, values = self._read
        rows: IntArray = np.linspace(0, len(codes) - 1, min(len(codes), SPREAD_ROWS)).astype(int)
        return values[codes[rows]]

    @cached_property
    def is_named_once(self) -> bool:
        """Whether a name stands only in the first of its rows, or the only name is left out of some."""
        is_filled = (self.cells != "").to_numpy()
        if is_filled.all() or not is_filled[0]:
            return False
        return bool(2 * is_filled.sum() <= len(is_filled) or self.cells[is_filled].nunique() == 1)

    @property
    def label_cells(self) -> pd.Series:
        return self.cells.where(self.cells != "").ffill() if self.is_named_once else self.cells

    @cached_property
    def _read(self) -> tuple[IntArray, FloatArray]:
        codes, distinct = pd.factorize(self.cells.to_numpy())
        numbers = read_numbers(distinct.tolist())
        return codes, numbers.values(numbers.mark or ".").clip(-LARGEST_SIZE, LARGEST_SIZE)


def columns_of(records: pd.DataFrame, header: Header) -> list[Column]:
    columns = [
        Column(at, name, written, note, records[at])
        for at, (name, written, note) in enumerate(zip(header.names, header.written, header.notes, strict=True))
    ]
    return [column for column in columns if column.written or column.content != Content.EMPTY]


def listed(columns: list[Column]) -> str:
    names = ", ".join(shown(column.name) for column in columns[:MOST_LISTED])
    return f"{names} and {len(columns) - MOST_LISTED:,} more" if len(columns) > MOST_LISTED else names


def named(columns: list[Column], name: str | None, field: str) -> Column | None:
    """The column that one of the caller's fields names."""
    if name is None:
        return None
    for column in columns:
        if column_key(column.name) == column_key(name):
            return column
    hint = near_names(name, (column.name for column in columns))
    raise InvalidInput(
        f"`{field}` names {shown(name)}, which is no column of the file.{hint}", "unknown_column", [field]
    )
