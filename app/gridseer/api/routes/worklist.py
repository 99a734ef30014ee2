"""Name the offline meters that are most worth a visit."""

from typing import Annotated

from fastapi import Body, File, Response
from pydantic import Field

from gridseer.api.bodies.tabulate_request import ExportWithRoster
from gridseer.api.routing import example, heavy, json_answer, make_router
from gridseer.online_rate.tabulation.options import MAX_MISSED_ROWS, MAX_ROSTER_ENTRIES, MissedDay, RosterEntry
from gridseer.online_rate.worklist.answers import Worklist
from gridseer.online_rate.worklist.options import WorklistOptions
from gridseer.timeline.periods import CalendarDay
from gridseer.workflows.dispatch.worklists import FileWorklistOptions, worklist_of_file, worklist_of_log

LOG = example(
    {
        "as_of": "2026-03-02",
        "since": "2026-02-01",
        "roster": [{"meter_id": "A1", "group": "north", "daily_energy": 9.5}, {"meter_id": "A2", "group": "north"}],
        "missed": [
            {"meter_id": "A1", "date": "2026-02-28", "completeness": 0.25},
            {"meter_id": "A1", "date": "2026-03-01", "completeness": 0},
            {"meter_id": "A2", "date": "2026-03-01", "completeness": 0.98},
        ],
    }
)

router = make_router("Online rate")


class WorklistRequest(WorklistOptions):
    """A fleet's log of missed days. The list learns from this request alone; a year of log is plenty."""

    as_of: CalendarDay = Field(description="The morning of the list.")
    since: CalendarDay = Field(description="The first day that `missed` covers.")
    roster: list[RosterEntry] = Field(
        default=[], max_length=MAX_ROSTER_ENTRIES, fail_fast=True, description="Which meters are in service when."
    )
    missed: list[MissedDay] = Field(
        max_length=MAX_MISSED_ROWS,
        fail_fast=True,
        description="Every meter-day from `since` to the day before `as_of` that lacked readings.",
    )


class WorklistUpload(FileWorklistOptions, ExportWithRoster):
    """A meter export, or a log with the columns `meter_id`, `date` and `completeness`."""


@router.post("/v1/online-rate/worklist", response_model=Worklist)
@heavy
def rank_offline_meters(body: Annotated[WorklistRequest, Body(openapi_examples=LOG)]) -> Response:
    """List the meters that were offline yesterday, most worth a visit first."""
    return json_answer(worklist_of_log(body.roster, body.missed, body.since, body.as_of, body))


@router.post("/v1/online-rate/worklist/file", response_model=Worklist)
def rank_offline_meters_of_file(upload: Annotated[WorklistUpload, File()]) -> Response:
    """Make the work list from a meter export or a log, and a roster if you have one. Try examples/missed.csv."""
    return json_answer(worklist_of_file(upload.file.file, upload, upload.roster.file if upload.roster else None))
