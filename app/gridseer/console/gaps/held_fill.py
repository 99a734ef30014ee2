"""A file's fill, held beside the file, so that looking at another meter neither sends nor fills it again."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from gridseer.findings import Finding
from gridseer.gaps.ledger import Ledger
from gridseer.gaps.result import STATUS_NAMES, FilledSeries
from gridseer.storage.held import HeldFile
from gridseer.workflows.filling.files import FileFillOptions, FilledFile, fill_file

TEXTS = ("meter_id", "channel", "unit", "step")
ARRAYS = {
    "timestamps": pa.timestamp("s"),
    "utc_offset_seconds": pa.int64(),
    "provisional": pa.bool_(),
    **dict.fromkeys(("values", "lower", "upper", "original", "consumption"), pa.float64()),
    **dict.fromkeys(("status", "method", "finding"), pa.uint8()),
}
# Each series is a batch of one row. What is no array is in `rest`, as JSON.
SCHEMA = pa.schema({"rest": pa.string(), **{name: pa.list_(kind) for name, kind in ARRAYS.items()}})


@dataclass(frozen=True)
class HeldFill:
    file: HeldFile
    options: FileFillOptions

    def fill(self) -> FilledFile:
        with self.file.open() as source:
            return fill_file(source, self.options)

    def overview(self) -> dict[str, Any]:
        """Return the fill's summary, with more in each row of `meters`, and with the file's own findings apart."""
        if not self.file.has(self._part("json")):
            self._hold(self.fill())
        with self.file.open(self._part("json")) as source:
            return dict(json.load(source))

    def series(self, place: int) -> FilledSeries:
        """`place` is that of a row of the overview. The series has its total, and so an empty ledger."""
        with self.file.open(self._part("arrow")) as source:
            batch = pa.ipc.open_file(source).get_batch(place)
        arrays: dict[str, Any] = {
            name: batch[name][0].values.to_numpy(False) if batch[name][0].is_valid else None for name in ARRAYS
        }
        ledger = Ledger.measured(arrays["timestamps"][:0], np.empty(0), np.empty(0))
        return FilledSeries(**json.loads(batch["rest"][0].as_py()), **arrays, ledger=ledger)

    def _part(self, ending: str) -> str:
        return f"{hashlib.sha256(self.options.model_dump_json().encode()).hexdigest()}.{ending}"

    def _hold(self, filled: FilledFile) -> None:
        packed = pa.ipc.IpcWriteOptions(compression="zstd")
        with self.file.creating(self._part("arrow")) as target, pa.ipc.new_file(target, SCHEMA, options=packed) as ipc:
            for one in filled.series:
                rest = json.dumps({name: getattr(one, name) for name in (*TEXTS, "findings", "total")})
                ipc.write_batch(
                    pa.record_batch({"rest": [rest], **{name: [getattr(one, name)] for name in ARRAYS}}, SCHEMA)
                )
        details = {(one.meter_id, one.channel): _details(place, one) for place, one in enumerate(filled.series)}
        meters = [{**row, **details[row["meter_id"], row["channel"]]} for row in filled.summary["meters"]]
        codes_of_meters = {found["code"] for one in filled.series for found in one.findings}
        of_file = [found for found in filled.summary["findings"] if found["code"] not in codes_of_meters]
        with self.file.creating(self._part("json")) as target:
            target.write(json.dumps({**filled.summary, "meters": meters, "file_findings": of_file}).encode())


def _details(place: int, series: FilledSeries) -> dict[str, Any]:
    def holds_bill(finding: Finding) -> bool:
        return finding["code"] in series.total["holds"]

    counts = np.bincount(series.status, minlength=len(STATUS_NAMES)).tolist()
    return {
        "place": place,
        "statuses": dict(zip(STATUS_NAMES, counts, strict=True)),
        "main_finding": max(series.findings, key=holds_bill, default=None),
        "finding_count": len(series.findings),
    }
