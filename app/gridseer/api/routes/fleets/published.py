"""Routes for reading what a run published."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from typing_extensions import TypedDict

from gridseer.access.keys import Scope
from gridseer.api.routes.fleets.common import FLEET, TAG, FleetName
from gridseer.api.routes.impute_file import FILE_ANSWER, file_answer
from gridseer.api.routes.impute_jobs import CSV
from gridseer.api.routing import ServicesDep, heavy, json_answer, make_router
from gridseer.db.paging import Page
from gridseer.fleets.records import runs
from gridseer.fleets.records.runs import FleetRate
from gridseer.fleets.scorecard.answers import Scorecard
from gridseer.fleets.views import readings, totals
from gridseer.fleets.views.history import HistoryQuery, StepHistory, history
from gridseer.fleets.views.publication import OfDays, OfMeterDays, OfRun, Publication
from gridseer.fleets.views.totals import PeriodTotal, TotalsQuery
from gridseer.online_rate.answers import Forecast
from gridseer.online_rate.worklist.answers import Worklist
from gridseer.tables.write import MEDIA_TYPES, FileFormat, write_table
from gridseer.workflows.filling.summary import totals_table
from gridseer.workflows.fleets.downloads import csv_pieces, nem12_pieces

RUN_HEADER = "Gridseer-Run"

router = make_router(TAG, Scope.READ)


class ReadingsQuery(OfMeterDays):
    format: Literal["csv", "nem12"] = Field(default="csv", description="`csv` is that of `POST /v1/impute/file`.")


class TotalsDownload(TotalsQuery):
    format: Literal["json", "csv", "xlsx"] | None = Field(
        default=None, description="By default, as `Accept` asks. A file has all pages."
    )


class FleetRates(TypedDict):
    rows: list[FleetRate]


class FleetOutlook(Forecast):
    """The forecast that a run made, and the version that it used."""

    model: str
    version: int


def _download(pieces: Iterable[bytes], name: str, publication: Publication) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"', RUN_HEADER: str(publication.number)}
    return StreamingResponse(pieces, headers=headers, media_type="text/csv")


def _file_format(query: TotalsDownload, accept: str) -> FileFormat | None:
    if query.format:
        return None if query.format == "json" else query.format
    return next((name for name, media in MEDIA_TYPES.items() if media in accept), None)


@router.get(f"{FLEET}/readings", response_class=StreamingResponse, responses={200: {"content": CSV}})
@heavy
def get_fleet_readings(fleet: FleetName, query: Annotated[ReadingsQuery, Query()], services: ServicesDep) -> Response:
    """Download a row for each step of each meter in service. The header `Gridseer-Run` names the run."""
    publication = Publication(services.store, fleet, query.run)
    series = readings.readings(publication, query)
    pieces = (
        nem12_pieces(series, publication.options.kind)
        if query.format == "nem12"
        else csv_pieces(series, publication.options.kind)
    )
    return _download(pieces, "readings", publication)


@router.get(f"{FLEET}/changes", response_class=StreamingResponse, responses={200: {"content": CSV}})
@heavy
def get_fleet_changes(fleet: FleetName, query: Annotated[OfMeterDays, Query()], services: ServicesDep) -> Response:
    """Download the steps that an earlier run had published and this one changed: the feed for rebilling."""
    publication = Publication(services.store, fleet, query.run)
    return _download(csv_pieces(readings.changes(publication, query), publication.options.kind), "changes", publication)


@router.get(f"{FLEET}/totals", response_model=Page[PeriodTotal], responses={200: {"content": FILE_ANSWER["content"]}})
@heavy
def get_fleet_totals(
    fleet: FleetName, query: Annotated[TotalsDownload, Query()], services: ServicesDep, request: Request
) -> Response:
    """Get each meter's energy, demand and tariff bands for a period, and whether it can be billed."""
    publication = Publication(services.store, fleet, query.run)
    if file_format := _file_format(query, request.headers.get("accept", "")):
        table = totals_table(list(totals.all_totals(publication, query)))
        empty = pd.DataFrame(columns=["meter_id", "channel", "unit", "start", "end", "value"])
        answer = file_answer(write_table(table if len(table) else empty, file_format), file_format, "totals", [])
    else:
        answer = json_answer(totals.totals_page(publication, query))
    answer.headers[RUN_HEADER] = str(publication.number)
    return answer


@router.get(f"{FLEET}/history")
@heavy
def get_step_history(fleet: FleetName, query: Annotated[HistoryQuery, Query()], services: ServicesDep) -> StepHistory:
    """Get every value that one step has had, what was behind each, and when and why it changed."""
    return history(Publication(services.store, fleet, query.run), query)


@router.get(f"{FLEET}/rates", response_model=FleetRates)
@heavy
def get_fleet_rates(fleet: FleetName, query: Annotated[OfDays, Query()], services: ServicesDep) -> Response:
    """Get the online rate of each day and district."""
    number = runs.run_row(services.db, fleet, query.run)["number"]
    counts = runs.stored_counts(services.db, fleet, number, query.start or date.min, query.end or date.max)
    return json_answer(FleetRates(rows=runs.as_rates(counts)))


@router.get(f"{FLEET}/outlook", response_model=FleetOutlook)
def get_fleet_outlook(fleet: FleetName, query: Annotated[OfRun, Query()], services: ServicesDep) -> Response:
    """Get the run's forecast of the online rate, for the fleet and each district."""
    outlook: Any = runs.read_outlook(runs.run_row(services.db, fleet, query.run))
    return json_answer(outlook)


@router.get(f"{FLEET}/worklist", response_model=Worklist)
def get_fleet_worklist(fleet: FleetName, query: Annotated[OfRun, Query()], services: ServicesDep) -> Response:
    """Get the run's list of offline meters, most worth a visit first."""
    return json_answer(runs.read_worklist(services.store.files, runs.run_row(services.db, fleet, query.run)))


@router.get(f"{FLEET}/scorecard", response_model=Scorecard)
def get_fleet_scorecard(fleet: FleetName, query: Annotated[OfRun, Query()], services: ServicesDep) -> Response:
    """Get how the outlooks, estimates and work lists of the last eight weeks compare with what then happened."""
    return json_answer(runs.run_row(services.db, fleet, query.run)["scorecard"])
