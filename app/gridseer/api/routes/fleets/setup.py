"""Routes for creating a fleet, describing its meters, and erasing them."""

from typing import Annotated

from fastapi import Body, File, Query, Response, UploadFile
from pydantic import Field

from gridseer.api.routes.fleets.common import FLEET, TAG, Decider, FleetName, Reader
from gridseer.api.routes.impute_file import FormFields
from gridseer.api.routes.jobs import accepted
from gridseer.api.routing import Admin, PagingDep, ServicesDep, SubmissionDep, example, in_path, make_router
from gridseer.db.paging import Page
from gridseer.errors import InvalidInput
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records import fleets, meters
from gridseer.fleets.records.fleets import FleetInfo
from gridseer.fleets.records.meters import FleetMeter, MetersChanged, MeterSearch
from gridseer.fleets.views.publication import MeterName
from gridseer.gaps.facts import ChannelFacts
from gridseer.jobs.records import Job
from gridseer.online_rate.tabulation.missed import in_order
from gridseer.online_rate.tabulation.options import MAX_ROSTER_ENTRIES, RosterEntry
from gridseer.registry.names import Name
from gridseer.training import Options
from gridseer.workflows.dispatch.lists import read_roster
from gridseer.workflows.filling.facts_file import read_facts
from gridseer.workflows.fleets.submit import submit_compaction, submit_erasure

SpareName = Annotated[Name, in_path("The fleet's name.", "demo-spare")]
FLEET_EXAMPLE = {"kind": "interval", "step": "PT30M", "timezone": "Europe/London", "target": 0.98, "run_at": "02:30"}
METERS_EXAMPLE = {
    "roster": [{"meter_id": "north-01", "group": "north", "installed": "2024-05-01"}],
    "facts": [{"meter_id": "north-01", "max_power": 23}],
}

router = make_router(TAG)


class MeterLists(Options):
    """Each list replaces what was known of the meters that it names, and leaves the others as they are."""

    roster: list[RosterEntry] = Field(
        default=[], max_length=MAX_ROSTER_ENTRIES, description="Each meter's district and time in service."
    )
    facts: list[ChannelFacts] = Field(
        default=[], max_length=MAX_ROSTER_ENTRIES, description="What validation uses. An id alone clears its facts."
    )


class MeterListsUpload(FormFields):
    roster: UploadFile | None = Field(default=None, description="A table with the fields of a roster entry.")
    facts: UploadFile | None = Field(default=None, description="A table of facts, as for `POST /v1/impute/file`.")
    day_first: bool | None = Field(default=None, description="Whether 03/04 in the roster is the 3rd of April.")


@router.get("/v1/fleets")
def list_fleets(paging: PagingDep, _caller: Reader, services: ServicesDep) -> Page[FleetInfo]:
    """List the stored fleets."""
    return fleets.list_fleets(services.db, paging)


@router.put(FLEET)
def put_fleet(
    fleet: SpareName,
    options: Annotated[FleetOptions, Body(openapi_examples=example(FLEET_EXAMPLE))],
    _caller: Admin,
    services: ServicesDep,
) -> FleetInfo:
    """Create a fleet, or replace its options."""
    return fleets.put_fleet(services.db, fleet, options)


@router.get(FLEET)
def get_fleet(fleet: FleetName, _caller: Reader, services: ServicesDep) -> FleetInfo:
    """Get a fleet's options, size and latest run."""
    return fleets.get_fleet(services.db, fleet)


@router.delete(FLEET, status_code=202)
def erase_fleet(
    fleet: SpareName, _caller: Admin, submission: SubmissionDep, services: ServicesDep, response: Response
) -> Job:
    """Start erasing a fleet with all its readings, runs and events. The versions of its rate model stay."""
    return accepted(submit_erasure(services, fleet, None, submission), response)


@router.get(f"{FLEET}/meters")
def list_fleet_meters(
    fleet: FleetName, search: Annotated[MeterSearch, Query()], _caller: Reader, services: ServicesDep
) -> Page[FleetMeter]:
    """List a fleet's meters, with their roster entries and facts as they are now."""
    return meters.list_meters(services.db, fleet, search)


@router.post(f"{FLEET}/meters")
def describe_fleet_meters(
    fleet: FleetName,
    lists: Annotated[MeterLists, Body(openapi_examples=example(METERS_EXAMPLE))],
    _caller: Decider,
    services: ServicesDep,
) -> MetersChanged:
    """Give meters their roster entries or their facts. The next run revises what those concern."""
    return meters.describe_meters(services.db, fleet, in_order(lists.roster), lists.facts)


@router.post(f"{FLEET}/meters/file")
def describe_fleet_meters_from_files(
    fleet: FleetName, upload: Annotated[MeterListsUpload, File()], _caller: Decider, services: ServicesDep
) -> MetersChanged:
    """The same, from a roster file, a facts file, or both."""
    if not upload.roster and not upload.facts:
        raise InvalidInput("Send a file in `roster`, in `facts`, or in both.", "no_table", ["roster", "facts"])
    roster = read_roster(upload.roster.file, upload.day_first) if upload.roster else []
    facts = read_facts(upload.facts.file) if upload.facts else []
    return meters.describe_meters(services.db, fleet, in_order(roster), facts)


@router.delete(f"{FLEET}/meters", status_code=202)
def erase_fleet_meter(
    fleet: FleetName,
    meter_id: Annotated[MeterName, Query(description="The meter.", openapi_examples=example("hills-08"))],
    _caller: Admin,
    submission: SubmissionDep,
    services: ServicesDep,
    response: Response,
) -> Job:
    """Start erasing a meter from every delivery and run. The days' counts of meters stay."""
    return accepted(submit_erasure(services, fleet, meter_id, submission), response)


@router.post(f"{FLEET}/compactions", status_code=202)
def compact_fleet(
    fleet: FleetName, _caller: Admin, submission: SubmissionDep, services: ServicesDep, response: Response
) -> Job:
    """Start merging small files and applying the retention period, which runs also do when it is due."""
    return accepted(submit_compaction(services, fleet, submission), response)
