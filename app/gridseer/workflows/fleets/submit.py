"""Accept a fleet's jobs: refuse what is sure to fail, and queue the rest."""

import hashlib
from datetime import date
from typing import IO, Any

from sqlalchemy import RowMapping

from gridseer.columns.cells import shown
from gridseer.db.schema import now
from gridseer.errors import InvalidInput, NotFound
from gridseer.fleets.options import DeliveryOptions, NewRun
from gridseer.fleets.records.fleets import fleet_row, job_request, options_of
from gridseer.fleets.records.meters import has_meter
from gridseer.fleets.records.runs import latest_run
from gridseer.fleets.run.plan import check_order
from gridseer.jobs.queue import Submission
from gridseer.jobs.records import Job, JobKind
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.workflows.services import Services

MAX_FILENAME_LENGTH = 200


def _submit(
    services: Services, kind: JobKind, fleet: RowMapping, request: dict[str, Any], submission: Submission
) -> Job:
    return services.queue.submit(kind, job_request(fleet) | request, None, submission)


def submit_delivery(
    services: Services, name: str, source: IO[bytes], filename: str, options: DeliveryOptions, submission: Submission
) -> Job:
    request = delivery_request(fleet_row(services.db, name), source, filename, options)
    return services.queue.submit("fleet-delivery", request, source, submission)


def delivery_request(fleet: RowMapping, source: IO[bytes], filename: str, options: DeliveryOptions) -> dict[str, Any]:
    name, own_kind = fleet["name"], options_of(fleet).kind
    kind = options.kind or own_kind
    if kind != own_kind and (own_kind, kind) != ("interval", "register"):
        message = f"`kind` is `{kind}`, and fleet '{name}' holds `{own_kind}` readings. Deliver them to another fleet."
        raise InvalidInput(message, "wrong_kind", ["kind"])
    sha256 = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
    source.seek(0)
    usual = options_of(fleet).model_dump(include={"stamps", "day_first"}, exclude_none=True)
    return job_request(fleet) | {
        "kind": kind,
        "channel": options.channel,
        "again": options.again,
        "options": usual
        | options.model_dump(mode="json", include=set(MeterFileOptions.model_fields), exclude_defaults=True),
        "filename": "".join(filter(str.isprintable, filename[:MAX_FILENAME_LENGTH])),
        "data_sha256": sha256,
    }


def submit_run(services: Services, name: str, new: NewRun, submission: Submission) -> Job:
    fleet = fleet_row(services.db, name)
    today: date = options_of(fleet).local_time(now()).date()
    as_of = new.as_of or today
    # With no zone, the fleet's day may be one ahead of UTC.
    if (as_of - today).days > (not fleet["options"]["timezone"]):
        message = f"`as_of` is {as_of}, and today is {today}. Only days that have ended can be settled."
        raise InvalidInput(message, "as_of_too_late", ["as_of"])
    if not submission.idempotency_key:  # a retry gets its first job, however many runs have come since
        check_order(latest_run(services.db, name), as_of)
    return _submit(services, "fleet-run", fleet, {"as_of": as_of.isoformat()}, submission)


def submit_compaction(services: Services, name: str, submission: Submission) -> Job:
    return _submit(services, "fleet-upkeep", fleet_row(services.db, name), {"fewest_files": 2}, submission)


def submit_erasure(services: Services, name: str, meter_id: str | None, submission: Submission) -> Job:
    """Erase one meter, or else the whole fleet."""
    fleet = fleet_row(services.db, name)
    if meter_id is not None and not has_meter(services.db, name, meter_id):
        raise NotFound(f"Fleet '{name}' has no meter {shown(meter_id)}. Check the id.", "unknown_meter", ["meter_id"])
    return _submit(services, "fleet-erasure", fleet, {"whole": meter_id is None, "meter_id": meter_id}, submission)
