"""Take one typed column out of a table, refusing by its row a cell that doesn't belong."""

import numpy as np

from gridseer.arrays import FloatArray, TimeArray
from gridseer.columns.cells import shown, to_category
from gridseer.columns.dates import dates_from_numbers
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput
from gridseer.online_rate.daily.layout import Cause, checked_size

SMALLEST_VALUE = 1e-30  # squares of much smaller ones vanish, and their spread with them


def read_numbers(table: Table, name: str) -> FloatArray:
    column = table.frame[table.find(name)]
    if column.dtype.kind != "f" and column.notna().any():
        row = int(column.notna().argmax())
        fault = f"Column {name!r}, row {row + 1}: {shown(str(column[row]))} is not a number. Correct or empty the cell."
        raise InvalidInput(table.unreadable.get(table.find(name), fault), "bad_cell")
    values = checked_size(column.to_numpy(float, na_value=np.nan), name)
    return np.where(np.abs(values) < SMALLEST_VALUE, 0.0, values)


def read_days(table: Table, name: str) -> TimeArray:
    column = table.frame[table.find(name)]
    if column.dtype.kind == "M":
        return column.to_numpy().astype("datetime64[D]")
    if column.dtype.kind == "f" and (dates := dates_from_numbers(column.to_numpy())):
        return dates.times.astype("datetime64[D]")
    row = int(column.notna().argmax())
    fault = f"Column {name!r}, row {row + 1}: {shown(str(column[row]))} is not a date. Write days like 2025-04-03."
    raise InvalidInput(table.unreadable.get(table.find(name), fault), "bad_cell")


def read_counts(table: Table, name: str) -> FloatArray:
    counts = read_numbers(table, name)
    return np.where(counts < 0, np.nan, counts)


def read_categories(table: Table, name: str) -> list[str | None]:
    return [to_category(cell) for cell in table.frame[table.find(name)].astype(str).fillna("").tolist()]


def read_cause(table: Table, cause: Cause) -> FloatArray:
    if cause.kind == "category":
        return np.array(
            [np.nan if cell is None else cell == cause.level for cell in read_categories(table, cause.column)]
        )
    return read_numbers(table, cause.column) if cause.kind == "value" else read_counts(table, cause.column)
