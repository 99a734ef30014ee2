"""Close a billing period, and see how a closed one has changed since."""

from fastapi import Request, Response

from gridseer.access.keys import Scope
from gridseer.api.routes.fleets.common import Number
from gridseer.api.routing import Admin, AnyCaller, heavy
from gridseer.console.addresses import ROWS_A_PAGE, Entries, Offset, go_to
from gridseer.console.fleets.billing import LABELS, latest_month
from gridseer.console.fleets.shown import FleetDep
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.db.paging import Paging
from gridseer.errors import Conflict
from gridseer.fleets.records.entries import entry_row
from gridseer.fleets.records.periods import BillingPeriod, close_period, list_periods, reopen_period
from gridseer.fleets.views.totals import AdjustmentsQuery, adjustments

router = page_router(Scope.READ)


@router.api_route("/fleets/{fleet}/periods", methods=["GET", "POST"])
def show_periods(
    request: Request, fleet: FleetDep, entries: Entries, caller: AnyCaller, offset: Offset = 0
) -> Response:
    form = Form(entries, BillingPeriod, labels=LABELS)
    if request.method == "POST":
        caller.require(Scope.DECIDE)
        with form.keeping_refusal():
            if form.text("billed") != str(fleet.info["run"]):
                raise Conflict(f"Run {fleet.info['run']} has come since. Check that its totals are those you billed.")
            closed = close_period(fleet.store.db, fleet.name, form.options(BillingPeriod), caller.name)
            return go_to(request, f"{fleet.path}/periods/{closed['period']}")
    form.suggest(latest_month(fleet.publication()))
    periods = list_periods(fleet.store.db, fleet.name, Paging(limit=ROWS_A_PAGE, offset=offset))
    return page(request, "fleets/periods.html", form, fleet=fleet, periods=periods, offset=offset)


@router.get("/fleets/{fleet}/periods/{number}")
@heavy
def show_adjustments(request: Request, fleet: FleetDep, number: Number, offset: Offset = 0) -> Response:
    period = entry_row(fleet.store.db, "period", fleet.name, number)
    changed = adjustments(fleet.publication(), period, AdjustmentsQuery(limit=ROWS_A_PAGE, offset=offset))
    return page(request, "fleets/period.html", fleet=fleet, period=period, changed=changed, offset=offset)


@router.post("/fleets/{fleet}/periods/{number}/reopen")
def take_back_closing(request: Request, fleet: FleetDep, number: Number, _caller: Admin) -> Response:
    reopen_period(fleet.store.db, fleet.name, number)
    return go_to(request, f"{fleet.path}/periods")
