"""A fleet's morning page, and its work list."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from fastapi import Request, Response
from sqlalchemy import RowMapping, select

from gridseer.access.keys import Scope
from gridseer.api.routing import PagingDep, ServicesDep, heavy
from gridseer.console.addresses import Offset, SaveAs, go_to
from gridseer.console.downloads import download
from gridseer.console.fleets.shown import FleetDep, ShownFleet
from gridseer.console.rate.outlooks import drawn
from gridseer.console.rendering import page, page_router
from gridseer.db.schema import jobs, now
from gridseer.fleets.records import runs
from gridseer.fleets.records.fleets import jobs_of, list_fleets
from gridseer.fleets.views.exceptions import ExceptionsQuery, exceptions
from gridseer.presentation.worklist_table import worklist_table
from gridseer.tables.write import write_table

PAST_DAYS = timedelta(days=28)
ROWS_SHOWN = 5

router = page_router(Scope.READ)


@router.get("/fleets")
def choose_fleet(request: Request, paging: PagingDep, services: ServicesDep) -> Response:
    return page(request, "fleets/list.html", fleets=list_fleets(services.db, paging))


@router.get("/fleets/{fleet}")
@heavy
def show_morning(request: Request, fleet: FleetDep, district: str = "") -> Response:
    if not fleet.info["run"]:
        return go_to(request, f"{fleet.path}/deliveries")
    publication = fleet.publication()
    run = publication.run
    outlook = {**(run["outlook"] or {}), "past": _past_rates(fleet, run)}
    return page(
        request,
        "fleets/morning.html",
        fleet=fleet,
        run=runs.as_run(run),
        today=publication.options.local_time(now()).date(),
        attempt=None if fleet.run else _unfinished_run(fleet),
        outlook=outlook,
        plots=drawn(outlook, 1.0, district) if outlook["past"] else None,
        work=runs.read_worklist(fleet.store.files, run),
        held=exceptions(publication, ExceptionsQuery(limit=ROWS_SHOWN)),
        scorecard=run["scorecard"],
        rows_shown=ROWS_SHOWN,
    )


@router.get("/fleets/{fleet}/worklist")
@heavy
def show_visits(request: Request, fleet: FleetDep, save_as: SaveAs = None, offset: Offset = 0) -> Response:
    work = runs.read_worklist(fleet.store.files, runs.run_row(fleet.store.db, fleet.name, fleet.run))
    if save_as:
        content = write_table(worklist_table(work), save_as, work["findings"])
        return download(content, save_as, f"{fleet.name}-{work['as_of']}-work-list")
    return page(request, "fleets/worklist.html", fleet=fleet, work=work, offset=offset)


def _past_rates(fleet: ShownFleet, run: RowMapping) -> list[dict[str, Any]]:
    """Return the whole fleet's rate on each recent day, as it was first counted."""
    online: defaultdict[str, int] = defaultdict(int)
    expected: defaultdict[str, int] = defaultdict(int)
    for row in runs.as_rates(runs.stored_counts(fleet.store.db, fleet.name, run["number"], run["as_of"] - PAST_DAYS)):
        online[row["date"]] += row["online"]
        expected[row["date"]] += row["expected"]
    return [{"date": day, "value": online[day] / meters} for day, meters in expected.items() if meters]


def _unfinished_run(fleet: ShownFleet) -> RowMapping | None:
    """Return the latest attempt at a run, if it failed or is still going."""
    attempts = select(jobs).where(jobs.c.kind == "fleet-run", jobs_of(fleet.name)).order_by(jobs.c.created_at.desc())
    latest = fleet.store.db.first(attempts.limit(1))
    return latest if latest and latest["status"] not in ("succeeded", "cancelled") else None
