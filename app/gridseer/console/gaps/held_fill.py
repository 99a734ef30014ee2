"""A file's fill, held beside the file, so that looking at another meter neither sends nor fills it again."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from gridseer.gaps.result import FilledSeries, Status
from gridseer.storage.held import HeldFile
from gridseer.workflows.filling.files import FileFillOptions, FilledFile, fill_file

SERIES_A_BATCH = 32
TEXTS = ("meter_id", "channel", "unit", "step")
ARRAYS = (
    "timestamps",
    "utc_offset_seconds",
    "values",
    "lower",
    "upper",
    "original",
    "status",
    "method",
    "finding",
    "provisional",
    "consumption",
)


@dataclass(frozen=True)
class HeldFill:
    file: HeldFile
    options: FileFillOptions

    def fill(self) -> FilledFile:
        with self.file.open() as source:
            return fill_file(source, self.options)

    def overview(self) -> dict[str, Any]:
        """Return the summary, and under `meters` a row for each series, worst first."""
        if not self.file.has(self._part("json")):
            self._hold(self.fill())
        with self.file.open(self._part("json")) as source:
            return dict(json.load(source))

    def series(self, place: int) -> FilledSeries:
        """`place` is that of a row of the overview."""
        with self.file.open(self._part("arrow")) as source:
            batch = pa.ipc.open_file(source).get_batch(place // SERIES_A_BATCH)
        cells = {name: batch[name][place % SERIES_A_BATCH] for name in batch.schema.names}
        fields: dict[str, Any] = {name: cells[name].as_py() for name in TEXTS}
        fields |= {name: cells[name].values.to_numpy(False) if cells[name].is_valid else None for name in ARRAYS}
        return FilledSeries(**fields, findings=json.loads(cells["findings"].as_py()))

    def _part(self, ending: str) -> str:
        return f"{hashlib.sha256(self.options.model_dump_json().encode()).hexdigest()}.{ending}"

    def _hold(self, filled: FilledFile) -> None:
        series = sorted(filled.series, key=lambda one: (one.shares["measured"], one.meter_id))
        columns = {name: [getattr(one, name) for one in series] for name in TEXTS + ARRAYS}
        table = pa.table(columns | {"findings": [json.dumps(one.findings) for one in series]})
        packed = pa.ipc.IpcWriteOptions(compression="zstd")
        with (
            self.file.creating(self._part("arrow")) as target,
            pa.ipc.new_file(target, table.schema, options=packed) as ipc,
        ):
            ipc.write_table(table.combine_chunks(), max_chunksize=SERIES_A_BATCH)
        overview = {**filled.summary, "meters": [_row(place, one) for place, one in enumerate(series)]}
        with self.file.creating(self._part("json")) as target:
            target.write(json.dumps(overview).encode())


def _row(place: int, series: FilledSeries) -> dict[str, Any]:
    counts = np.bincount(series.status, minlength=len(Status)).tolist()
    return {
        "place": place,
        "meter_id": series.meter_id,
        "channel": series.channel,
        "unit": series.unit,
        "statuses": {status.name.lower(): counts[status] for status in Status},
        "findings": series.findings[:1],
    }
