"""A delivery: read the file in a child process, then list its rows and its meters in one transaction."""

from datetime import date
from typing import Any

from sqlalchemy import Connection

from gridseer.errors import Conflict
from gridseer.findings import Finding
from gridseer.fleets.records.deliveries import delivered_days, delivered_habits, earlier_delivery
from gridseer.fleets.records.entries import add_entry, last_number
from gridseer.fleets.records.files import add_files
from gridseer.fleets.records.fleets import count_meters, fleet_of_job
from gridseer.fleets.records.meters import join_meters
from gridseer.jobs.fleet_results import DeliveryResult, DeliverySummary
from gridseer.storage.store import Store
from gridseer.workflows.fleets.work_files import read_note, remove_unpublished
from gridseer.workflows.job_flow import JobFlow, RunningJob, Task
from gridseer.workflows.outages import outlasting_outages

TAKE = Task("fleet:take", "gridseer.workflows.fleets.tasks:take_delivery")


def deliver(job: RunningJob) -> None:
    if duplicate := job.recorded("fleet:find_duplicate", _find_duplicate, job.request):
        job.publish(lambda _connection: duplicate)
        return
    outset = job.recorded("fleet:delivery_outset", _outset, job.request)
    written = job.step(TAKE, job.request, outset, span=(0.0, 0.99))
    taken = outlasting_outages(job.store, read_note, job.store.files, job.id, "taken")

    def record(connection: Connection) -> DeliveryResult:
        fleet = fleet_of_job(connection, job.request)["name"]
        row = add_entry(
            connection,
            "delivery",
            fleet,
            by=job.submitted_by,
            request=job.request,
            data_sha256=job.request["data_sha256"],
            first_day=date.fromisoformat(taken["first_day"]),
            last_day=date.fromisoformat(taken["last_day"]),
            summary=taken["summary"],
        )
        if row["number"] != outset["number"]:
            raise Conflict("Another delivery was taken in meanwhile. Send this one again.", "overtaken")
        add_files(connection, fleet, written)
        join_meters(connection, fleet, taken["groups"])
        summary: DeliverySummary = taken["summary"]
        return DeliveryResult(delivery=row["number"], duplicate=False, **summary)

    job.publish(record)


def _find_duplicate(store: Store, request: dict[str, Any]) -> DeliveryResult | None:
    earlier = earlier_delivery(store.db, request)
    if not earlier:
        return None
    message = f"This file is delivery {earlier['number']}, so it was ignored."
    if earlier["revoked_at"]:
        finding = Finding(code="duplicate", message=f"{message} That was withdrawn; set `again` to take it in anew.")
        finding["fields"] = ["again"]
    else:
        finding = Finding(code="duplicate", message=f"{message} To read it in another way, withdraw that first.")
    nothing = DeliverySummary(meters=0, channels=[], readings=0, finding_counts={"duplicate": 1}, findings=[finding])
    return DeliveryResult(delivery=earlier["number"], duplicate=True, **nothing)


def _outset(store: Store, request: dict[str, Any]) -> dict[str, Any]:
    with store.db.engine.connect() as connection:
        fleet = fleet_of_job(connection, request)
        number = last_number(connection, "delivery", fleet["name"]) + 1
    channels, stamps = delivered_habits(store.db, fleet["name"], request["kind"])
    return {
        "number": number,
        "options": fleet["options"],
        "meters": count_meters(store.db, fleet["name"]),
        "channels": channels,
        "stamps": stamps,
        "days": delivered_days(store.db, fleet["name"], fleet["options"]["kind"]),
    }


DELIVERY = JobFlow(deliver, (TAKE,), remove_unpublished)
