"""Write rows as new files, which count only once the database lists them."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridseer.arrays import IntArray
from gridseer.fleets.layers.columns import SCHEMAS
from gridseer.fleets.layers.layout import MONTHLY_LAYERS, Layer, Slots, StoredFile, slot_of
from gridseer.storage.files import Files

# A meter's rows lie together, so a reader who wants a few meters skips most groups.
GROUP_ROWS = 200_000


def layer_table(layer: Layer, number: int, rows: pd.DataFrame | Mapping[str, Any]) -> pa.Table:
    """Return rows in a layer's own form, with their number and their meters' slots."""
    meters = pd.Categorical(rows["meter_id"])
    slots = np.array([slot_of(meter_id) for meter_id in meters.categories], np.uint16)[meters.codes]
    added = {"slot": slots, "number": np.full(len(slots), number)}
    schema = SCHEMAS[layer]
    columns = [_column(added[own.name] if own.name in added else rows[own.name], own.type) for own in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def _column(cells: Any, kind: pa.DataType) -> pa.Array:
    if not pa.types.is_dictionary(kind):
        return pa.array(np.asarray(cells)).cast(kind)
    texts = pd.Categorical(cells)
    return pa.DictionaryArray.from_arrays(texts.codes.astype(np.int32), pa.array(list(texts.categories), pa.string()))


def months_of(instants: IntArray) -> list[tuple[int, int]]:
    """Return the start and end of each month, in UTC, from the earliest instant to the latest."""
    first, last = np.array([instants.min(), instants.max()], "datetime64[s]").astype("datetime64[M]")
    edges = np.arange(first, last + 2).astype("datetime64[s]").astype(np.int64).tolist()
    return list(pairwise(edges))


@dataclass(frozen=True)
class Writer:
    files: Files
    folder: str
    written: list[StoredFile] = field(default_factory=list)

    def write(self, layer: Layer, slots: Slots, table: pa.Table) -> None:
        if not len(table):
            return
        instants = table["instant"].to_numpy()
        if layer not in MONTHLY_LAYERS:
            self._write_file(layer, slots, table)
            return
        for start, end in months_of(instants):
            if (inside := (start <= instants) & (instants < end)).any():
                self._write_file(layer, slots, table if inside.all() else table.filter(inside))

    def _write_file(self, layer: Layer, slots: Slots, table: pa.Table) -> None:
        table = _with_own_texts(table)
        content = pa.BufferOutputStream()
        pq.write_table(table, content, compression="zstd", row_group_size=GROUP_ROWS, write_statistics=False)
        # A step can run twice, and the second time must not write over a file whose checksum is recorded.
        path = f"{self.folder}/{layer}-{uuid.uuid4().hex[:12]}.parquet"
        instants, numbers = (pc.min_max(table[name]).as_py() for name in ("instant", "number"))
        stored = StoredFile(
            layer=layer,
            path=path,
            sha256=self.files.put_bytes(path, content.getvalue().to_pybytes()),
            rows=len(table),
            first_slot=slots[0],
            end_slot=slots[1],
            first_instant=instants["min"],
            last_instant=instants["max"],
            first_number=numbers["min"],
            last_number=numbers["max"],
        )
        self.written.append(stored)


def _with_own_texts(table: pa.Table) -> pa.Table:
    """Drop the texts that no row uses, so that a file names no meter but its own."""
    table = table.unify_dictionaries().combine_chunks()
    for place, own in enumerate(table.schema):
        if pa.types.is_dictionary(own.type):
            texts = table.column(place).chunk(0)
            codes = texts.indices.to_numpy()
            is_used = np.bincount(codes, minlength=len(texts.dictionary)) > 0
            new_codes = (np.cumsum(is_used, dtype=np.int32) - 1)[codes]
            kept = pa.DictionaryArray.from_arrays(new_codes, texts.dictionary.filter(is_used))
            table = table.set_column(place, own, kept)
    return table
