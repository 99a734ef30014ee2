"""Parquet files."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.tables.grid import (
    BATCH_CELLS,
    MAX_CELL_CHARACTERS,
    CellGrid,
    cell_too_long,
    check_bytes,
    check_columns,
    damaged_file,
    empty_file,
)

_DAMAGE = (pa.ArrowException, OSError, UnicodeError)
_FEWEST_BATCH_ROWS = 200


def open_parquet(source: IO[bytes], max_bytes: int) -> CellGrid:
    try:
        file = pq.ParquetFile(source)
        schema, metadata = file.schema_arrow, file.metadata
        check_columns(len(schema))
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        check_bytes(sum(group.total_byte_size for group in groups), max_bytes)
        # A run of equal values takes no room in the file, so each cell also counts as a byte, or by its fixed length.
        row_bytes = sum(max(column.length, 1) for column in file.schema)
        check_bytes(metadata.num_rows * row_bytes, max_bytes)
        for column in schema:
            if pa.types.is_nested(column.type):
                raise InvalidInput(f"Column {shown(column.name)} holds lists or records. Flatten it.", "bad_cell")
        if not metadata.num_rows or not schema.names:
            raise empty_file()
        # Text is kept as a dictionary, so that a repeated cell is held once. Delta encodings can't be read that way.
        chunks = [group.column(at) for group in groups for at in range(len(schema))]
        texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        deltas = [chunk for chunk in texts if any(encoding.startswith("DELTA") for encoding in chunk.encodings)]
        coded = {chunk.path_in_schema for chunk in texts} - {chunk.path_in_schema for chunk in deltas}
        file = pq.ParquetFile(source, pre_buffer=False, buffer_size=2**16, read_dictionary=list(coded))
    except _DAMAGE:
        raise damaged_file("Parquet") from None
    batch_rows = _FEWEST_BATCH_ROWS if deltas else max(BATCH_CELLS // row_bytes, _FEWEST_BATCH_ROWS)
    return CellGrid(_batches(file, batch_rows, max_bytes), has_schema=True)


def _batches(file: pq.ParquetFile, batch_rows: int, max_bytes: int) -> Iterator[pd.DataFrame]:
    """The names are row 0, so that the first record is row 1."""
    above, row, text_bytes = [np.array([file.schema_arrow.names], dtype=object)], 0, 0
    try:
        for batch in file.iter_batches(batch_rows, use_threads=False):
            columns = [_coded(column) for column in batch.columns]
            text_bytes += sum(map(_text_bytes, columns))
            check_bytes(text_bytes, max_bytes)
            cells = np.vstack([*above, np.column_stack([_cells(column) for column in columns])])
            yield pd.DataFrame(cells, index=pd.RangeIndex(row, row + len(cells)), dtype=object)
            above, row = [], row + len(cells)
    except _DAMAGE:
        raise damaged_file("Parquet") from None


def _coded(column: pa.Array) -> pa.DictionaryArray:
    if not pa.types.is_dictionary(column.type):
        return _plain(column).dictionary_encode()
    # A file's dictionary can be far longer than one batch.
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, _plain(column.dictionary.take(used.dictionary)))


def _plain(values: pa.Array) -> pa.Array:
    if pa.types.is_float32(values.type) or pa.types.is_decimal(values.type):
        return values.cast(pa.string()).cast(pa.float64())  # 0.219 stays 0.219, not 0.21899999678
    is_number = pa.types.is_float64(values.type) or pa.types.is_integer(values.type) or pa.types.is_boolean(values.type)
    return values if is_number else values.cast(pa.string())


def _text_bytes(column: pa.DictionaryArray) -> int:
    """What the column's text would take if it were written out."""
    if not pa.types.is_string(column.dictionary.type):
        return 0
    if (pc.max(pc.utf8_length(column.dictionary)).as_py() or 0) > MAX_CELL_CHARACTERS:
        raise cell_too_long()
    return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)


def _cells(column: pa.DictionaryArray) -> NDArray[np.object_]:
    distinct = ["" if cell is None or cell != cell else cell for cell in column.dictionary.to_pylist()]
    return np.take(np.array([*distinct, ""], dtype=object), np.asarray(column.indices.fill_null(len(distinct))))
