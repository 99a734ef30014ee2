"""The exception queue, the decisions made, and the totals."""

from datetime import timedelta

from fastapi import Request, Response

from gridseer.access.keys import Scope
from gridseer.api.routes.fleets.common import Decider, Number
from gridseer.api.routing import heavy
from gridseer.console.addresses import ROWS_A_PAGE, Entries, Offset, SaveAs, go_to
from gridseer.console.downloads import ENERGY_DECIMALS, download
from gridseer.console.fleets.shown import FleetDep
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.errors import InvalidInput
from gridseer.fleets.decisions import DecisionsQuery, Reasoned, list_decisions, undo_decision
from gridseer.fleets.records.meters import has_meter
from gridseer.fleets.views.exceptions import ExceptionsQuery, exceptions
from gridseer.fleets.views.publication import OfDays, Publication
from gridseer.fleets.views.totals import TotalsQuery, all_totals, totals_page
from gridseer.presentation.figures import day
from gridseer.presentation.labels import Label
from gridseer.tables.write import write_table
from gridseer.workflows.filling.summary import totals_table

LATEST_DECISIONS = DecisionsQuery(limit=10)
LABELS = {
    "start": Label("From", ""),
    "end": Label("Until", "This day is not included."),
    "by": Label("A total for each", ""),
    "meter_id": Label("One meter", ""),
}

router = page_router(Scope.READ)


@router.get("/fleets/{fleet}/exceptions")
@heavy
def show_queue(request: Request, fleet: FleetDep, offset: Offset = 0) -> Response:
    held = exceptions(fleet.publication(), ExceptionsQuery(limit=ROWS_A_PAGE, offset=offset))
    decisions = list_decisions(fleet.store.db, fleet.name, LATEST_DECISIONS)["items"]
    shown = {"held": held, "decisions": decisions, "offset": offset}
    return page(request, "fleets/exceptions.html", fleet=fleet, **shown)


@router.post("/fleets/{fleet}/decisions/{number}/undo")
def take_back_decision(
    request: Request, fleet: FleetDep, number: Number, entries: Entries, caller: Decider
) -> Response:
    form = Form(entries, Reasoned)
    with form.keeping_refusal():
        undo_decision(fleet.store.db, fleet.name, number, caller.name, form.options(Reasoned).reason)
        return go_to(request, f"{fleet.path}/exceptions")
    raise form.refused()


@router.get("/fleets/{fleet}/totals")
@heavy
def show_totals(
    request: Request, fleet: FleetDep, entries: Entries, save_as: SaveAs = None, offset: Offset = 0
) -> Response:
    publication = fleet.publication()
    form = Form(entries, TotalsQuery, without=["run", "limit", "offset"], labels=LABELS)
    if not form.pairs():
        form.suggest(latest_month(publication))
    with form.keeping_refusal():
        query = form.options(TotalsQuery, limit=ROWS_A_PAGE, offset=offset)
        if query.meter_id and not has_meter(fleet.store.db, fleet.name, query.meter_id):
            raise InvalidInput("The fleet has no such meter. Check the id.", "unknown_meter", ["meter_id"])
        start, end = publication.dates(query)
        if save_as:
            content = write_table(totals_table(list(all_totals(publication, query))).round(ENERGY_DECIMALS), save_as)
            return download(content, save_as, f"{fleet.name}-totals-{start}-to-{end - timedelta(days=1)}")
        shown = {"query": query, "start": start, "end": end}
        return page(request, "fleets/totals.html", form, fleet=fleet, totals=totals_page(publication, query), **shown)
    return page(request, "fleets/totals.html", form, fleet=fleet, totals=None)


def latest_month(publication: Publication) -> dict[str, str]:
    """Return what fills in a form with the last month that has ended, or with all the days where none has."""
    first_day, as_of = publication.dates(OfDays())
    end = as_of.replace(day=1)
    if end <= first_day:
        return {"start": day(first_day), "end": day(as_of)}
    return {"start": day(max(first_day, (end - timedelta(days=1)).replace(day=1))), "end": day(end)}
