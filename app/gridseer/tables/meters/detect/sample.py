"""The first records of a meter file, from which its layout is told."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, is_missing, shown
from gridseer.columns.numbers import read_numbers
from gridseer.columns.rows import near_names
from gridseer.errors import InvalidInput
from gridseer.tables.header import Content, Header, content_of, text_of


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
        spread = filled[np.linspace(0, len(filled) - 1, min(len(filled), 40)).astype(int)]
        return [text_of(cell) for cell in spread if not is_missing(cell)]

    @cached_property
    def content(self) -> Content:
        counts = Counter(map(content_of, self.texts))
        return max((Content.STAMP, Content.NUMBER, Content.TEXT), key=counts.__getitem__) if counts else Content.EMPTY

    @cached_property
    def numbers(self) -> FloatArray:
        """The distinct numbers."""
        numbers = read_numbers(self.cells.unique().tolist())
        values = numbers.values(numbers.mark or ".")
        return values[~np.isnan(values)]


def columns_of(records: pd.DataFrame, header: Header) -> list[Column]:
    columns = [
        Column(at, name, written, note, records[at])
        for at, (name, written, note) in enumerate(zip(header.names, header.written, header.notes, strict=True))
    ]
    return [column for column in columns if column.written or column.content != Content.EMPTY]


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
