"""Parquet files."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.tables.grid import BATCH_CELLS, CellGrid, check_bytes, check_columns, damaged_file, empty_file

_DAMAGE = (pa.ArrowException, OSError, UnicodeError)


def open_parquet(source: IO[bytes], max_bytes: int) -> CellGrid:
    try:
        file = pq.ParquetFile(source, pre_buffer=False, buffer_size=2**16)
        schema, metadata = file.schema_arrow, file.metadata
        check_columns(len(schema))
        check_bytes(sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)), max_bytes)
        # A run of equal values takes no room in the file, so each cell also counts as a byte.
        check_bytes(metadata.num_rows * len(schema), max_bytes)
        for column in schema:
            if pa.types.is_nested(column.type):
                raise InvalidInput(f"Column {shown(column.name)} holds lists or records. Flatten it.", "bad_cell")
    except _DAMAGE:
        raise damaged_file("Parquet") from None
    if not metadata.num_rows or not schema.names:
        raise empty_file()
    return CellGrid(_batches(file, schema.names), has_schema=True)


def _batches(file: pq.ParquetFile, names: list[str]) -> Iterator[pd.DataFrame]:
    """The names are row 0, so that the first record is row 1."""
    above, row = [np.array([names], dtype=object)], 0
    try:
        for batch in file.iter_batches(max(BATCH_CELLS // len(names), 200), use_threads=False):
            cells = np.vstack([*above, np.column_stack([_cells(column) for column in batch.columns])])
            yield pd.DataFrame(cells, index=pd.RangeIndex(row, row + len(cells)), dtype=object)
            above, row = [], row + len(cells)
    except _DAMAGE:
        raise damaged_file("Parquet") from None


def _cells(column: pa.Array) -> NDArray[np.object_]:
    if pa.types.is_float32(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # 0.219 stays 0.219, not 0.21899999678
    elif not (pa.types.is_float64(column.type) or pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        column = column.cast(pa.string())
    coded = column.dictionary_encode(null_encoding="encode")
    distinct = ["" if cell is None or cell != cell else cell for cell in coded.dictionary.to_pylist()]
    return np.take(np.array(distinct, dtype=object), np.asarray(coded.indices))
