"""The steps of a fleet's gap fill, each run in a child process on any worker. They meet only in the file store."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from gridseer.findings import Finding
from gridseer.jobs.child import TaskContext
from gridseer.jobs.paths import input_path, result_path, work_folder
from gridseer.jobs.records import FillResult
from gridseer.storage.files import Files
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.filling.parts import fill_part, join_parts, split_fleet
from gridseer.workflows.filling.summary import FillSummary, add_summaries, findings_summary

MOST_METERS_LISTED = 500


def fetch(files: Files, path: str, target: Path) -> Path:
    with files.open(path, "this job's readings") as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return target


def _store(files: Files, source: Path, path: str) -> str:
    with source.open("rb") as file:
        files.put(path, file)
    return path


def _filled(part: str) -> str:
    return f"{part}.csv"


def split(step: TaskContext, options: dict[str, Any]) -> tuple[list[str], list[Finding]]:
    upload = fetch(step.files, input_path(step.job_id), step.scratch / "upload")
    parts, findings = split_fleet(upload, step.scratch / "parts", FileFillOptions(**options), step.progress)
    return [_store(step.files, part, f"{work_folder(step.job_id)}/{part.name}") for part in parts], findings


def fill(step: TaskContext, part: str, options: dict[str, Any]) -> FillSummary:
    readings, output = fetch(step.files, part, step.scratch / "part"), step.scratch / "filled"
    summary = fill_part(readings, output, FileFillOptions(**options), step.progress)
    _store(step.files, output, _filled(part))
    return _worst(summary)


def join(
    step: TaskContext, parts: list[str], summaries: list[FillSummary], findings: list[Finding], options: dict[str, Any]
) -> FillResult:
    def outputs() -> Iterator[IO[bytes]]:
        for done, part in enumerate(parts):
            step.progress("joining", done / len(parts))
            with step.files.open(_filled(part), "this job's fills") as output:
                yield output

    with step.files.creating(result_path(step.job_id)) as result:
        join_parts(outputs(), result, FileFillOptions(**options))
    summary = add_summaries([findings_summary(findings), *summaries])
    return cast(FillResult, {"download": f"/v1/jobs/{step.job_id}/result", **_worst(summary)})


def _worst(summary: FillSummary) -> FillSummary:
    """A job's result lives in the database, so it lists only the meters that most need a look."""
    return {**summary, "meters": summary["meters"][:MOST_METERS_LISTED]}
