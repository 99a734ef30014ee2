"""The steps that handle readings: taking a delivery in, and settling one part of a run."""

from collections import Counter
from typing import Any

from gridseer.db.schema import now
from gridseer.fleets.days import FleetDays
from gridseer.fleets.deliver.channels import with_fleet_channels
from gridseer.fleets.deliver.taking import Intake, check_days
from gridseer.fleets.layers.layout import StoredFile, written_by
from gridseer.fleets.layers.reading import Layers
from gridseer.fleets.layers.writing import Writer
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.deliveries import check_stamps
from gridseer.fleets.run.output import Tally
from gridseer.fleets.run.plan import RunPlan
from gridseer.fleets.run.scope import RunPart
from gridseer.fleets.run.settle import settle_part
from gridseer.jobs.child import TaskContext
from gridseer.jobs.fleet_results import DeliverySummary
from gridseer.jobs.paths import input_path
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.read import stream_meters
from gridseer.workflows.filling.parts import FLEET_LIMITS
from gridseer.workflows.filling.steps import fetch
from gridseer.workflows.fleets.work_files import put_note, read_note

MOST_FINDINGS_KEPT = 100


def take_delivery(step: TaskContext, request: dict[str, Any], outset: dict[str, Any]) -> list[StoredFile]:
    options, file_options = FleetOptions.model_validate(outset["options"]), MeterFileOptions(**request["options"])
    intake = Intake(options, outset["number"], request["kind"] != options.kind, step.scratch)
    upload = fetch(step.files, input_path(step.job_id), step.scratch / "upload")
    size = max(upload.stat().st_size, 1)
    with upload.open("rb") as file:

        def report() -> None:
            step.progress("reading", 0.7 * file.tell() / size)

        reading = stream_meters(
            file, file_options, request["kind"], options.timezone, FLEET_LIMITS, step.scratch, report
        )
        with reading as (meters, file_findings):
            check_stamps(request, [found["code"] for found in file_findings], outset["stamps"])
            intake.take(with_fleet_channels(meters, outset["channels"], request["channel"]))
    first_day, last_day = map(FleetDays.of(options).date_at, intake.span)
    check_days(first_day, last_day, outset["days"], options.local_time(now()).date())
    step.progress("storing", 0.9)
    writer = Writer(step.files, written_by(request["folder"], step.job_id))
    intake.write(writer, outset["meters"])
    findings = file_findings + intake.findings(outset["channels"])
    summary = DeliverySummary(
        meters=len(intake.groups),
        channels=sorted(intake.channels),
        readings=intake.readings,
        finding_counts=dict(Counter(finding["code"] for finding in findings)),
        findings=findings[:MOST_FINDINGS_KEPT],
    )
    taken = {"first_day": first_day, "last_day": last_day, "summary": summary, "groups": intake.groups}
    put_note(step.files, step.job_id, "taken", taken)
    return writer.written


def settle(step: TaskContext, part: int) -> Tally:
    plan = RunPlan(**read_note(step.files, step.job_id, f"part-{part}"))
    writer = Writer(step.files, written_by(plan.folder, step.job_id))
    return settle_part(RunPart(plan, Layers(step.files, plan.files)), writer, step.progress)
