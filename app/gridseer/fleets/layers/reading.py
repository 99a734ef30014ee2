"""Read rows from a fleet's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridseer.arrays import IntArray
from gridseer.fleets.layers.columns import SCHEMAS
from gridseer.fleets.layers.layout import Layer, Selection, StoredFile
from gridseer.storage.files import Files

SERIES_KEY = ["meter_id", "channel"]
STEP_KEY = [*SERIES_KEY, "instant"]


@dataclass(frozen=True)
class Layers:
    files: Files
    listed: Sequence[StoredFile]

    def scan(self, layer: Layer, selection: Selection, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """Give the selected rows in pieces of bounded size."""
        meters = None if selection.meters is None else pa.array(list(selection.meters), pa.string())
        for file in self.listed:
            if file["layer"] == layer and selection.reaches(file):
                yield from self._read(file, selection, meters, list(columns or SCHEMAS[layer].names))

    def table(self, layer: Layer, selection: Selection, columns: Sequence[str] | None = None) -> pa.Table:
        empty = SCHEMAS[layer].empty_table().select(columns or SCHEMAS[layer].names)
        return pa.concat_tables([empty, *self.scan(layer, selection, columns)])

    def rows(self, layer: Layer, selection: Selection, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the selected rows of every delivery or run. Text is categorical."""
        rows: pd.DataFrame = self.table(layer, selection, columns).to_pandas(use_threads=False, split_blocks=True)
        return rows

    def latest(self, layer: Layer, selection: Selection, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the newest selected row for each series and instant, in order of meter, channel and time."""
        rows = self.rows(layer, selection, columns and list(dict.fromkeys([*STEP_KEY, "number", *columns])))
        series, instants = series_ranks(rows), rows["instant"].to_numpy()
        order = np.lexsort((rows["number"].to_numpy(), instants, series))
        is_last = (np.diff(series[order], append=-1) != 0) | (np.diff(instants[order], append=0) != 0)
        return rows.take(order[is_last]).reset_index(drop=True)

    def _read(
        self, file: StoredFile, selection: Selection, meters: pa.Array | None, columns: list[str]
    ) -> Iterator[pa.Table]:
        # Only the limits that cut through this file need a look at its rows.
        limits = [
            ("slot", selection.slots[0], selection.slots[1] - 1, file["first_slot"], file["end_slot"] - 1),
            ("instant", selection.start, selection.end - 1, file["first_instant"], file["last_instant"]),
            ("number", selection.first_number, selection.last_number, file["first_number"], file["last_number"]),
        ]
        cutting = {name: (low, high) for name, low, high, first, last in limits if first < low or last > high}
        content = self.files.read_checked(file["path"], file["sha256"], f"a fleet's {file['layer']} rows")
        parquet = pq.ParquetFile(pa.BufferReader(content))
        for group in range(parquet.num_row_groups):
            keys = parquet.read_row_group(group, ["meter_id", *cutting], use_threads=False)
            kept = np.ones(len(keys), bool) if meters is None else _is_among(keys["meter_id"], meters)
            for name, (low, high) in cutting.items():
                cells = keys[name].to_numpy().astype(np.int64, copy=False)
                kept &= (low <= cells) & (cells <= high)
            if kept.any():
                rest = [name for name in columns if name not in keys.column_names]
                others = parquet.read_row_group(group, rest, use_threads=False)
                table = pa.table({name: (others if name in rest else keys)[name] for name in columns})
                yield table if kept.all() else table.filter(kept)


def _is_among(texts: pa.ChunkedArray, wanted: pa.Array) -> np.ndarray:
    return np.concatenate(
        [np.asarray(pc.is_in(chunk.dictionary, wanted))[chunk.indices.to_numpy()] for chunk in texts.chunks]
    )


def series_ranks(rows: pd.DataFrame) -> IntArray:
    """Return a number for each row's series that sorts as its meter and channel do."""
    meters, channels = (rows[name].cat for name in SERIES_KEY)
    meter_ranks, channel_ranks = (np.argsort(texts.categories.argsort()) for texts in (meters, channels))
    return meter_ranks[meters.codes.to_numpy()] * len(channel_ranks) + channel_ranks[channels.codes.to_numpy()]


def series_places(rows: pd.DataFrame, series: pd.DataFrame) -> IntArray:
    """Return the position in `series` of each row's series, or −1."""
    meters, channels = (rows[name].cat for name in SERIES_KEY)
    # The extra row and column take the series that `rows` lacks.
    places = np.full((len(meters.categories) + 1, len(channels.categories) + 1), -1)
    own = tuple(rows[name].cat.categories.get_indexer(pd.Index(series[name])) for name in SERIES_KEY)
    places[own] = np.arange(len(series))
    return places[meters.codes.to_numpy(), channels.codes.to_numpy()]
