"""Routes for deliveries and runs."""

from typing import Annotated

from fastapi import Body, File, Response, UploadFile
from pydantic import Field

from gridseer.api.routes.fleets.common import FLEET, TAG, Deliverer, FleetName, Number, Reader, numbered
from gridseer.api.routes.impute_file import FormFields
from gridseer.api.routes.jobs import accepted
from gridseer.api.routing import PagingDep, ServicesDep, SubmissionDep, example, make_router
from gridseer.db.paging import Page
from gridseer.fleets.decisions import Reasoned
from gridseer.fleets.options import DeliveryOptions, NewRun
from gridseer.fleets.records import deliveries, runs
from gridseer.fleets.records.deliveries import Delivery
from gridseer.fleets.records.runs import Run
from gridseer.jobs.records import Job
from gridseer.workflows.fleets.submit import submit_delivery, submit_run

router = make_router(TAG)


class DeliveryUpload(DeliveryOptions, FormFields):
    """A meter export. `file` is enough unless a refusal names another field."""

    file: UploadFile = Field(description="Any file that `POST /v1/impute/file` reads.")


@router.post(f"{FLEET}/deliveries", status_code=202)
def deliver(
    fleet: FleetName,
    upload: Annotated[DeliveryUpload, File()],
    _caller: Deliverer,
    submission: SubmissionDep,
    services: ServicesDep,
    response: Response,
) -> Job:
    """Start taking in a meter export, for the next run to publish. New meters join the fleet."""
    job = submit_delivery(services, fleet, upload.file.file, upload.file.filename or "", upload, submission)
    return accepted(job, response)


@router.get(f"{FLEET}/deliveries")
def list_deliveries(fleet: FleetName, paging: PagingDep, _caller: Reader, services: ServicesDep) -> Page[Delivery]:
    """List a fleet's deliveries, newest first."""
    return deliveries.list_deliveries(services.db, fleet, paging)


@router.get(f"{FLEET}/deliveries/{{number}}")
def get_delivery(fleet: FleetName, number: Number, _caller: Reader, services: ServicesDep) -> Delivery:
    """Get a delivery, with the findings of how its file was read."""
    return deliveries.get_delivery(services.db, fleet, number)


@router.post(f"{FLEET}/deliveries/{{number}}/withdraw")
def withdraw_delivery(
    fleet: FleetName,
    number: Annotated[int, numbered(12)],
    withdrawal: Annotated[Reasoned, Body(openapi_examples=example({"reason": "Exported from the test system."}))],
    caller: Deliverer,
    services: ServicesDep,
) -> Delivery:
    """Withdraw a wrong delivery. From the next run, the readings that it replaced stand again."""
    return deliveries.withdraw_delivery(services.db, fleet, number, caller.name, withdrawal.reason)


@router.post(f"{FLEET}/runs", status_code=202)
def start_run(
    fleet: FleetName,
    _caller: Deliverer,
    submission: SubmissionDep,
    services: ServicesDep,
    response: Response,
    new: Annotated[NewRun, Body(openapi_examples=example({"as_of": "2026-03-02"}))] = NewRun(),  # noqa: B008
) -> Job:
    """Start a run: validate, estimate and publish, count the online rate, and store the outlook and work list."""
    return accepted(submit_run(services, fleet, new, submission), response)


@router.get(f"{FLEET}/runs")
def list_runs(fleet: FleetName, paging: PagingDep, _caller: Reader, services: ServicesDep) -> Page[Run]:
    """List a fleet's runs, newest first."""
    return runs.list_runs(services.db, fleet, paging)


@router.get(f"{FLEET}/runs/{{number}}")
def get_run(fleet: FleetName, number: Number, _caller: Reader, services: ServicesDep) -> Run:
    """Get what a run did."""
    return runs.as_run(runs.run_row(services.db, fleet, number))
