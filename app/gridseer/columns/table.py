"""A table whose columns have been given their types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from typing_extensions import TypedDict

from gridseer.columns.cells import column_key, shown
from gridseer.columns.rows import near_names
from gridseer.errors import InvalidInput
from gridseer.findings import Finding

Cell = str | float | int | bool | None
Rows = Sequence[Mapping[str, Cell]]
ColumnType = Literal["number", "category", "date"]


class ColumnSummary(TypedDict):
    """A column as it was understood, and how many of its cells have no value."""

    name: str
    type: ColumnType
    missing: int


@dataclass(frozen=True)
class Table:
    """Numbers are float64, dates datetime64[s] and categories str; the index counts rows from 0."""

    frame: pd.DataFrame
    findings: list[Finding] = field(default_factory=list)
    # Columns of mostly numbers or dates that had to stay text, each with the refusal that names its first bad
    # cell. Only a job that needs such a column raises it.
    unreadable: dict[str, str] = field(default_factory=dict)
    # A file's own cells in the columns where typing lost something, such as a % sign, to give back unchanged.
    written: dict[str, list[object]] = field(default_factory=dict)

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name, whatever its case and stray spaces."""
        if name in self.frame.columns:
            return name
        matches = [own for own in self.frame.columns if column_key(own) == column_key(name)]
        if len(matches) != 1:
            hint = near_names(name, self.frame.columns)
            raise InvalidInput(f"The table has no column {shown(name)}.{hint}", "unknown_column")
        return matches[0]

    def describe(self) -> list[ColumnSummary]:
        return [
            ColumnSummary(name=str(name), type=_type_of(column), missing=int(column.isna().sum()))
            for name, column in self.frame.items()
        ]

    def to_rows(self) -> list[dict[str, Cell]]:
        """Rows fit for JSON, with ISO 8601 dates and null for no value."""
        names = list(self.frame.columns)
        columns = [_json_cells(column) for _, column in self.frame.items()]
        return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _type_of(column: pd.Series) -> ColumnType:
    return "number" if column.dtype.kind == "f" else "date" if column.dtype.kind == "M" else "category"


def _json_cells(column: pd.Series) -> list[Cell]:
    missing, values = column.isna().to_numpy(), column.to_numpy()
    if _type_of(column) == "date":
        whole_days = (missing | (values == values.astype("datetime64[D]"))).all()
        values = np.datetime_as_string(values, unit="D" if whole_days else "s")
    return [None if absent else value for value, absent in zip(values.tolist(), missing.tolist(), strict=True)]
