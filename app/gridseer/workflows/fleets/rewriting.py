"""The heavy step of a compaction or an erasure: write files again, merged or without some rows."""

import uuid
from datetime import date
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from gridseer.fleets.days import FleetDays
from gridseer.fleets.layers.layout import Layer, Selection, StoredFile, plain_midnight, written_by
from gridseer.fleets.layers.reading import Layers
from gridseer.fleets.layers.writing import Writer
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.erasure import names
from gridseer.fleets.records.runs import read_worklist
from gridseer.jobs.child import TaskContext
from gridseer.workflows.fleets.work_files import read_note


def rewrite(step: TaskContext, number: int) -> tuple[list[str], list[StoredFile], list[dict[str, Any]]]:
    """Return the paths that are replaced, the files that replace them, and the runs' new work lists."""
    work = read_note(step.files, step.job_id, f"rewrite-{number}")
    writer, replaced = Writer(step.files, written_by(work["folder"], step.job_id)), []
    for done, group in enumerate(work["groups"]):
        step.progress("rewriting", done / len(work["groups"]))
        layer, slots = group[0]["layer"], (group[0]["first_slot"], group[0]["end_slot"])
        rows = Layers(step.files, group).table(layer, Selection())
        kept = np.flatnonzero(_is_kept(rows, layer, work))
        if len(group) > 1 or len(kept) < len(rows):
            in_order = kept[np.argsort(rows["slot"].to_numpy()[kept], kind="stable")]
            writer.write(layer, slots, rows.take(in_order))
            replaced += [file["path"] for file in group]
    worklists = [new for run in work["worklists"] if (new := _rewritten_worklist(step, writer.folder, run, work))]
    return replaced, writer.written, worklists


def _is_kept(rows: pa.Table, layer: Layer, work: dict[str, Any]) -> Any:
    if "meter_id" in work:
        return np.asarray(pc.not_equal(rows["meter_id"], work["meter_id"]))
    if not work["kept_from"] or layer == "series":
        return np.ones(len(rows), bool)
    day, days = date.fromisoformat(work["kept_from"]), FleetDays.of(FleetOptions.model_validate(work["options"]))
    return rows["instant"].to_numpy() >= (plain_midnight(day) if layer == "missed" else days.start(day))


def _rewritten_worklist(
    step: TaskContext, folder: str, run: dict[str, Any], work: dict[str, Any]
) -> dict[str, Any] | None:
    """Take one meter off a run's work list, or all if the run is older than the retention period."""
    old = read_worklist(step.files, run)
    if meter_id := work.get("meter_id"):
        new = old | {
            "meters": [meter for meter in old["meters"] if meter["meter_id"] != meter_id],
            "incidents": [
                one | {"meter_ids": [name for name in one["meter_ids"] if name != meter_id]} for one in old["incidents"]
            ],
            "findings": [finding for finding in old["findings"] if not names(finding["message"], meter_id)],
        }
    else:
        erased = {"code": "erased", "message": "This list is older than the fleet's retention period."}
        new = old | {"meters": [], "incidents": [], "findings": [erased]}
    if new == old:
        return None
    path = f"{folder}/worklist-{uuid.uuid4().hex[:12]}.json"
    return {"old": run, "path": path, "sha256": step.files.put_bytes(path, orjson.dumps(new))}
