"""A file's cells as they stand, before anything is taken for a header or given a type."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_GRID_CELLS = 20_000_000
MAX_GRID_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767  # as in a spreadsheet
BATCH_CELLS = 500_000


class MergedCells(NamedTuple):
    """Cells below one another that a workbook shows as one. Only the first holds the value."""

    column: int
    first_row: int
    last_row: int


@dataclass
class CellGrid:
    """Batches have object cells, "" where empty, and the file's own row numbers as their index.

    A batch of a text file is wider than the first if one of its rows is.
    """

    batches: Iterator[pd.DataFrame]
    findings: list[Finding] = field(default_factory=list)
    separator: str = ""  # of a text file
    field_counts: list[int] = field(default_factory=list)  # of a text file's first rows
    has_schema: bool = False  # the first row is known to hold the names
    merged: list[MergedCells] = field(default_factory=list)  # of a workbook

    def whole(self, max_rows: int = MAX_GRID_CELLS) -> pd.DataFrame:
        """Use up the batches."""
        batches, cells = [], 0
        for batch in self.batches:
            cells += batch.size
            check_cells(cells)
            batches.append(batch)
            if len(batch) and batch.index[-1] > max_rows:
                raise TooLarge(f"The file has more than {max_rows:,} rows. Send a part of it.", "too_many_rows")
        if not cells:
            raise empty_file()
        width = max(batch.shape[1] for batch in batches)
        check_cells(width * sum(map(len, batches)))
        return pd.concat([batch.reindex(columns=range(width), fill_value="").astype(object) for batch in batches])


def check_cells(cells: int) -> None:
    if cells > MAX_GRID_CELLS:
        raise TooLarge(
            f"The file spans more than {MAX_GRID_CELLS:,} cells. Delete stray cells far from the table, or split it.",
            "too_many_cells",
        )


def check_columns(columns: int) -> None:
    if columns > MAX_GRID_COLUMNS:
        raise TooLarge(f"The file has more than {MAX_GRID_COLUMNS:,} columns. Split it.", "too_many_columns")


def check_bytes(unpacked: int, limit: int) -> None:
    if unpacked > limit:
        raise TooLarge(f"The file unpacks to more than {limit // 2**20:,} MB. Split it.", "file_too_large")


def cell_too_long() -> TooLarge:
    return TooLarge(
        f"The file has a cell of more than {MAX_CELL_CHARACTERS:,} characters. Shorten it.", "cell_too_long"
    )


def empty_file() -> InvalidInput:
    return InvalidInput("`file` has no rows. Send a table with a header and at least one row.", "empty_table")


def damaged_file(what: str) -> InvalidInput:
    return InvalidInput(
        f"`file` can't be read as {what}: it is cut short, damaged or locked. Save it again as CSV or xlsx.",
        "unreadable_file",
    )
